"""The score of a find: the log odds that it is a quotation, from its alignment and every further clue."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gemel.reuse.alignment.clues import framing, wording
from gemel.reuse.alignment.columns import Columns, Scores
from gemel.reuse.alignment.company import crowding, rivalry
from gemel.reuse.alignment.phrases import Phrases
from gemel.reuse.alignment.rows import Rows
from gemel.reuse.alignment.surprise import IMAGINED_WORDS
from gemel.reuse.finds import Find
from gemel.reuse.words.concordance import Concordance

# In nats of alignment, rounded from a logistic regression; docs/benchmarks.md says on what.
WEIGHTS = {
    "uncommon words short of two": -2.4,
    "words of one subject": -2.0,
    "worn triples": -0.2,
    "rare words nearby": 0.9,
    "pauses at the source's ends": 0.3,
    "pauses at the target's ends": 0.6,
    "stops at the target's ends": 1.4,
    "set off": 1.0,
    "quotation marks nearby": -0.5,
    "other sources": -1.3,
    "other targets": -0.4,
    "beaten by": -0.25,
    "quoted line": 1.5,
    "quoted speech": 1.4,
    "same passages": 1.6,
    "quoted work": 2.3,
    "quoting chapter": 1.4,
    "quoting book": 0.6,
}
LOG_ODDS_A_NAT = 0.7
# The nats beyond chance at which a find is as likely real as not: before crowding is known, and after.
FIRST_MARGIN, MARGIN = -4.0, -2.0


def weighed(
    finds: Sequence[Find],
    words: Concordance,
    triples: Phrases,
    rows: Rows,
    vectors: NDArray[np.float32] | None,
) -> list[Find]:
    """Best first."""
    if not finds:
        return []
    columns = Columns.of(finds)
    rivals = rivalry(columns, words)
    clues = wording(columns, words, triples, vectors) | framing(columns, words) | rivals
    nats = columns.scores + _sum(clues) - chance(words)
    nats += rows.nats(columns.source.starts, columns.target.starts)
    chances = expit(LOG_ODDS_A_NAT * (nats - FIRST_MARGIN)) * (rivals["beaten by"] == 0)
    scores = LOG_ODDS_A_NAT * (nats + _sum(crowding(columns, words, chances)) - MARGIN)
    return [replace(finds[i], score=float(scores[i])) for i in np.argsort(-scores, kind="stable")]


def chance(words: Concordance) -> float:
    """The logarithm of the number of places at which a chain could begin, in texts as long as imagined."""
    lengths = words.source_words, len(words) - words.source_words
    return float(np.log(np.maximum(lengths, IMAGINED_WORDS)).sum())


def _sum(clues: Mapping[str, Scores]) -> Scores:
    return np.asarray(sum(WEIGHTS[name] * values for name, values in clues.items()))
