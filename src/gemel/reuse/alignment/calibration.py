"""Calibration against an empirical null (Efron 2004): what chance gives is read off this search's scores.

Most candidates are chance, and their scores fall off exponentially, as those of local alignments do. How
high they reach depends on the books' sizes, language and subjects, and on how many stock phrases the
language model has met. Quotations fall off far more slowly. A mixture of the two exponentials is fitted to
the best scores, and gives the log odds of each.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from gemel.reuse.alignment.features import Scores
from gemel.reuse.candidates import Candidate
from gemel.reuse.tokens import TokenisedBooks

# The tail that is fitted. Further down, the shortlist has thinned the candidates out.
TAIL_SHARE, MIN_TAIL = 0.1, 200
# Short texts have too few candidates to fill it. Two editions of one book would fill it with real ones, so
# the highest scores come on top of it, and the scale of chance stays within so many times the prior's.
LOWEST_THRESHOLD, HIGH_SCORE, MAX_SCALE_FACTOR = -5.0, 10.0, 2.5
PRIOR_CHANCE, PRIOR_QUOTATIONS = 1.0, 0.5  # pseudo-counts
IDIOM_WORDS = 2_000_000  # in so many words the language model meets half of the idioms
ITERATIONS = 200


@dataclass(frozen=True)
class Prior:
    """What is known of the two exponentials before the search."""

    chance_scale: float
    weight: int  # that scale counts as much as so many candidates
    scale_ratio: float  # of the quotations' scale to that of chance
    idiom_penalty: float  # in log odds, for idioms, which pass for quotations where the books are few


# Latin allusions are short, and fall off hardly more slowly than chance does. The fit would take them for
# chance, so it leans on the scale that shuffled sources give.
PRIOR, LATIN_PRIOR = Prior(1.8, 20, 8.0, 1.5), Prior(4.0, 200, 2.0, 0.0)


def calibrate(candidates: Sequence[Candidate], words: TokenisedBooks) -> list[Candidate]:
    """Return the candidates, best first, with scores lowered to the log odds that they are not chance."""
    # A phrase that both books use often is one coincidence, however many candidates it makes.
    phrases = {
        frozenset(words.stems[target] for _, target in each.links): each.score
        for each in reversed(candidates)
    }
    prior = LATIN_PRIOR if words.language == "la" else PRIOR
    slope, intercept = fit_log_odds(np.array([*phrases.values()]), prior)
    intercept -= prior.idiom_penalty * IDIOM_WORDS / (IDIOM_WORDS + len(words))
    return [each.with_score(min(each.score, slope * each.score + intercept)) for each in candidates]


def fit_log_odds(scores: Scores, prior: Prior) -> tuple[float, float]:
    """Fit the mixture by expectation-maximisation. Return the log odds' slope and intercept in the score."""
    tail, ordinary = max(int(TAIL_SHARE * len(scores)), MIN_TAIL), np.sort(scores[scores < HIGH_SCORE])
    threshold = max(ordinary[-tail], LOWEST_THRESHOLD) if len(ordinary) >= tail else LOWEST_THRESHOLD
    excess = scores[scores > threshold] - threshold
    scale, odds = prior.chance_scale, PRIOR_QUOTATIONS / PRIOR_CHANCE
    for _ in range(ITERATIONS):
        slope, at_threshold = (1 - 1 / prior.scale_ratio) / scale, np.log(odds / prior.scale_ratio)
        chance = expit(-slope * excess - at_threshold)
        scale = (chance @ excess + prior.chance_scale * prior.weight) / (chance.sum() + prior.weight)
        scale = min(scale, MAX_SCALE_FACTOR * prior.chance_scale)
        odds = (np.sum(1 - chance) + PRIOR_QUOTATIONS) / (chance.sum() + PRIOR_CHANCE)
    return float(slope), float(at_threshold - slope * threshold)
