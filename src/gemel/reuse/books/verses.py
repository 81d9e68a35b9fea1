"""Scripture in plain text, where each verse opens with its number: `3:16`, or `John 3:16` on a new line."""

import re

from gemel.reuse.books.cuts import LINE, Cut, Level, paragraphs, tidy_name

NUMBER = r"\d{1,3}:\d{1,3}(?=\s)"
VERSE = re.compile(rf"^ ?(?:\d ?)?[^\W\d_]+(?: of \w+)?\.? ?{NUMBER}|(?<!\S){NUMBER}", re.MULTILINE)
OPENING_SHARE = 0.5  # of the paragraphs or the lines; times of day and cited verses stay far below
LONGEST_TITLE = 100


def verse_cuts(text: str, start: int, end: int) -> list[Cut]:
    """The verse numbers and the titles of books in a levelled text, or nothing if it is no such text."""
    blocks = list(paragraphs(text, start, end))
    unnumbered = [block for block in blocks if not VERSE.match(block[0])]
    lines = LINE.findall(text, start, end)
    by_line = sum(bool(VERSE.match(line)) for line in lines) > OPENING_SHARE * len(lines)
    if len(unnumbered) >= OPENING_SHARE * len(blocks) and not by_line:
        return []
    verses = list(VERSE.finditer(text, start, end))
    if sum(not verse[0].replace(":", "").isdigit() for verse in verses) > len(verses) / 2:
        return [Cut(*verse.span(), Level.VERSE, verse[0].strip()) for verse in verses]
    numbers = re.compile(rf"(?<!\S){NUMBER}").finditer(text, start, end)
    titles = [
        Cut(*block.span(), Level.BOOK, tidy_name(block[0]))
        for block in unnumbered
        if len(block[0]) <= LONGEST_TITLE and text[block.end() : block.end() + 20].split()[:1] == ["1:1"]
    ]
    return [*titles, *(Cut(*number.span(), Level.VERSE, number[0]) for number in numbers)]
