"""Plain text as a book: off come the publisher's wrapping, headings, and what a play does not speak."""

import re
from collections.abc import Sequence

from gemel.reuse.books.book import Book, Segment
from gemel.reuse.books.cuts import LONGEST_PART, Cut, Level, levelled, overlaps, segments_between
from gemel.reuse.books.outline import outline
from gemel.reuse.books.plays import play_cuts
from gemel.reuse.books.verses import verse_cuts

GUTENBERG_START = re.compile(
    r"\*\*\* ?START OF (?:THIS|THE) (?:COPYRIGHTED )?PROJECT GUTENBERG(?:[^*]{0,300}\*\*\*|[^\n]*)"
    r"|\*END\*? ?THE SMALL PRINT[^\n]*"
)
GUTENBERG_END = re.compile(
    r"\n *(?:\*\*\* ?)?(?:END OF|End of) (?i:(?:this |the )?(?:copyrighted )?Project Gutenberg)"
)
GUTENBERG_TITLE = re.compile(r"^Title: *(\S.*)", re.MULTILINE)
CREDITS = re.compile(r"\s*(?:Produced by|E-?text prepared by|Transcribed from)[^\n]*(?:\n *\S[^\n]*){0,6}")
FOLGER_HEADER = re.compile(
    r"\s*(\S[^\n]*)\n(?:[^\n]+\n){1,4}Folger Shakespeare Library *(?:\n *\S[^\n]*){0,3}"
)
INSERTED = re.compile(
    r"\[(?:Illustration|Picture|Transcriber['’]s [Nn]ote|Project Gutenberg)[^\[\]]{0,2000}\]"
)
TESS_TAG = re.compile(r"^[^\S\n]*<([^<>\n]+)>", re.MULTILINE)


def plain_book(text: str, file: str, name: str) -> Book:
    """`name` is the title where the text gives none."""
    title, segments = laid_out(levelled(text), name)
    return Book(file, title, text, segments)


def tess_book(text: str, file: str, name: str) -> Book:
    """Tesserae's format: each line opens with its reference in angle brackets."""
    level = levelled(text)
    if not (tags := list(TESS_TAG.finditer(level))):
        return plain_book(text, file, name)
    segments = segments_between([Cut(*tag.span(), Level.VERSE, tag[1].strip()) for tag in tags], level, "")
    return Book(file, name, text, segments)


def laid_out(text: str, name: str, known: Sequence[Cut] = ()) -> tuple[str, tuple[Segment, ...]]:
    """The title and the segments of a levelled text. `known` are the headings that its markup gave away."""
    title, start, end = name, 0, len(text)
    if found := GUTENBERG_START.search(text):
        named = GUTENBERG_TITLE.search(text, 0, found.start())
        title = named[1].strip() if named else name
        start = (CREDITS.match(text, found.end()) or found).end()
    elif found := FOLGER_HEADER.match(text):
        title, start = found[1].strip(), found.end()
    title = title[:LONGEST_PART]
    if found := GUTENBERG_END.search(text, start):
        end = found.start()
    marked = {cut.start for cut in known}
    cuts = [cut for cut in known if start <= cut.start < end]
    verses = verse_cuts(text, start, end)
    numbers = [cut for cut in verses if cut.level == Level.VERSE]
    headings = outline(text, start, end, title)
    cuts += [cut for cut in headings if cut.start not in marked and not overlaps(cut, numbers)]
    cuts += [Cut(*found.span()) for found in INSERTED.finditer(text, start, end)]
    cuts += verses or play_cuts(text, start, end, cuts)
    return title, segments_between([Cut(0, start), *cuts, Cut(end, len(text))], text, title)
