"""All words of the sources and then of the targets, end to end. A word is known by its place in them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gemel.reuse.books import Book
from gemel.reuse.matches import Passage
from gemel.reuse.words.cutting import STOP, cut
from gemel.reuse.words.spelling import form_of, language_of, stem_of

Ints = NDArray[np.int32]
Places = NDArray[np.int64]

# A stem is common if more than one word in so many has it: in English, about a hundred stems.
# Latin has endings where English has small words.
COMMON_ONE_IN, COMMON_ONE_IN_LATIN = 800, 300
FEWEST_TO_BE_COMMON = 12


@dataclass(frozen=True, eq=False)
class Concordance:
    books: tuple[Book, ...]
    source_books: int
    book_edges: Places  # book `b` holds the words from `book_edges[b]` up to `book_edges[b + 1]`
    run_edges: Places  # likewise; a run is a stretch that a quotation may cross
    forms: Ints
    stems: Ints
    starts: Ints  # in the text of the word's book
    ends: Ints
    marks: NDArray[np.uint8]  # before each word, and a stop after the last
    language: str
    form_numbers: Mapping[str, int]
    stem_names: tuple[str, ...]
    spellings: tuple[str, ...]  # the most frequent of each stem

    @staticmethod
    def of(sources: Sequence[Book], targets: Sequence[Book]) -> Concordance:
        books = (*sources, *targets)
        words = [cut(book) for book in books]
        counts: Counter[str] = Counter()
        for each in words:
            tally = np.bincount(each.numbers, minlength=len(each.spellings)).tolist()
            counts.update(dict(zip(each.spellings, tally, strict=True)))
        form_names = {spelling: form_of(spelling) for spelling, _ in counts.most_common()}
        form_counts: Counter[str] = Counter()
        for spelling, form in form_names.items():
            form_counts[form] += counts[spelling]
        language = language_of(form_counts)
        form_numbers = {form: number for number, form in enumerate(form_counts)}
        stemmed = np.array([stem_of(form, language) for form in form_counts], object)
        stem_names, stems = np.unique(stemmed, return_inverse=True)
        spellings = {stems[form_numbers[form]]: each for each, form in reversed(form_names.items())}
        forms = np.concatenate(
            [
                np.array([form_numbers[form_names[each]] for each in book.spellings], np.int32)[book.numbers]
                for book in words
            ]
        )
        return Concordance(
            books=books,
            source_books=len(sources),
            book_edges=np.cumsum([0, *(len(each.numbers) for each in words)]),
            run_edges=np.flatnonzero(np.concatenate([*(each.opens_run for each in words), [True]])),
            forms=forms,
            stems=stems.astype(np.int32)[forms],
            starts=np.concatenate([each.starts for each in words]),
            ends=np.concatenate([each.ends for each in words]),
            marks=np.concatenate([*(each.marks for each in words), np.array([STOP], np.uint8)]),
            language=language,
            form_numbers=form_numbers,
            stem_names=tuple(stem_names),
            spellings=tuple(spellings[number].lower() for number in range(len(stem_names))),
        )

    def __len__(self) -> int:
        return len(self.stems)

    @property
    def source_words(self) -> int:
        """Also the place of the first target word."""
        return int(self.book_edges[self.source_books])

    @cached_property
    def counts(self) -> Places:
        """Of each stem."""
        return np.bincount(self.stems, minlength=len(self.stem_names))

    @cached_property
    def common(self) -> NDArray[np.bool_]:
        """Of each stem, whether it is among the small words that any sentence has."""
        one_in = COMMON_ONE_IN_LATIN if self.language == "latin" else COMMON_ONE_IN
        return self.counts > max(len(self) / one_in, FEWEST_TO_BE_COMMON)

    @cached_property
    def runs(self) -> Ints:
        """The run of each word."""
        return np.repeat(np.arange(len(self.run_edges) - 1, dtype=np.int32), np.diff(self.run_edges))

    def book_at(self, places: Places | int) -> Places:
        return np.asarray(np.searchsorted(self.book_edges, places, side="right") - 1)

    def apart(self, places: Places, others: Places) -> NDArray[np.bool_]:
        """Whether each pair of words stands in different texts, and not in two copies of one."""
        texts = np.unique([book.digest for book in self.books], return_inverse=True)[1]
        return np.asarray(texts[self.book_at(places)] != texts[self.book_at(others)])

    def text(self, span: range) -> str:
        return self.books[self.book_at(span[0])].text[self.starts[span[0]] : self.ends[span[-1]]]

    def passage(self, span: range) -> Passage:
        return self.books[self.book_at(span[0])].passage(self.starts[span[0]], self.ends[span[-1]])
