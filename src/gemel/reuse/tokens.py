"""Tokenising books. All their words lie end to end in arrays, and a word is known by its index there."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from gemel.reuse.books import Book
from gemel.reuse.books.hyphens import LINE_END_HYPHEN, SOFT_HYPHEN, are_broken_words
from gemel.reuse.matches import Passage
from gemel.reuse.stemming import STOP_WORDS, detect_language, normalise_word, stem_forms

Ints = NDArray[np.int32]
Indices = NDArray[np.int64]

# A stem is common if more than one word in so many has it: in English, about a hundred stems.
# Latin has endings where English has small words.
COMMON_ONE_IN, COMMON_ONE_IN_LATIN = 800, 150
FEWEST_TO_BE_COMMON = 12
# A foreign passage has, so near a word, so many stop words of one language, and more than of the books' own.
PASSAGE_REACH, MIN_STOP_WORDS = 6, 2
FOREIGN_SHARE = 0.25  # of a foreign stem's uses stand there, at least; the rest are in shorter phrases

# What stands between a word and the one before, as bits.
COMMA, STOP, OPENING, CLOSING, INDENTED = 1, 2, 4, 8, 16
PAUSE = COMMA | STOP

# Scripts without spaces are matched by characters, and Thai by a consonant with its vowels and marks.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
CHARACTER = rf"[เ-ไ]?[ก-ฮ]\p{{M}}*[ะาำ]?|[[{_UNSPACED}]--\p{{P}}]"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}\xad\u200c\u200d]--[{_UNSPACED}]]"
_WORD_PATTERN = rf"""(?![\ ,.;\r\n])(
        (?![Tt][iw])[A-Za-z]++(?=[\ ,.;\r\n])  # most words, quickly
      | (?:@\w+|https?://\S+)(*SKIP)(*FAIL)  # an address is nobody's wording
      | {CHARACTER}
      | (?i:to-(?=day|night|morrow))\p{{L}}+(?:['’]s)?
      | [Tt](?=(?:is|was|were|will|would)\b)      # 'tis is two words
      | (?:[io]|[Tt]h?)['’](?!er|clock)(?=\ ?\p{{L}}{{2}}|\ t) | [IO]['’](?=\ ?th)  # i' th' adage
      | (?<=\p{{L}})['’](?:ll|re|ve|m|t(?<!n.t))\b  # we'll, in't
      | {_LETTERS}+(?:['’](?!(?:ll|re|ve|m|t(?<!n.t))\b){_LETTERS}+)*
    )"""
_WORD = regex.compile(_WORD_PATTERN, regex.VERBOSE | regex.V1)
# In these an apostrophe ends a word: l'amour, dell'anima.
ELIDING_LANGUAGES = ("fr", "it")
_ELIDING_WORD = regex.compile(rf"(?|(\p{{L}}+['’](?=\p{{L}}))|{_WORD_PATTERN})", regex.VERBOSE | regex.V1)
_PUNCTUATION = {
    COMMA: regex.compile(r"[,—–()\[\]、，]|--"),
    STOP: regex.compile(r"[.;:?!…·\u037e\u0387。？！；：]"),
    OPENING: regex.compile(r"""(?:[“‘«„「]|\s«\s|[\s—(\[-]["'_»])[_"']*$"""),
    CLOSING: regex.compile(r"""^[^\s—(\[]*(?:[”’»"'_」]|[“«]\s|\s»\s)"""),
    INDENTED: regex.compile(r"\n(?: {2}|\t)[^\n]*$"),
}


@dataclass(frozen=True, eq=False)
class TokenisedBooks:
    """The words of the sources, then those of the targets. `forms` to `ends` have shape (words,)."""

    books: tuple[Book, ...]
    source_books: int
    book_edges: Indices  # book `b` holds the words from `book_edges[b]` up to `book_edges[b + 1]`
    run_edges: Indices  # likewise; a run is a stretch that a quotation may cross
    forms: Ints
    stems: Ints
    starts: Ints  # in the text of the word's book
    ends: Ints
    punctuation: NDArray[np.uint8]  # before each word, and a stop after the last
    language: str  # its code, as `detect_language` gives it
    form_numbers: Mapping[str, int]
    stem_names: tuple[str, ...]
    spellings: tuple[str, ...]  # the most frequent of each stem

    @staticmethod
    def from_books(sources: Sequence[Book], targets: Sequence[Book], language: str = "") -> TokenisedBooks:
        """Tokenise and stem the books. Their language is detected, unless its code is given."""
        books = (*sources, *targets)
        words = _dehyphenate([tokenise(book, language) for book in books])
        counts: Counter[str] = Counter()
        for each in words:
            tally = np.bincount(each.numbers, minlength=len(each.spellings)).tolist()
            counts.update(dict(zip(each.spellings, tally, strict=True)))
        form_names = {spelling: normalise_word(spelling) for spelling, _ in counts.most_common()}
        form_counts: Counter[str] = Counter()
        form_spellings: defaultdict[str, list[str]] = defaultdict(list)
        for spelling, form in form_names.items():
            form_counts[form] += counts[spelling]
            form_spellings[form].append(spelling)
        detected = language or detect_language(form_counts)
        if detected in ELIDING_LANGUAGES and not language:
            return TokenisedBooks.from_books(sources, targets, detected)
        form_numbers = {form: number for number, form in enumerate(form_counts)}
        stemmed = np.array(stem_forms(form_spellings, detected), object)
        stem_names, stems = np.unique(stemmed, return_inverse=True)
        spellings = {stems[form_numbers[form]]: each for each, form in reversed(form_names.items())}
        forms = np.concatenate(
            [
                np.array([form_numbers[form_names[each]] for each in book.spellings], np.int32)[book.numbers]
                for book in words
            ]
        )
        return TokenisedBooks(
            books=books,
            source_books=len(sources),
            book_edges=np.cumsum([0, *(len(each.numbers) for each in words)]),
            run_edges=np.flatnonzero(np.concatenate([*(each.opens_run for each in words), [True]])),
            forms=forms,
            stems=stems.astype(np.int32)[forms],
            starts=np.concatenate([each.starts for each in words]),
            ends=np.concatenate([each.ends for each in words]),
            punctuation=np.concatenate([*(each.punctuation for each in words), np.array([STOP], np.uint8)]),
            language=detected,
            form_numbers=form_numbers,
            stem_names=tuple(stem_names),
            spellings=tuple(spellings[number].lower() for number in range(len(stem_names))),
        )

    def __len__(self) -> int:
        return len(self.stems)

    @property
    def source_words(self) -> int:
        """The number of source words, and so the index of the first target word."""
        return int(self.book_edges[self.source_books])

    @property
    def target_words(self) -> int:
        return len(self) - self.source_words

    @cached_property
    def counts(self) -> Indices:
        """The frequency of each stem, shape (stems,)."""
        return np.bincount(self.stems, minlength=len(self.stem_names))

    @cached_property
    def is_common(self) -> NDArray[np.bool_]:
        """Whether each stem is frequent enough to be a stop word, shape (stems,)."""
        one_in = COMMON_ONE_IN_LATIN if self.language == "la" else COMMON_ONE_IN
        return self.counts > max(len(self) / one_in, FEWEST_TO_BE_COMMON)

    @cached_property
    def is_foreign(self) -> NDArray[np.bool_]:
        """Whether each stem belongs to the passages in another language, shape (stems,)."""
        if not (own := STOP_WORDS.get(self.language)):  # its own stop words would pass for foreign ones
            return np.zeros(len(self.counts), bool)
        in_passage, own_nearby = np.zeros(len(self), bool), self._count_nearby(own)
        for others in STOP_WORDS.values():
            nearby = self._count_nearby(form for form in others - own if len(form) > 1)
            in_passage |= (nearby >= MIN_STOP_WORDS) & (nearby > own_nearby)
        uses = np.bincount(self.stems[in_passage], minlength=len(self.counts))
        return uses > FOREIGN_SHARE * self.counts

    def _count_nearby(self, forms: Iterable[str]) -> NDArray[np.int8]:
        is_listed = np.zeros(len(self.form_numbers), np.int8)
        is_listed[[self.form_numbers[form] for form in forms if form in self.form_numbers]] = 1
        return np.asarray(convolve1d(is_listed[self.forms], np.ones(2 * PASSAGE_REACH + 1), mode="constant"))

    @cached_property
    def runs(self) -> Ints:
        """The number of each word's run, shape (words,)."""
        return np.repeat(np.arange(len(self.run_edges) - 1, dtype=np.int32), np.diff(self.run_edges))

    def book_at(self, places: Indices | int) -> Indices:
        """Return the number of the book that holds each of these words."""
        return np.asarray(np.searchsorted(self.book_edges, places, side="right") - 1)

    def in_table(self, places: Indices) -> NDArray[np.bool_]:
        """Return whether each of these words stands in a row of a table."""
        return np.array([book.rows for book in self.books])[self.book_at(places)]

    def in_different_texts(self, places: Indices, others: Indices) -> NDArray[np.bool_]:
        """Return whether each pair of words stands in different texts, and not in two copies of one."""
        texts = np.unique([book.digest for book in self.books], return_inverse=True)[1]
        return np.asarray(texts[self.book_at(places)] != texts[self.book_at(others)])

    def text(self, span: range) -> str:
        return self.books[self.book_at(span[0])].text[self.starts[span[0]] : self.ends[span[-1]]]

    def passage(self, span: range) -> Passage:
        return self.books[self.book_at(span[0])].passage(self.starts[span[0]], self.ends[span[-1]])


@dataclass(frozen=True, eq=False)
class Tokens:
    """The words that can be matched in one book. Word `i` is `spellings[numbers[i]]`."""

    spellings: list[str]
    numbers: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    punctuation: NDArray[np.uint8]
    opens_run: NDArray[np.bool_]  # no quotation reaches back beyond such a word
    tails: Indices  # the words after a hyphen at a line's end


def tokenise(book: Book, language: str = "") -> Tokens:
    """Return the words inside the book's segments, with their offsets and the punctuation before each."""
    pattern = _ELIDING_WORD if language in ELIDING_LANGUAGES else _WORD
    pieces = pattern.split(book.text)  # what stands between words, and words, in turn
    ends = np.cumsum(np.fromiter(map(len, pieces), np.int64, len(pieces))).astype(np.int32)
    starts, ends = ends[:-1:2], ends[1::2]
    spellings, numbers = _factorise(pieces[1::2])
    gaps, gap_numbers = _factorise(pieces[:-1:2])
    punctuation = np.array([_punctuation_bits(gap) for gap in gaps], np.uint8)[gap_numbers]

    segment = np.searchsorted([each.start for each in book.segments], starts, side="right")
    kept = ends <= np.array([0, *(each.end for each in book.segments)])[segment]
    runs = np.cumsum([0, *(not each.runs_on for each in book.segments)])[segment[kept]]
    opens_run = np.diff(runs, prepend=-1) > 0
    punctuation = punctuation[kept]
    punctuation[np.diff(segment[kept], prepend=-1) > 0] |= COMMA
    punctuation[opens_run] |= STOP

    is_tail = np.array([bool(LINE_END_HYPHEN.fullmatch(gap)) for gap in gaps], bool)[gap_numbers]
    is_tail[1:] |= np.array([each.endswith(SOFT_HYPHEN) for each in spellings], bool)[numbers[:-1]]
    is_tail[1:] &= kept[:-1]
    tails = np.flatnonzero(is_tail[kept] & ~opens_run)
    return Tokens(spellings, numbers[kept], starts[kept], ends[kept], punctuation, opens_run, tails)


def _dehyphenate(books: list[Tokens]) -> list[Tokens]:
    """Join the words that are broken at a line's end. All the books' other words serve as the dictionary."""
    if not any(len(book.tails) for book in books):
        return books
    words = {
        book.spellings[number].lower()
        for book in books
        for number in np.flatnonzero(np.bincount(np.delete(book.numbers, [*book.tails - 1, *book.tails])))
    }
    halves = [
        (book.spellings[book.numbers[tail - 1]], book.spellings[book.numbers[tail]])
        for book in books
        for tail in book.tails
    ]
    are_broken = iter(are_broken_words(halves, words))
    return [_join_tails(book, [tail for tail in book.tails if next(are_broken)]) for book in books]


def _join_tails(book: Tokens, tails: list[int]) -> Tokens:
    """Return the tokens with each of `tails` joined to the word before it."""
    spellings, numbers, ends = list(book.spellings), book.numbers.copy(), book.ends.copy()
    for tail in reversed(tails):  # a long word may be broken twice
        spellings.append(spellings[numbers[tail - 1]].rstrip(SOFT_HYPHEN) + spellings[numbers[tail]])
        numbers[tail - 1], ends[tail - 1] = len(spellings) - 1, ends[tail]
    distinct, renumbered = _factorise(spellings)
    kept = np.delete(np.arange(len(numbers)), tails)
    rest = (book.starts[kept], ends[kept], book.punctuation[kept], book.opens_run[kept])
    return Tokens(distinct, renumbered[numbers[kept]], *rest, tails=kept[:0])


def _factorise(texts: list[str]) -> tuple[list[str], NDArray[np.int32]]:
    """Return the distinct texts, and each text's index among them."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    numbered = np.fromiter(map(numbers.__getitem__, texts), np.int32, len(texts))
    return list(numbers), numbered


def _punctuation_bits(gap: str) -> int:
    return sum(mark for mark, pattern in _PUNCTUATION.items() if pattern.search(gap[-40:]))
