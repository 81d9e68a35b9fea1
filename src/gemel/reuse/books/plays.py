"""Telling a play from other text, and finding its speakers, stage directions and list of characters."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter

from gemel.reuse.books.cuts import Cut, Level, overlaps, paragraphs, tidy_name

CAPITAL = r"[A-ZÀ-ÖØ-Þ]"
SHOUTED = (
    rf"(?:\d )?{CAPITAL}[A-ZÀ-ÖØ-Þ'’-]+(?:(?:\.? |, |/|,? and )(?:{CAPITAL}[A-ZÀ-ÖØ-Þ'’-]*|\d)\b){{0,6}}"
)
WORDS = rf"(?:\d\.? )?{CAPITAL}[\w'’-]*"
# How editions name the speaker at the head of a speech. A play keeps to one.
LAYOUTS = (
    re.compile(rf"(?P<name>{SHOUTED})(?:,? ?(?=\[)|  |\t| *(?=\n))"),  # HAMLET, then a gap or a new line
    re.compile(r"(?P<name>[^\Wa-z_][\w'’-]*+(?:[.,]? ?[\w&'’-]+){0,3}+)[.:] *(?=\n)"),  # Ham. on its own line
    re.compile(rf"_?(?P<name>{SHOUTED})(?: ?\([^()]*\))?_?[.:]_?\s(?:\([^()]*\))?"),  # HAMLET: the speech
    re.compile(rf"_?(?!Mrs?\.|Dr\.|St\.)(?P<name>{WORDS}(?: {WORDS})?)_?[.:]_? "),  # Ham. The speech
)
RUN_IN = LAYOUTS[-1]  # which a short first sentence fits too, so its names must recur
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


def play_cuts(text: str, start: int, end: int, headings: Sequence[Cut]) -> list[Cut]:
    """What is not spoken in a levelled text, or nothing if it is no play."""
    after_heading = {cut.start: cut.end for cut in headings}
    blocks = list(paragraphs(text, start, end))
    openings = []
    for block in blocks:
        at = block.start()
        while at in after_heading:
            at = after_heading[at] + 1
        if at < block.end() and text[at] not in "[(":
            openings.append(at)
    speakers = max((_speakers(layout, text, openings) for layout in LAYOUTS), key=len)
    if len({cut.name for cut in speakers}) < 2 or len(speakers) < SPEECH_SHARE * len(openings):
        speakers = _speakers(RUN_IN, text, [line.end() for line in INDENTED.finditer(text, start, end)])
        if len({cut.name for cut in speakers}) < 2 or len(speakers) < len(openings):
            return []
    directions = [Cut(*found.span()) for found in DIRECTION.finditer(text, start, end)]
    directions += [Cut(*block.span()) for block in blocks if UNBRACKETED.fullmatch(block[0])]
    others = sorted([*headings, *directions], key=START)
    casts = [_cast(block, others) for block in blocks if CAST.match(block[0])]
    spoken = [cut for cut in speakers if not overlaps(Cut(cut.start, cut.start + 1), casts)]
    return [*spoken, *directions, *casts]


def _speakers(layout: re.Pattern[str], text: str, openings: Sequence[int]) -> list[Cut]:
    found = filter(None, (layout.match(text, at) for at in openings))
    cuts = [Cut(*label.span(), Level.SPEAKER, tidy_name(label["name"])) for label in found if _speaks(label)]
    counts = Counter(cut.name for cut in cuts)
    return [cut for cut in cuts if layout is not RUN_IN or counts[cut.name] > 1]


def _speaks(label: re.Match[str]) -> bool:
    """A short line with nothing under it is a short paragraph, unless it is in capitals."""
    ahead = label.string[label.end() : label.end() + 20]
    return label["name"].isupper() or not re.match(r"\s*\n\s*\n|\s*$", ahead)


def _cast(title: re.Match[str], others: Sequence[Cut]) -> Cut:
    """The list runs up to the first heading, or failing that the first stage direction."""
    first, last = (bisect_left(others, title.end() + reach, key=START) for reach in (0, LONGEST_CAST))
    near = others[first:last]
    ends = [cut.start for cut in near if cut.level is not None] or [cut.start for cut in near]
    return Cut(title.start(), min(ends, default=title.end()))
