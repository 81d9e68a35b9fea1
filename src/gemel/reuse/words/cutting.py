"""Cutting a book into words, each with its place and the marks that stand before it."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np
import regex
from numpy.typing import NDArray

from gemel.reuse.books import Book

# What stands between a word and the one before, as bits.
COMMA, STOP, OPENING, CLOSING, INDENTED = 1, 2, 4, 8, 16
PAUSE = COMMA | STOP

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}\xad\u200c\u200d]--[{_UNSPACED}]]"
_WORD = regex.compile(
    rf"""(
        (?![Tt][iw])[A-Za-z]++(?=[\ ,.;\r\n])  # most words, quickly
      | [{_UNSPACED}]
      | (?i:to-(?=day|night|morrow))\p{{L}}+(?:['’]s)?
      | [Tt](?=(?:is|was|were|will|would)\b)      # 'tis is two words
      | (?:[io]|[Tt]h?)['’](?!er|clock)(?=\ ?\p{{L}}{{2}}|\ t) | [IO]['’](?=\ ?th)  # i' th' adage
      | (?<=\p{{L}})['’](?:ll|re|ve|m|t(?<!n.t))\b  # we'll, in't
      | {_LETTERS}+(?:['’](?!(?:ll|re|ve|m|t(?<!n.t))\b){_LETTERS}+)*
    )""",
    regex.VERBOSE | regex.V1,
)
_MARKS = {
    COMMA: regex.compile(r"[,—–()\[\]、，]|--"),
    STOP: regex.compile(r"[.;:?!…·。？！；：]"),
    OPENING: regex.compile(r"""(?:[“‘«„「]|[\s—(\[-]["'_])[_"']*$"""),
    CLOSING: regex.compile(r"""^[^\s—(\[]*[”’»"'_」]"""),
    INDENTED: regex.compile(r"\n(?: {2}|\t)[^\n]*$"),
}


@dataclass(frozen=True, eq=False)
class Words:
    """The words that can be matched in one book. Word `i` is `spellings[numbers[i]]`."""

    spellings: list[str]
    numbers: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    marks: NDArray[np.uint8]
    opens_run: NDArray[np.bool_]  # no quotation reaches back beyond such a word


def cut(book: Book) -> Words:
    pieces = _WORD.split(book.text)  # what stands between words, and words, in turn
    ends = np.cumsum(np.fromiter(map(len, pieces), np.int64, len(pieces))).astype(np.int32)
    starts, ends = ends[:-1:2], ends[1::2]
    spellings, numbers = _numbered(pieces[1::2])
    gaps, gap_numbers = _numbered(pieces[:-1:2])
    marks = np.array([_marks_in(gap) for gap in gaps], np.uint8)[gap_numbers]

    segment = np.searchsorted([each.start for each in book.segments], starts, side="right")
    kept = ends <= np.array([0, *(each.end for each in book.segments)])[segment]
    runs = np.cumsum([0, *(not each.runs_on for each in book.segments)])[segment[kept]]
    opens_run = np.diff(runs, prepend=-1) > 0
    marks = marks[kept]
    marks[np.diff(segment[kept], prepend=-1) > 0] |= COMMA
    marks[opens_run] |= STOP
    return Words(spellings, numbers[kept], starts[kept], ends[kept], marks, opens_run)


def _numbered(texts: list[str]) -> tuple[list[str], NDArray[np.int32]]:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    numbered = np.fromiter(map(numbers.__getitem__, texts), np.int32, len(texts))
    return list(numbers), numbered


def _marks_in(gap: str) -> int:
    return sum(mark for mark, pattern in _MARKS.items() if pattern.search(gap[-40:]))
