"""Plain text as a book, without the publisher's matter, headings, verse numbers and stage directions."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter

from gemel.reuse.books.book import (
    LINE,
    LONGEST_PART,
    Book,
    Cut,
    Level,
    Segment,
    find_paragraphs,
    normalise_spaces,
    overlaps,
    split_segments,
    tidy_name,
)
from gemel.reuse.books.headings import find_headings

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

VERSE_NUMBER = r"\d{1,3}:\d{1,3}(?=\s)"
VERSE = re.compile(
    rf"^ ?(?:\d ?)?[^\W\d_]+(?: of \w+)?\.? ?{VERSE_NUMBER}|(?<!\S){VERSE_NUMBER}", re.MULTILINE
)
OPENING_SHARE = 0.5  # of the paragraphs or the lines; times of day and cited verses stay far below
LONGEST_TITLE = 100

CAPITAL = r"[A-ZÀ-ÖØ-Þ]"
UPPER_NAME = (
    rf"(?:\d )?{CAPITAL}[A-ZÀ-ÖØ-Þ'’-]+(?:(?:\.? |, |/|,? and )(?:{CAPITAL}[A-ZÀ-ÖØ-Þ'’-]*|\d)\b){{0,6}}"
)
NAME_WORD = rf"(?:\d\.? )?{CAPITAL}[\w'’-]*"
# How editions name the speaker at the head of a speech. A play keeps to one.
SPEAKER_LAYOUTS = (
    re.compile(rf"(?P<name>{UPPER_NAME})(?:,? ?(?=\[)|  |\t| *(?=\n))"),  # HAMLET, then a gap or a new line
    re.compile(r"(?P<name>[^\Wa-z_][\w'’-]*+(?:[.,]? ?[\w&'’-]+){0,3}+)[.:] *(?=\n)"),  # Ham. on its own line
    re.compile(rf"_?(?P<name>{UPPER_NAME})(?: ?\([^()]*\))?_?[.:]_?\s(?:\([^()]*\))?"),  # HAMLET: the speech
    re.compile(rf"_?(?!Mrs?\.|Dr\.|St\.)(?P<name>{NAME_WORD}(?: {NAME_WORD})?)_?[.:]_? "),  # Ham. The speech
)
RUN_IN = SPEAKER_LAYOUTS[-1]  # which a short first sentence fits too, so its names must recur
SPEECH_SHARE = 0.5  # of a play's paragraphs; a novel with one chapter in dialogue stays far below
INDENTED = re.compile(r"\n {1,4}(?=\S)")
DIRECTION = re.compile(
    r"\[[^\[\]]{0,2000}\]|\[_?(?:Exit|Exeunt|Enter)\b[^\n]*|(?<=  )(?:Exit|Exeunt)\b[^\n]{0,40}(?=\n)"
)
UNBRACKETED = re.compile(r"_?(?:Enter|Re-enter|Exit|Exeunt)\b.{0,300}|\([^()]*\)\s*", re.DOTALL)
CAST = re.compile(
    r"(?i)(?:the )?(?:characters(?: in the play)?|dramatis person(?:ae|æ)"
    r"|persons (?:represented|of the play))\W*?(?:\n|$)"
)
LONGEST_CAST = 6000  # characters
START = attrgetter("start")


def parse_plain(text: str, file: str, name: str) -> Book:
    """Return a plain text as a book. `name` is the title where the text gives none."""
    title, segments = segment_text(normalise_spaces(text), name)
    return Book(file, title, text, segments)


def parse_tess(text: str, file: str, name: str) -> Book:
    """Tesserae's format: each line opens with its reference in angle brackets."""
    spaced = normalise_spaces(text)
    if not (tags := list(TESS_TAG.finditer(spaced))):
        return parse_plain(text, file, name)
    segments = split_segments([Cut(*tag.span(), Level.VERSE, tag[1].strip()) for tag in tags], spaced, "")
    return Book(file, name, text, segments)


def segment_text(
    text: str, name: str, known: Sequence[Cut] = (), *, infer_headings: bool = True
) -> tuple[str, tuple[Segment, ...]]:
    """Return the title and the segments, after `normalise_spaces`. What is `known` comes from markup."""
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
    marks = [cut for cut in known if cut.start == cut.end]
    marked = [cut for cut in known if cut.start < cut.end and start < cut.end and cut.start < end]
    verses = find_verses(text, start, end)
    numbers = [cut for cut in verses if cut.level == Level.VERSE]
    headings = find_headings(text, start, end, title) if infer_headings else []
    cuts = [cut for cut in headings if not overlaps(cut, marked) and not overlaps(cut, numbers)]
    cuts += [Cut(*found.span()) for found in INSERTED.finditer(text, start, end)]
    if not any(cut.level == Level.SPEAKER for cut in marked):
        inferred = verses or find_unspoken(text, start, end, [*marked, *cuts])
        cuts += [cut for cut in inferred if cut.level is None or not overlaps(cut, marked)]
    return title, split_segments([Cut(0, start), *marks, *marked, *cuts, Cut(end, len(text))], text, title)


def find_verses(text: str, start: int, end: int) -> list[Cut]:
    """Return the verse numbers (`3:16`, `John 3:16`) and titles of scripture, or none for other text."""
    blocks = list(find_paragraphs(text, start, end))
    unnumbered = [block for block in blocks if not VERSE.match(block[0])]
    lines = LINE.findall(text, start, end)
    by_line = sum(bool(VERSE.match(line)) for line in lines) > OPENING_SHARE * len(lines)
    if len(unnumbered) >= OPENING_SHARE * len(blocks) and not by_line:
        return []
    verses = list(VERSE.finditer(text, start, end))
    if sum(not verse[0].replace(":", "").isdigit() for verse in verses) > len(verses) / 2:
        return [Cut(*verse.span(), Level.VERSE, verse[0].strip()) for verse in verses]
    numbers = re.compile(rf"(?<!\S){VERSE_NUMBER}").finditer(text, start, end)
    titles = [
        Cut(*block.span(), Level.BOOK, tidy_name(block[0]))
        for block in unnumbered
        if len(block[0]) <= LONGEST_TITLE and text[block.end() : block.end() + 20].split()[:1] == ["1:1"]
    ]
    return [*titles, *(Cut(*number.span(), Level.VERSE, number[0]) for number in numbers)]


def find_unspoken(text: str, start: int, end: int, headings: Sequence[Cut]) -> list[Cut]:
    """Return the speakers, stage directions and cast list of a play, or none for other text."""
    after_heading = {cut.start: cut.end for cut in headings}
    blocks = list(find_paragraphs(text, start, end))
    openings = []
    for block in blocks:
        at = block.start()
        while at in after_heading:
            at = after_heading[at] + 1
        if at < block.end() and text[at] not in "[(":
            openings.append(at)
    speakers = max((_find_speakers(layout, text, openings) for layout in SPEAKER_LAYOUTS), key=len)
    if len({cut.name for cut in speakers}) < 2 or len(speakers) < SPEECH_SHARE * len(openings):
        speakers = _find_speakers(RUN_IN, text, [line.end() for line in INDENTED.finditer(text, start, end)])
        if len({cut.name for cut in speakers}) < 2 or len(speakers) < len(openings):
            return []
    directions = [Cut(*found.span()) for found in DIRECTION.finditer(text, start, end)]
    directions += [Cut(*block.span()) for block in blocks if UNBRACKETED.fullmatch(block[0])]
    others = sorted([*headings, *directions], key=START)
    casts = [_find_cast(block, others) for block in blocks if CAST.match(block[0])]
    spoken = [cut for cut in speakers if not overlaps(Cut(cut.start, cut.start + 1), casts)]
    return [*spoken, *directions, *casts]


def _find_speakers(layout: re.Pattern[str], text: str, openings: Sequence[int]) -> list[Cut]:
    found = filter(None, (layout.match(text, at) for at in openings))
    cuts = [
        Cut(*label.span(), Level.SPEAKER, tidy_name(label["name"])) for label in found if _is_speaker(label)
    ]
    counts = Counter(cut.name for cut in cuts)
    return [cut for cut in cuts if layout is not RUN_IN or counts[cut.name] > 1]


def _is_speaker(label: re.Match[str]) -> bool:
    """A short line with nothing under it is a short paragraph, unless it is in capitals."""
    ahead = label.string[label.end() : label.end() + 20]
    return label["name"].isupper() or not re.match(r"\s*\n\s*\n|\s*$", ahead)


def _find_cast(title: re.Match[str], others: Sequence[Cut]) -> Cut:
    """The list runs up to the first heading, or failing that the first stage direction."""
    first, last = (bisect_left(others, title.end() + reach, key=START) for reach in (0, LONGEST_CAST))
    near = others[first:last]
    ends = [cut.start for cut in near if cut.level is not None] or [cut.start for cut in near]
    return Cut(title.start(), min(ends, default=title.end()))
