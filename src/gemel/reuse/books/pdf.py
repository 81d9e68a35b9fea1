"""A PDF's text layer as a book: without running heads and page numbers, and cited by page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from gemel.data.formats.pdf import Page
from gemel.reuse.books.book import Book, Cut, Level, normalise_spaces
from gemel.reuse.books.headings import parse_heading
from gemel.reuse.books.plain import SPEAKER_LAYOUTS, segment_text

MARGIN_LINES = 2  # at the top and at the foot of a page
LONGEST_HEAD = 100  # characters
NEARBY = 4  # pages on each side: heads alternate between left and right, and change with the chapter
PAGE_NUMBER = re.compile(
    r"^\W*(?:(?i:page|seite|p\.) )?(\d{1,4})\b(?![.:]\d)(?: (?:of|/) \d+$)?|(?<![\w.:])(\d{1,4})\W*$"
)
ROMAN_NUMBER = re.compile(r"\W*((?=[xvi])x{0,3}(?:ix|iv|v?i{0,3}))\W*")
LOOSE_HYPHEN = re.compile(r"(?<=[^\W\d]) -$")  # extraction often parts a line's last hyphen from its word
SENTENCE_END = re.compile(r"[.!?][\"”’')]?$")
SPEECH_LINES = 0.1  # the share of a play's lines that name a speaker, at least


def parse_pdf(pages: Sequence[Page], file: str, name: str) -> Book:
    """Return the pages as a book, whose lines and offsets count the text that is left of them."""
    lines = [[" ".join(line.split()) for line in page.text.splitlines() if line.strip()] for page in pages]
    offsets = _find_number_offsets(lines)
    bodies = [_strip_margins(lines, index, offset) for index, offset in enumerate(offsets)]
    speeches = [_opens_speech(line) for body in bodies for line in body]
    is_play = sum(speeches) >= SPEECH_LINES * len(speeches)
    texts, marks, length, last = [], [], 0, ""
    for index, body in enumerate(bodies):
        number = pages[index].label or _name_page(lines[index], index, offsets[index])
        marks.append(Cut(length, length, Level.PAGE, f"page {number}"))
        for row, line in enumerate(body):
            is_apart = (
                parse_heading(line, 0, 0) or parse_heading(last, 0, 0) or (is_play and _opens_speech(line))
            )
            gap = "\n\n" if is_apart or (row == 0 and SENTENCE_END.search(last)) else "\n"
            texts.append((gap if length else "") + LOOSE_HYPHEN.sub("-", line))
            length, last = length + len(texts[-1]), line
    text = "".join(texts)
    title, segments = segment_text(normalise_spaces(text), name, marks)
    return Book(file, title, text, segments)


def _opens_speech(line: str) -> bool:
    """A text layer has no blank lines, by which plain text sets speeches and headings apart."""
    return line[:2].isupper() and any(layout.match(line + "\n") for layout in SPEAKER_LAYOUTS)


def _margin(lines: Sequence[str]) -> list[str]:
    """Return the lines that may be running heads or page numbers, the foot first."""
    edges = dict.fromkeys([*lines[: -MARGIN_LINES - 1 : -1], *lines[:MARGIN_LINES]])
    return [line for line in edges if len(line) <= LONGEST_HEAD]


def _read_numbers(line: str) -> Iterator[int]:
    """Yield the numbers that open and close a line, but not that of "Chapter 2"."""
    own = [cut.name.split()[-1] for cut in parse_heading(line, 0, 0)]
    for found in PAGE_NUMBER.finditer(line):
        if not (found[2] in own and line.count(found[2]) == 1):
            yield int(found[1] or found[2])


def _find_number_offsets(pages: Sequence[Sequence[str]]) -> list[int | None]:
    """Return how far each page's printed number lies above its index, where nearby pages agree on that."""
    seen = [
        list(dict.fromkeys(number - index for line in _margin(lines) for number in _read_numbers(line)))
        for index, lines in enumerate(pages)
    ]
    offsets = []
    for index, own in enumerate(seen):
        near = Counter(
            offset for page in seen[max(0, index - NEARBY) : index + NEARBY + 1] for offset in page
        )
        agreed = [offset for offset, count in near.most_common() if count > 1 and index + offset > 0]
        offsets.append(next((offset for offset in agreed if offset in own), agreed[0] if agreed else None))
    return offsets


def _name_page(lines: Sequence[str], index: int, offset: int | None) -> str:
    roman = (found[1] for found in map(ROMAN_NUMBER.fullmatch, _margin(lines)) if found)
    return next(roman, str(index + (1 if offset is None else offset)))


def _strip_margins(pages: Sequence[Sequence[str]], index: int, offset: int | None) -> list[str]:
    """Return a page's lines without those at its top and foot that number it, or recur on nearby pages."""
    lines, earlier = pages[index], pages[max(0, index - NEARBY) : index]
    others = [*earlier, *pages[index + 1 : index + NEARBY + 1]]

    def is_running(row: int) -> bool:
        line = lines[row]
        if len(line) > LONGEST_HEAD:
            return False
        if ROMAN_NUMBER.fullmatch(line) or (offset is None and PAGE_NUMBER.fullmatch(line)):
            return True
        if offset is not None and index + offset in _read_numbers(line):
            return True
        if parse_heading(line, 0, 0) and not any(line in page for page in earlier):
            return False  # the chapter's own heading, which the heads then repeat
        count = sum(len(page) >= MARGIN_LINES and page[row] == line for page in others)
        is_also_text = any(line in page[MARGIN_LINES:-MARGIN_LINES] for page in others)  # such as a speaker
        return count >= max(1, len(others) // 2 if is_also_text else min(2, len(others) // 2))

    reach = min(MARGIN_LINES, len(lines))
    top = len(list(takewhile(is_running, range(reach))))
    foot = len(list(takewhile(is_running, range(-1, -reach - 1, -1))))
    return list(lines[top : len(lines) - foot])
