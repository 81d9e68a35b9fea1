"""The interest score: re-ranking matches by relevance feedback from a reviewer's decisions.

It uses the asymmetric similarity of Bryan (2021, section 4.3.2). One encoder gives equal words equal vectors,
so it cannot learn that a shared phrase is dull. The sources keep their vectors, and the targets get a branch
of their own: the same encoder, plus a trained row for each word.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from gemel.errors import GemelError
from gemel.model import Model
from gemel.reuse.matches import Match, Passage
from gemel.reuse.saving import Reuse
from gemel.reuse.stemming import normalise_word
from gemel.reuse.tokens import CHARACTER
from gemel.vectors.similarity import l2_normalise

BRANCH_WEIGHT, NEIGHBOURS_WEIGHT = 2.0, 2.0  # in log odds
# A decision's weight falls off over so many characters of the source and of the target.
BANDWIDTHS = ((np.inf, 500), (20_000, 3000))
DECISIONS_AT_ONCE = 200

Scores = NDArray[np.float64]

DAMPING = 1.0  # keeps the branch near the encoder that it copies
_WORD = regex.compile(rf"{CHARACTER}|[\w'’]+", regex.V1)
_SENTENCE_END = regex.compile(r"[.;:?!。？！]+")


def score_interest(reuse: Reuse, decisions: Mapping[int, bool]) -> Scores:
    """Return a new score for each of `reuse.matches`. `decisions` says by index which are accepted."""
    if reuse.model is None:
        raise GemelError("This result has no model to learn with; run gemel reuse again.")
    if all(decisions.values()):
        raise GemelError("The interest score learns from rejected matches; reject some first.")
    scores = np.array([match.score for match in reuse.matches])
    scores += BRANCH_WEIGHT * score_asymmetric(reuse.model, reuse.matches, decisions)
    return np.asarray(scores + NEIGHBOURS_WEIGHT * _score_neighbours(reuse.matches, decisions))


def _score_neighbours(matches: Sequence[Match], decisions: Mapping[int, bool]) -> Scores:
    """Return the log ratio of the kernel-smoothed acceptance rate near each match to the overall one."""
    sides = _positions([match.source for match in matches]), _positions([match.target for match in matches])
    decided, accepted = np.array([*decisions]), np.array([*decisions.values()], float)
    seen, expected = np.ones((2, len(BANDWIDTHS), len(matches)))
    for start in range(0, len(decided), DECISIONS_AT_ONCE):
        batch = slice(start, start + DECISIONS_AT_ONCE)
        in_source, in_target = (abs(side[:, None] - side[decided[batch]]) for side in sides)
        for kind, (source_width, target_width) in enumerate(BANDWIDTHS):
            nearness = np.exp(-in_source / source_width - in_target / target_width)
            seen[kind] += nearness @ accepted[batch]
            expected[kind] += nearness.sum(axis=1) * accepted.mean()
    return np.asarray(np.log(seen / expected).sum(axis=0))


def _positions(passages: Sequence[Passage]) -> Scores:
    """Return each passage's start on one axis, with the files far apart."""
    files = np.unique([passage.file for passage in passages], return_inverse=True)[1]
    return np.asarray(files * 1e10 + [passage.start for passage in passages])


def score_asymmetric(model: Model, matches: Sequence[Match], decisions: Mapping[int, bool]) -> Scores:
    """Return each match's similarity, after training the rejected towards 0 and the accepted towards 1."""
    neighbours = _adjacent_sentences(matches, len(decisions))
    pairs = [*((match.source.text, match.target.text) for match in matches), *neighbours]
    sources, targets = (l2_normalise(model.encoder.encode(side)) for side in zip(*pairs, strict=True))
    bags, similarities = _bags_of_words([target for _, target in pairs]), np.sum(sources * targets, axis=1)

    trained = [*decisions, *range(len(matches), len(pairs))]
    wanted = np.array([*decisions.values(), *[True] * len(neighbours)], float)
    rows = _fit_rows(sources[trained], bags[trained], wanted - similarities[trained])
    return np.asarray(similarities + np.sum(sources * (bags @ rows), axis=1))[: len(matches)]


def _adjacent_sentences(matches: Sequence[Match], count: int) -> list[tuple[str, str]]:
    """Return pairs from around the matches. As positives, they keep the branch from scoring all low."""
    sides = (side for match in matches for side in (match.source, match.target))
    contexts = list(dict.fromkeys(side.before + side.text + side.after for side in sides))
    pairs = []
    for text in contexts[:: max(1, len(contexts) // count)]:
        sentences, words = [*filter(_WORD.search, _SENTENCE_END.split(text))], text.split()
        halves = " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])  # of a table's row
        pairs.append((sentences[0], sentences[1]) if len(sentences) > 1 else halves)
    return pairs[:count]


def _bags_of_words(texts: Sequence[str]) -> sparse.csr_array:
    """Return word counts divided by the root of the text's length, shape (texts, words)."""
    words = [_WORD.findall(text) for text in texts]
    forms = {word: normalise_word(word) for word in {word for text in words for word in text}}
    columns = np.unique([forms[word] for text in words for word in text], return_inverse=True)[1]
    lengths = np.array([*map(len, words)])
    weights = np.repeat(np.maximum(lengths, 1) ** -0.5, lengths)
    return sparse.csr_array((weights, columns, np.cumsum([0, *lengths])))


def _fit_rows(sources: NDArray[np.float32], bags: sparse.csr_array, residuals: Scores) -> Scores:
    """Ridge regression of the residuals, as the `pair` loss is least squares. Return (words, width)."""
    used = np.unique(bags.indices)
    own, shape = bags[:, used], (len(used), sources.shape[1])
    pairs = LinearOperator(
        (len(residuals), shape[0] * shape[1]),
        matvec=lambda rows: np.sum(sources * (own @ rows.reshape(shape)), axis=1),
        rmatvec=lambda errors: (own.T @ (sources * errors[:, None])).ravel(),
        dtype=float,
    )
    rows = np.zeros((bags.shape[1], shape[1]))
    rows[used] = lsqr(pairs, residuals, damp=DAMPING)[0].reshape(shape)
    return rows
