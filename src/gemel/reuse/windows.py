"""The pipeline of Bryan (2021, section 4.3.1): sliding windows, a quotability filter, nearest neighbours.

The dissertation leaves the filter's form open. This one is logistic, over words and pairs of words.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import sentencex
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import SGDClassifier

from gemel.distributed import ALONE, Ranks
from gemel.model import Model
from gemel.reuse.candidates import Candidate
from gemel.reuse.ivf import IvfIndex
from gemel.reuse.tokens import Indices, TokenisedBooks
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import l2_normalise

LENGTHS = (5, 7, 9, 11, 13)

MASKED_SHARE = 0.15
PAIR_COLUMNS = 2**21
BATCH_WINDOWS, FEWEST_WINDOWS, MOST_WINDOWS = 20_000, 100_000, 4_000_000
LEARNING_RATE = 0.02
THRESHOLD, SHORTEST_THRESHOLD = 0.2, 0.7

MIN_SIMILARITY = 0.8
NEIGHBOURS = 3  # for each target window
ENCODE_WINDOWS = 50_000
MOST_PAIRS = 300_000  # the dissertation read its best 5,000


@dataclass(frozen=True, eq=False)
class Windows:
    """Every window of 5, 7, 9, 11 and 13 words within a sentence."""

    words: TokenisedBooks
    words_left: Indices  # for each word, the number of words from it to the end of its sentence

    @staticmethod
    def from_words(words: TokenisedBooks) -> Windows:
        edges = [words.run_edges]
        for number, book in enumerate(words.books):
            first, end = words.book_edges[number : number + 2]
            starts = words.starts[first:end]
            for segment in book.segments:
                text = book.text[segment.start : segment.end].replace("\r", " ").replace("\n", " ")
                edges.append(first + np.searchsorted(starts, segment.start + _sentence_starts(text)))
        edge, places = np.unique(np.concatenate(edges)), np.arange(len(words))
        return Windows(words, edge[np.searchsorted(edge, places, side="right")] - places)

    def starts(self, length: int) -> Indices:
        """Return the index of the first word of each window of this length."""
        return np.flatnonzero(self.words_left >= length)

    def all_starts(self) -> dict[int, Indices]:
        return {length: self.starts(length) for length in LENGTHS}

    def texts(self, starts: Indices, length: int) -> list[str]:
        """Return the windows in lower case, without punctuation."""
        words = self.words
        texts = []
        for start, book in zip(starts.tolist(), words.book_at(starts).tolist(), strict=True):
            spans = zip(
                words.starts[start : start + length].tolist(),
                words.ends[start : start + length].tolist(),
                strict=True,
            )
            texts.append(" ".join([words.books[book].text[left:right] for left, right in spans]).lower())
        return texts


def _sentence_starts(text: str) -> Indices:
    starts, at = [0], 0
    for sentence in sentencex.segment("en", text):
        at = max(text.find(sentence.strip(), at), at)
        starts.append(at)
        at += len(sentence.strip())
    return np.array(starts, np.int64)


def filter_quotable(windows: Windows, seed: int) -> dict[int, Indices]:
    """Return the starts of the windows that pass the quotability filter, by their length."""
    every = windows.all_starts()
    if not len(every[LENGTHS[0]]):
        return every
    quotability = QuotabilityFilter(windows, np.random.default_rng(seed))
    return {length: starts[quotability.predict(starts, length)] for length, starts in every.items()}


def count_windows(windows: Windows, chosen: Mapping[int, Indices]) -> dict[str, int]:
    """Return the numbers of windows before and after the filter, as in tables 4.8 and 4.11."""
    counts = {}
    for side, is_source in (("source", True), ("target", False)):
        for length, kept in chosen.items():
            for name, starts in (("windows", windows.starts(length)), ("quote-worthy windows", kept)):
                own = (starts < windows.words.source_words) == is_source
                counts[f"{name} of {length} {side} words"] = int(own.sum())
    return counts


class QuotabilityFilter:
    """A classifier that tells the sources' windows from the targets', trained with words masked."""

    def __init__(self, windows: Windows, rng: np.random.Generator) -> None:
        """Windows are drawn evenly from all, so that the larger side wins the phrases that both have."""
        self._words = windows.words
        self._classifier = SGDClassifier(
            "log_loss",
            penalty=None,
            learning_rate="constant",
            eta0=LEARNING_RATE,
            random_state=int(rng.integers(2**31)),
        )
        starts = [windows.starts(length) for length in LENGTHS]
        sizes = np.array([len(each) for each in starts])
        for _ in range(int(np.clip(sizes.sum(), FEWEST_WINDOWS, MOST_WINDOWS)) // BATCH_WINDOWS):
            counts = rng.multinomial(BATCH_WINDOWS, sizes / sizes.sum())
            drawn = [rng.choice(each, count) for each, count in zip(starts, counts, strict=True)]
            rows = [self._features(each, length, rng) for each, length in zip(drawn, LENGTHS, strict=True)]
            of_source = np.concatenate(drawn) < self._words.source_words
            self._classifier.partial_fit(sparse.vstack(rows, format="csr"), of_source, classes=[False, True])

    def predict(self, starts: Indices, length: int) -> NDArray[np.bool_]:
        batches = (starts[at : at + BATCH_WINDOWS] for at in range(0, len(starts), BATCH_WINDOWS))
        proba = [self._classifier.predict_proba(self._features(batch, length))[:, 1] for batch in batches]
        return np.concatenate([[], *proba]) >= (SHORTEST_THRESHOLD if length == LENGTHS[0] else THRESHOLD)

    def _features(
        self, starts: Indices, length: int, rng: np.random.Generator | None = None
    ) -> sparse.csr_array:
        """Return counts of words and of hashed bigrams. With `rng`, some words are masked."""
        mask = len(self._words.form_numbers)
        forms = self._words.forms[starts[:, None] + np.arange(length)].astype(np.int64)
        if rng:
            forms[rng.random(forms.shape) < MASKED_SHARE] = mask
        pairs = (forms[:, :-1] * 1_000_003 + forms[:, 1:]) % PAIR_COLUMNS
        columns = np.hstack([forms, mask + 1 + pairs]).astype(np.int32)
        rows = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32)
        return sparse.csr_array(
            (np.ones(columns.size), columns.ravel(), rows), (len(starts), mask + 1 + PAIR_COLUMNS)
        )


def pair_windows(
    windows: Windows,
    chosen: Mapping[int, Indices],
    model: Model,
    least: float = MIN_SIMILARITY,
    ranks: Ranks = ALONE,
) -> list[Candidate]:
    """Return merged pairs of similar windows, best first. `chosen` has their starts by length."""
    tables = (table for each in chosen.items() for table in _search_pairs(windows, model, *each, ranks))
    pairs = np.concatenate([np.empty((0, 4)), *(table[table[:, 0] >= least] for table in tables)])
    best = np.lexsort((-pairs[:, 3], -pairs[:, 0].round(5)))[:MOST_PAIRS]
    return _merge_overlaps(windows.words, pairs[best])


def _search_pairs(
    windows: Windows, model: Model, length: int, starts: Indices, ranks: Ranks
) -> Iterator[Floats]:
    """Yield arrays of shape (pairs, 4): similarity, source start, target start and length.

    Cosine chooses a window's neighbours, and the model's own similarity scores them.
    """
    sources, targets = np.split(starts, [np.searchsorted(starts, windows.words.source_words)])
    if not len(sources) or not len(targets):
        return

    def batches(side: Indices) -> Iterator[Indices]:
        return (side[at : at + ENCODE_WINDOWS] for at in range(0, len(side), ENCODE_WINDOWS))

    def vectors(batch: Indices) -> Floats:
        return model.encoder.encode(windows.texts(batch, length))

    def nearest(batch: Indices) -> Floats:
        queries = vectors(batch)
        asking, rows, _ = index.search(l2_normalise(queries), NEIGHBOURS)
        left, right = sources[rows], batch[asking]
        scores = model.score(known[rows], queries[asking])
        table: Floats = np.stack([scores, left, right, np.full(len(left), length)], axis=1)
        return table[windows.words.in_different_texts(left, right)]

    known = np.concatenate(list(ranks.map(vectors, batches(sources), len)))
    index = IvfIndex(l2_normalise(known))
    yield from ranks.map(nearest, batches(targets), len)


def _merge_overlaps(words: TokenisedBooks, pairs: Floats) -> list[Candidate]:
    """A pair that overlaps a better one on both sides is part of it, and extends it if it scores as well."""
    found: list[Candidate] = []
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for score, *numbers in pairs.tolist():
        left, right, length = map(int, numbers)
        source, target = range(left, left + length), range(right, right + length)
        near = (number for word in target for number in holders[word])
        number = next((each for each in near if _overlap(found[each].source, source)), len(found))
        if number == len(found):
            found.append(Candidate(score, source, target, ()))
        elif round(score, 4) >= round((held := found[number]).score, 4):
            found[number] = Candidate(
                held.score, _union(held.source, source), _union(held.target, target), ()
            )
        for word in target:
            if number not in holders[word]:
                holders[word].append(number)
    return [
        Candidate(candidate.score, candidate.source, candidate.target, _align_stems(words, candidate))
        for candidate in found
    ]


def _align_stems(words: TokenisedBooks, candidate: Candidate) -> tuple[tuple[int, int], ...]:
    source, target = (
        words.stems[span.start : span.stop].tolist() for span in (candidate.source, candidate.target)
    )
    blocks = SequenceMatcher(None, source, target, autojunk=False).get_matching_blocks()
    return tuple(
        (candidate.source[a + i], candidate.target[b + i]) for a, b, size in blocks for i in range(size)
    )


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _union(one: range, other: range) -> range:
    return range(min(one.start, other.start), max(one.stop, other.stop))
