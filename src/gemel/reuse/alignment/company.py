"""What the other finds say about a find: rivals speak against it, and likely neighbours for it."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from gemel.reuse.alignment.columns import Columns, Scores, Side
from gemel.reuse.words.concordance import Concordance, Places

RIVAL_SHARE = 0.6  # of a find's weight, which another must claim too
LEAST_LEAD, MOST_LEAD = 2, 8  # nats; even a tie counts against the later of two rivals
LINE_WORDS, SPEECH_WORDS, CHAPTER_WORDS = 10, 100, 1500
SOURCE_PASSAGE_WORDS = 300
LEAST_CHANCE = 0.01
# So many quotations are imagined everywhere, so that a few finds say little about where the rest are.
IMAGINED_NEAR, IMAGINED_IN_BOOK = 0.3, 3


def rivalry(finds: Columns, words: Concordance) -> dict[str, Scores]:
    """Words that stand in many places are a formula, or belong to the source that explains them best."""
    own, rivals = _rivals(finds, finds.target, words)
    leads = finds.scores[rivals] - finds.scores[own]
    ahead, beaten = (leads > 0) | ((leads == 0) & (rivals < own)), np.zeros(len(finds))
    np.maximum.at(beaten, own[ahead], np.minimum(LEAST_LEAD + leads[ahead], MOST_LEAD))
    return {
        "other sources": np.log(np.bincount(own)),
        "other targets": np.log(np.bincount(_rivals(finds, finds.source, words)[0])),
        "beaten by": beaten,
    }


def crowding(finds: Columns, words: Concordance, chances: Scores) -> dict[str, Scores]:
    """Some lines and works are quoted more than others, and some chapters and books quote more."""
    sources, targets = words.source_words, len(words) - words.source_words
    return {
        "quoted line": _near(finds.source, chances, LINE_WORDS, sources),
        "quoted speech": _near(finds.source, chances, SPEECH_WORDS, sources),
        "same passages": _on_both_sides(finds, chances),
        "quoted work": _in_book(finds.source, chances, words, sources),
        "quoting chapter": _near(finds.target, chances, CHAPTER_WORDS, targets),
        "quoting book": _in_book(finds.target, chances, words, targets),
    }


def _rivals(finds: Columns, side: Side, words: Concordance) -> tuple[Places, Places]:
    """Pairs of a find and one that links most of its words on that side, itself among them."""
    weights = np.log(2 * len(words) / words.counts[words.stems[side.linked]])
    claims = sparse.csr_array((weights, (finds.owners, side.linked)), (len(finds), len(words)))
    shared = (claims @ (claims > 0).T).tocoo()
    rival = shared.data > RIVAL_SHARE * finds.total(weights)[shared.row]
    return shared.row[rival], shared.col[rival]


def _near(side: Side, chances: Scores, reach: int, length: int) -> Scores:
    middles = (side.starts + side.stops) // 2
    order = np.argsort(middles)
    below = np.append(0, np.cumsum(chances[order]))
    low, high = (below[np.searchsorted(middles[order], middles + step)] for step in (-reach, reach))
    usual = chances.sum() * min(2 * reach / length, 1)
    return np.asarray(np.log1p(np.maximum(high - low - chances, 0) / (IMAGINED_NEAR + usual)))


def _on_both_sides(finds: Columns, chances: Scores) -> Scores:
    """The other words of this target passage that are likely to come from this source passage."""
    places = np.stack(
        [finds.source.starts / SOURCE_PASSAGE_WORDS, finds.target.starts / SPEECH_WORDS], axis=1
    )
    likely = np.flatnonzero(chances > LEAST_CHANCE)
    near = KDTree(places).sparse_distance_matrix(KDTree(places[likely]), 1, np.inf, "ndarray")
    own, other, target = near["i"], likely[near["j"]], finds.target
    apart = (target.starts[other] >= target.stops[own]) | (target.stops[other] <= target.starts[own])
    return np.asarray(np.log1p(np.bincount(own, chances[other] * apart, len(finds)) / IMAGINED_NEAR))


def _in_book(side: Side, chances: Scores, words: Concordance, length: int) -> Scores:
    books = words.book_at(side.starts)
    usual = (chances.sum() - chances) * np.diff(words.book_edges)[books] / length
    others = np.bincount(books, chances)[books] - chances
    return np.asarray(np.log((others + IMAGINED_IN_BOOK) / (usual + IMAGINED_IN_BOOK)))
