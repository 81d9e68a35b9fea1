"""The tasks of a comparison: few labels, word pairs and SentEval, each with its TF-IDF baseline."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from gemel.data import Dataset, Reading, load_dataset
from gemel.data.dataset import factorize
from gemel.data.files import display_name, existing
from gemel.errors import GemelError, GemelWarning
from gemel.evaluation.correlation import spearman
from gemel.evaluation.senteval import Split, score_sentences, split_for_probe
from gemel.evaluation.senteval_tasks import STSB, SentEvalTask, Suite, is_senteval, read_tasks
from gemel.evaluation.word_pairs import NotPairsError, WordPairs, read_word_pairs
from gemel.evaluation.word_similarity import Scorer, score_each_pair, word_scorer
from gemel.model import Model
from gemel.storage.disk import hash_json
from gemel.text.ngrams import Ngrams
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.logistic import fit_logistic
from gemel.vectors.similarity import l2_normalise

# Any line with a number in it can pass for a pair, but a real list is long and its entries are short.
FEWEST_PAIRS, MOST_WORDS = 3, 4
DRAWS = 5  # of the labels, for each seed: one draw moves a score more than most recipes do
MOST_TEST_ROWS = 2000
FEW_LABELS_PENALTY = 0.05  # the classifier's default
SENTEVAL_PENALTY = 0.25  # for TF-IDF with thousands of labels

Parts = dict[str, float]
"""Scores out of 100 by part, NaN where there is none. The first part sums up the others."""
ReadCorpus = Callable[[], Iterable[str]]


@dataclass(frozen=True)
class Task:
    method: str  # a sentence that says how it is scored
    digest: str  # of everything that the scores depend on; a run log keeps it
    score: Callable[[Model, int], Parts]  # with a seed
    score_tfidf: Callable[[int], Parts]


def load_tasks(
    paths: Iterable[str | os.PathLike[str]], labels: int, reading: Reading, corpus: ReadCorpus, threads: int
) -> dict[str, Task]:
    """Return the tasks by the names of their files, or by their paths if two names are the same.

    Each file's content tells its kind. `labels` is for each class, and `corpus` for TF-IDF on word pairs.
    """

    def load(path: Path) -> Task:
        if is_senteval(path):
            return _senteval_task(read_tasks(path), threads)
        notices: list[str] = []
        try:
            data = load_dataset(path, reading=replace(reading, notify=notices.append), kind="text")
        except GemelError as error:
            if lists := _try_word_pairs(path, reading):
                return _word_pairs_task(lists, corpus)
            raise GemelError(
                f"The task {display_name(path)} is neither word pairs nor a SentEval folder, and as labelled "
                "texts: " + str(error).replace("--text", "--task-text")
            ) from None
        for notice in notices:
            reading.notify(notice)
        return _few_labels_task(data, labels, display_name(path))

    found = list(dict.fromkeys(existing(paths)))
    if not found:
        raise GemelError("There is no task; give labelled texts, word pairs or a SentEval folder.")
    names = [path.resolve().name.partition(".")[0] for path in found]
    if len(set(filter(None, names))) < len(found):
        names = [display_name(path) for path in found]
    return dict(zip(names, map(load, found), strict=True))


def _few_labels_task(data: Dataset, per_class: int, name: str) -> Task:
    """Logistic regression on the vectors alone, from `per_class` labels a class."""
    texts, labels, pooled = _split_rows(data, per_class, name)
    pools = [np.flatnonzero(labels[:pooled] == label) for label in range(labels.max() + 1)]
    test = np.arange(pooled, len(texts))

    def score_features(features: Any, seed: int) -> Parts:
        rng = np.random.default_rng(seed)
        draws = (np.concatenate([rng.permutation(pool)[:per_class] for pool in pools]) for _ in range(DRAWS))
        accuracies = (_score_linear(features, labels, (train, test), FEW_LABELS_PENALTY) for train in draws)
        return {"accuracy": fmean(accuracies)}

    def score(model: Model, seed: int) -> Parts:
        with warnings.catch_warnings(action="ignore", category=GemelWarning):  # unknown texts score badly
            vectors = model.encode(texts)
        # Centred and at unit length, every encoder's vectors suit the one penalty.
        return score_features(l2_normalise(vectors - vectors.mean(axis=0)), seed)

    @cache
    def tfidf() -> Any:
        joined = ["\n".join(each) for each in texts] if data.is_sets else texts
        blocks = [Ngrams.fit_transform(kind, joined, 2)[1] for kind in ("words", "characters")]
        return sparse.hstack(blocks, "csr") * np.float32(0.5**0.5)

    rare = sum(len(pool) < per_class for pool in pools)
    method = (
        f"Accuracy on {len(test):,} texts of {len(pools):,} classes, from {per_class} labels a class"
        f"{f' (fewer in {rare:,} rare ones)' if rare else ''}; the mean of {DRAWS} draws for each seed."
    )
    return Task(
        method, hash_json([texts, labels.tolist()]), score, lambda seed: score_features(tfidf(), seed)
    )


def _split_rows(data: Dataset, per_class: int, name: str) -> tuple[list[Any], Ints, int]:
    """Return distinct texts, their class numbers, and how many at the start are the pool to draw labels from.

    The pool gets up to half of each class, and the rest is for the test. The task's digest covers this
    split, so a saved comparison can go on only while it stays the same.
    """
    if data.has_tags:
        raise GemelError(f"{name} has tags, but recipes are compared on classes; keep one label a row.")
    distinct = list({data.keys[row]: row for row in np.flatnonzero(data.is_labelled)}.values())
    rows = np.random.default_rng(0).permutation(distinct)
    labels = factorize(zip(*data.take(rows).labels.values(), strict=True))
    if labels.max() < 1 or np.bincount(labels).max() <= per_class:
        raise GemelError(
            f"{name} needs two classes, and more than {per_class} different texts in one of them; "
            "label more, or lower --labels-per-class."
        )
    pooled = np.zeros(len(rows), bool)
    for members in (np.flatnonzero(labels == label) for label in range(labels.max() + 1)):
        size = np.clip(len(members) // 2, per_class, DRAWS * per_class)
        pooled[members[: size if len(members) > per_class else (len(members) + 1) // 2]] = True
    # The first rows left over are those of the largest classes, whose pools filled first.
    test = np.random.default_rng(0).permutation(np.flatnonzero(~pooled))[:MOST_TEST_ROWS]
    used = np.concatenate([np.flatnonzero(pooled), test])
    return data.take(rows[used]).rows(), labels[used], int(pooled.sum())


def _try_word_pairs(path: Path, reading: Reading) -> list[WordPairs]:
    try:
        lists = read_word_pairs(path, replace(reading, text=(), label=None))
    except NotPairsError:
        return []
    short = all(len(word.split()) <= MOST_WORDS for each in lists for p in each.pairs for word in (p.a, p.b))
    return lists if short and min(len(each.pairs) for each in lists) >= FEWEST_PAIRS else []


def _word_pairs_task(lists: list[WordPairs], corpus: ReadCorpus) -> Task:
    """Spearman's correlation over all pairs, so that a small vocabulary cannot pick the easy ones."""

    def correlate(scorer: Scorer, words: WordPairs) -> float:
        scores = score_each_pair(scorer, words)
        filled = np.nan_to_num(scores, nan=np.nanmedian(scores) if np.isfinite(scores).any() else 0)
        return _percent(spearman(filled, [pair.score for pair in words.pairs]))

    def score(scorer: Scorer) -> Parts:
        scores = {each.name: correlate(scorer, each) for each in lists}
        return _with_mean(scores, list(scores)) if len(scores) > 1 else {"correlation": scores.popitem()[1]}

    @cache
    def score_tfidf() -> Parts:
        words = {word.lower() for each in lists for pair in each.pairs for word in (pair.a, pair.b)}
        return score(_tfidf_scorer(corpus(), sorted(words)))

    method = (
        f"Spearman's correlation on {sum(len(each.pairs) for each in lists):,} word pairs, times 100. "
        "A pair with an unknown word gets the median score."
    )
    digest = hash_json([[each.name, [[p.a, p.b, p.score] for p in each.pairs]] for each in lists])
    return Task(method, digest, lambda model, _: score(word_scorer(model)), lambda _: score_tfidf())


def _tfidf_scorer(corpus: Iterable[str], words: list[str]) -> Scorer:
    """A word's vector is its TF-IDF weight in each document of the corpus."""
    from sklearn.feature_extraction.text import TfidfVectorizer  # scikit-learn takes a second to import
    from sklearn.preprocessing import normalize

    counter = TfidfVectorizer(vocabulary=words, sublinear_tf=True, token_pattern=r"\w+", dtype=np.float32)
    vectors = normalize(counter.fit_transform(corpus).T.tocsr())

    def score(a: Sequence[str], b: Sequence[str]) -> ArrayLike:
        left, right = (vectors[[counter.vocabulary_[word.lower()] for word in side]] for side in (a, b))
        cosines = np.asarray(left.multiply(right).sum(axis=1)).ravel()
        return np.where((np.diff(left.indptr) > 0) & (np.diff(right.indptr) > 0), cosines, np.nan)

    return score


def _senteval_task(suite: Suite, threads: int) -> Task:
    averaged = [task.name for task in suite.tasks if task.name != STSB]

    def score(model: Model, seed: int) -> Parts:
        encoder = model.encoder
        scores = score_sentences(encoder.encode, suite, similarity=encoder.similarity, threads=threads)
        stsb = {STSB: scores.stsb.spearman} if scores.stsb else {}
        return _with_mean({**scores.accuracies, **stsb}, averaged)

    @cache
    def score_tfidf() -> Parts:
        features = Ngrams.fit_transform("words", suite.texts, 2)[1]
        return _with_mean({task.name: _score_sparse(task, features) for task in suite.tasks}, averaged)

    method = "SentEval's accuracies by the cheap probe. STS-B is Spearman's correlation, and in no mean."
    digest = hash_json([suite.texts, [[t.name, t.texts.tolist(), t.labels.tolist()] for t in suite.tasks]])
    return Task(method, digest, score, lambda _: score_tfidf())


def _score_sparse(task: SentEvalTask, features: Any) -> float:
    """Score sparse features on the probe's own rows, with its features for a pair."""
    first, *others = (features[side] for side in task.texts.T)
    if task.name == STSB:
        test = task.splits["test"]
        return _percent(spearman((first * others[0]).sum(axis=1)[test], task.labels[test]))
    if others:
        first = sparse.hstack([abs(first - others[0]), first * others[0]], "csr")
    return _score_linear(first, task.labels, split_for_probe(task), SENTEVAL_PENALTY)


def _score_linear(features: Any, labels: Ints, split: Split, penalty: float) -> float:
    """Return logistic regression's accuracy in per cent, on dense or sparse rows of about unit length."""
    train, test = split
    known = features[train]

    def logits(rows: Any, coefficients: Floats) -> Any:
        return (rows @ (known.T @ coefficients.T) + coefficients.sum(axis=1)).T  # the sum is the intercept

    offsets = np.zeros((labels.max() + 1, len(train)), np.float32)
    fitted = fit_logistic(lambda each: logits(known, each), labels[train], offsets, penalty)
    return 100 * float(np.mean(logits(features[test], fitted).argmax(axis=0) == labels[test]))


def _with_mean(scores: Mapping[str, float | None], averaged: Sequence[str]) -> Parts:
    """Put the mean of the `averaged` parts first, if there are several."""
    parts = {name: math.nan if score is None else score for name, score in scores.items()}
    if len(averaged) < 2:
        return parts
    return {f"mean of {len(averaged)}": fmean(parts[name] for name in averaged), **parts}


def _percent(correlation: float | None) -> float:
    return math.nan if correlation is None else 100 * correlation
