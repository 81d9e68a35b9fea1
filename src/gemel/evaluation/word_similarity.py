"""How well a model, or any scoring function, agrees with people on lists of word pairs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gemel.errors import GemelError
from gemel.evaluation.correlation import spearman
from gemel.evaluation.word_pairs import WordPairs
from gemel.model import Model
from gemel.recipes.settings import Similarity
from gemel.table.encoder import TableEncoder
from gemel.vectors.encoder import Encoder
from gemel.vectors.similarity import score_pairs

Scorer = Callable[[Sequence[str], Sequence[str]], ArrayLike]
"""Two lists of words -> the score of each pair, NaN where a word is unknown."""
Doubles = NDArray[np.float64]

SCALE_TOPS = (1, 4, 5, 10, 50, 100)  # no file states its scale; it is the first of these to hold every score
CLOSE = 0.5  # the dissertation parts close pairs from distant ones at the middle of the scale


@dataclass(frozen=True)
class Agreement:
    """On one list or a part of it. A figure is None where too few pairs are known to give it."""

    name: str
    pairs: int
    known: int
    coverage: float
    spearman: float | None
    scaled_error: float | None
    close_error: float | None
    distant_error: float | None
    subsets: tuple["Agreement", ...] = ()


@dataclass(frozen=True)
class WordScores:
    lists: tuple[Agreement, ...]
    mean_spearman: float | None
    """Over the lists that have one."""

    def __getitem__(self, name: str) -> Agreement:
        return {agreement.name: agreement for agreement in self.lists}[name]


def with_similarity(model: Model, similarity: str | None = None) -> Encoder:
    """Return the model's encoder, set to another similarity if one is named. Only cosine normalises."""
    if similarity in (None, model.encoder.similarity):
        return model.encoder
    if similarity not in get_args(Similarity):
        raise GemelError(f"A model has no similarity {similarity!r}; use {', '.join(get_args(Similarity))}.")
    if not isinstance(model.encoder, TableEncoder):
        raise GemelError(f"Only a table can be scored by another similarity; leave out {similarity}.")
    encoder = replace(model.encoder, similarity=cast(Similarity, similarity))
    if "jaccard" in encoder.similarity and encoder.weighted_rows.min() < 0:
        raise GemelError(f"This model has negative numbers, which {similarity} cannot score; use another.")
    return encoder


def word_scorer(model: Model, similarity: str | None = None) -> Scorer:
    """Return a scorer by the model's own similarity, or the named one. A zero vector is an unknown word."""
    encoder = with_similarity(model, similarity)

    def score(a: Sequence[str], b: Sequence[str]) -> ArrayLike:
        left, right = encoder.encode(a), encoder.encode(b)
        scores = score_pairs(similarity, left, right) if similarity else model.score(left, right)
        return np.where(left.any(axis=1) & right.any(axis=1), scores, np.nan)

    return score


def score_word_pairs(scorer: Scorer, lists: Iterable[WordPairs]) -> WordScores:
    """Return Spearman's correlation and the scaled error on each list, over the pairs that `scorer` knows."""
    agreements = tuple(_score_list(scorer, words) for words in lists)
    found = [agreement.spearman for agreement in agreements if agreement.spearman is not None]
    return WordScores(agreements, _mean(np.array(found)))


def known_to(scorers: Iterable[Scorer], lists: Iterable[WordPairs]) -> list[WordPairs]:
    """Return the lists with only the pairs that every scorer knows, so that the figures can be compared."""
    kept = list(lists)
    for scorer in scorers:
        known = [np.isfinite(score_each_pair(scorer, words)) for words in kept]
        kept = [replace(w, pairs=tuple(compress(w.pairs, k))) for w, k in zip(kept, known, strict=True)]
    return kept


def score_each_pair(scorer: Scorer, words: WordPairs) -> Doubles:
    """Return the score of each pair of a list, NaN where a word is unknown."""
    if not words.pairs:
        return np.empty(0)
    scores = np.asarray(scorer([p.a for p in words.pairs], [p.b for p in words.pairs]), np.float64)
    if scores.shape != (len(words.pairs),):
        raise GemelError(f"{len(words.pairs)} pairs got scores of shape {scores.shape}; give one for each.")
    return scores


def _score_list(scorer: Scorer, words: WordPairs) -> Agreement:
    scores, gold = score_each_pair(scorer, words), _rescale(np.array([p.score for p in words.pairs]))
    subsets = tuple(_measure_agreement(name, scores[rows], gold[rows]) for name, rows in _find_subsets(words))
    return replace(_measure_agreement(words.name, scores, gold), subsets=subsets)


def _rescale(gold: Doubles) -> Doubles:
    """Return the people's scores on a scale from 0 to 1."""
    gold = np.array(gold - gold.min(initial=0), np.float64)
    highest = gold.max(initial=0)
    gold /= next((top for top in SCALE_TOPS if top >= highest), highest)
    return gold


def _find_subsets(words: WordPairs) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Pairs of one part of speech alone; then, if parts are mixed, those where either word has it."""
    parts = [pair.parts_of_speech for pair in words.pairs]
    names = sorted(frozenset().union(*parts))
    for name in names:
        if any(only := [own == {name} for own in parts]):
            yield f"only {name}", np.array(only)
    if any(len(own) > 1 for own in parts):
        for name in names:
            yield f"{name} with rest", np.array([name in own for own in parts])


def _measure_agreement(name: str, scores: Doubles, gold: Doubles) -> Agreement:
    pairs, known = len(scores), np.isfinite(scores)
    scores, gold = scores[known], gold[known]
    errors = _scaled_errors(scores, gold)
    return Agreement(
        name,
        pairs,
        known=len(scores),
        coverage=len(scores) / max(pairs, 1),
        spearman=spearman(scores, gold),
        scaled_error=_mean(errors),
        close_error=_mean(errors[gold > CLOSE]),
        distant_error=_mean(errors[gold < CLOSE]),
    )


def _scaled_errors(scores: Doubles, gold: Doubles) -> Doubles:
    """How far each score lies from its gold score times the mean of score / gold over the other pairs."""
    has_factor = gold > 0
    if has_factor.sum() < 2:
        return np.full(len(gold), np.nan)
    factors = np.divide(scores, gold, out=np.zeros(len(gold)), where=has_factor)
    errors: Doubles = np.abs(scores - gold * (factors.sum() - factors) / (has_factor.sum() - has_factor))
    return errors


def _mean(numbers: Doubles) -> float | None:
    return float(numbers.mean()) if len(numbers) and np.isfinite(numbers).all() else None
