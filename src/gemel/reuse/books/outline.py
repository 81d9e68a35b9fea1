"""The headings of plain text. In doubt a line is text: a lost quotation is worse than a stray title."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gemel.reuse.books.cuts import LINE, Cut, Level, paragraphs, tidy_name
from gemel.reuse.books.headings import NAMED, heading_cuts, sentence_in

BARE_NUMBER = re.compile(r"[\[(—–-]? ?(\d{1,3}|[IVXLC]+)\.? ?[\])—–-]?")
NUMBERED_TITLE = re.compile(r"(\d{1,3}|[IVXLC]+)\. +(?:[^a-z]{1,70}|[A-Z][^.]{0,70}[^.,;:])")
UNDERLINE = re.compile(r"[=-]{3,}")
CAPITALS = re.compile(r"[^\W\d_a-z][^a-z\"“”!?\n]{2,70}")
TITLE_CASE = re.compile(r"(?=.{3,70}$)[A-Z][\w'’.,:-]*(?: (?:[A-Z][\w'’.,:-]*|[a-z]{1,4}))*(?<!\W)")
BYLINE = re.compile(r"BY .*|TO")
BARE_HEADING = 24  # characters; a longer heading holds its title itself
FULL_LINE = 55  # characters; a line so long, with as much again after it, opens a paragraph
CONTENTS_GAP = 500  # characters; chapters that follow each other faster, and come again, are being listed


def outline(text: str, start: int, end: int, title: str) -> list[Cut]:
    """The headings of a levelled text, between two offsets."""
    cuts: list[Cut] = []
    in_chapters = after_number = False
    for block, apart, found in _numbered(text, start, end):
        line, is_numbered = block[0].rstrip(), _is_chapter(found)
        in_capitals = line.isupper() and CAPITALS.fullmatch(line)
        looks_like_title = (
            (not apart and NAMED.fullmatch(line)) if found else in_capitals or TITLE_CASE.fullmatch(line)
        )
        if after_number and looks_like_title:
            cuts.append(Cut(*block.span()))
        elif found:  # but a Prologue who speaks in mid-play belongs to the play within it
            is_speaker = in_chapters and found[-1].name == "Prologue" and found[-1].end < block.end()
            cuts += [] if is_speaker else found
        elif (apart or not cuts) and not in_chapters:
            if _is_title(line, title) or BYLINE.fullmatch(line):
                cuts.append(Cut(*block.span(), Level.VOLUME))
            elif in_capitals and apart:
                cuts.append(Cut(*block.span(), Level.CHAPTER, tidy_name(line)))
        in_chapters = in_chapters or is_numbered
        after_number = is_numbered and found[-1].end == block.end() and len(line) <= BARE_HEADING
    return _without_contents(cuts)


def _numbered(text: str, start: int, end: int) -> Iterator[tuple[re.Match[str], bool, list[Cut]]]:
    """Each paragraph, whether blank lines set it apart, and the headings that its words alone give away."""
    blocks = list(paragraphs(text, start, end))
    gaps = zip([start, *(block.end() for block in blocks)], blocks, strict=False)
    set_apart = [text.count("\n", last_end, block.start()) > 2 for last_end, block in gaps]
    named = [list(_opening_headings(text, block)) for block in blocks]
    numbers = [_bare(block[0].rstrip(), apart) for block, apart in zip(blocks, set_apart, strict=True)]
    # Bare numbers are the chapters themselves, unless the text has other chapters or they start again.
    are_sections = any(map(_is_chapter, named)) or max(map(numbers.count, ("1", "I"))) > 1
    level = Level.SCENE if are_sections else Level.CHAPTER
    for block, apart, found, number in zip(blocks, set_apart, named, numbers, strict=True):
        yield block, apart, [Cut(*block.span(), level, number)] if number else found


def _bare(line: str, set_apart: bool) -> str:
    if found := BARE_NUMBER.fullmatch(line):
        return found[1]
    return tidy_name(line) if set_apart and NUMBERED_TITLE.fullmatch(line) else ""


def _is_chapter(cuts: list[Cut]) -> bool:
    return any(cut.level == Level.CHAPTER and not NAMED.fullmatch(cut.name) for cut in cuts)


def _is_title(line: str, title: str) -> bool:
    """Title pages often give the first words only, or the article too."""
    shown, full = (re.sub(r"^the |\W", "", each.lower()) for each in (line[:200], title))
    return bool(shown) and (shown == full or (line.isupper() and full.startswith(shown)))


def _opening_headings(text: str, paragraph: re.Match[str]) -> Iterator[Cut]:
    for line in LINE.finditer(text, *paragraph.span()):
        content = line[0].strip(" \t_*#")
        is_prose = len(content) > FULL_LINE and paragraph.end() - line.end() > FULL_LINE
        if (cuts := heading_cuts(content, *line.span())) and not (is_prose and cuts[0].level == Level.BOOK):
            sentence = sentence_in(content)
            end = line.start() + line[0].rindex(sentence) if sentence else line.end()
            yield from (replace(cut, end=end) for cut in cuts)
        elif line.start() == paragraph.start() or not UNDERLINE.fullmatch(content):
            return
        else:
            yield Cut(*line.span())


def _without_contents(cuts: list[Cut]) -> list[Cut]:
    """A table of contents names no place, or the preface after it would be cited as the last chapter."""
    last = {cut.name: cut.start for cut in cuts}
    kept, previous = [], -CONTENTS_GAP
    for cut in cuts:
        is_listed = cut.level == Level.CHAPTER and cut.start - previous < CONTENTS_GAP
        if cut.name == "Contents" or (is_listed and last[cut.name] > cut.start):
            kept.append(replace(cut, level=Level.VOLUME, name=""))
        else:
            kept.append(cut)
        if cut.level == Level.CHAPTER:
            previous = cut.end
    return kept
