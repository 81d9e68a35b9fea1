"""Finding the headings of plain text. In doubt a line is text: a lost quotation is worse than a stray title."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gemel.reuse.books.cuts import Cut, Level, paragraphs, tidy_name

LEVELS = {
    **dict.fromkeys(("volume", "vol", "tome", "band"), Level.VOLUME),
    **dict.fromkeys(("book", "part", "liber", "livre", "buch", "teil", "partie", "libro"), Level.BOOK),
    **dict.fromkeys(("chapter", "chap", "canto", "letter", "stave", "sonnet", "psalm"), Level.CHAPTER),
    **dict.fromkeys(("chapitre", "kapitel", "capitolo", "capítulo", "caput", "act"), Level.CHAPTER),
    "scene": Level.SCENE,
}
NUMBER_WORDS = (
    r"(?:(?:twenty|thirty|forty|fifty|sixty)[- ]?)?(?:one|two|three|four|five|six|seven|eight|nine|first"
    r"|second|third|fourth|fifth|sixth|seventh|eighth|ninth)|(?:ten|eleven|(?:thir|four|fif|six|seven|eigh"
    r"|nine)teen)(?:th)?|twelve|twelfth|(?:twen|thir|for|fif|six)t(?:y|ieth)|last"
)
LATIN_ORDINALS = ("prim", "sec[uv]nd", "terti", "q[uv]art", "q[uv]int", "sext", "septim", "octa[uv]")
NUMBER = (
    rf"(?:\d+\.)?(?:\d+|[IVXLC]+)|(?i:[ivx]+|(?:the )?(?:{NUMBER_WORDS})"
    rf"|(?:{'|'.join(LATIN_ORDINALS)}|[uv]ltim)(?:[uv][sm]|a|i))"
)
ACT, SCENE = r"(?:incipit )?(?:act(?:[uv]s|e)?|akt)", r"(?:sc(?:[ao]?e|æ|è)(?:a?n[ae]?)?|szene)"
# A title after the number opens with no small letter, or "Part two was lost" would be a heading.
TITLE = r"(?P<title>[\s.,:—–-]*|[.:—–-]+\s*[^\sa-z].{0,110}|\s+[^a-z]{1,110})"
ACT_AND_SCENE = re.compile(
    rf"(?:(?i:{ACT})[.:]? +(?P<act>{NUMBER})\b[.,:]? *)?(?:(?i:{SCENE})[.:]? +(?P<scene>{NUMBER})\b)?{TITLE}"
)
DIVISION = re.compile(rf"(?P<word>(?i:{'|'.join(LEVELS)}))\.? +(?P<number>{NUMBER})\b{TITLE}")
BARE_NUMBER = re.compile(r"[\[(—–-]? ?(\d{1,3}|[IVXLC]+)\.? ?[\])—–-]?")
NUMBERED_TITLE = re.compile(r"(\d{1,3}|[IVXLC]+)\. +(?:[^a-z]{1,70}|[A-Z][^.]{0,70}[^.,;:])")
NAMED = re.compile(
    r"¶? ?(?:the )?(prolog[uv]e?|epilog[uv]e?|ind[uv]ction|arg[uv]ment|preface|introduction|conclusion"
    r"|appendix|(?:foot)?notes|contents|\d chorus)[.:]?",
    re.IGNORECASE,
)
UNDERLINE = re.compile(r"[=-]{3,}")
CAPITALS = re.compile(r"[^\W\d_a-z][^a-z\"“”!?\n]{2,70}")
LINE = re.compile(r"\S[^\n]*")
LONGEST_HEADING = 150
CONTENTS_GAP = 500  # characters; chapters that follow each other faster, and come again, are being listed


def headings(text: str, start: int, end: int) -> list[Cut]:
    """The headings of a levelled text, between two offsets."""
    cuts: list[Cut] = []
    numbered, last_end = False, start
    for paragraph in paragraphs(text, start, end):
        set_apart = text.count("\n", last_end, paragraph.start()) > 2
        found = list(_opening_headings(text, paragraph, set_apart))
        numbered = numbered or any(not NAMED.fullmatch(cut.name) for cut in found)
        if not found and paragraph[0].isupper() and CAPITALS.fullmatch(paragraph[0]):
            if set_apart and not numbered:
                found = [Cut(*paragraph.span(), Level.CHAPTER, tidy_name(paragraph[0]))]
            elif cuts and cuts[-1].end == last_end and cuts[-1].level == Level.CHAPTER:
                found = [Cut(*paragraph.span())]  # the chapter's title
        cuts += found
        last_end = paragraph.end()
    return _without_contents(cuts)


def heading_cuts(line: str, start: int, end: int) -> list[Cut]:
    """What a line that names a division says about the reference; nothing for any other line."""
    if len(line) > LONGEST_HEADING or line[:1].islower():
        return []
    if (found := ACT_AND_SCENE.fullmatch(line)) and (found["act"] or found["scene"]):
        return [
            Cut(start, end, LEVELS[word], f"{word.title()} {_number(found[word])}")
            for word in ("act", "scene")
            if found[word]
        ]
    if found := DIVISION.fullmatch(line):
        word = found["word"].lower()
        return [Cut(start, end, LEVELS[word], f"{word.title()} {_number(found['number'])}")]
    if found := NAMED.fullmatch(line):
        return [Cut(start, end, Level.CHAPTER, found[1].title())]
    return []


def _opening_headings(text: str, paragraph: re.Match[str], set_apart: bool) -> Iterator[Cut]:
    whole = paragraph[0].rstrip()
    if found := BARE_NUMBER.fullmatch(whole) or (set_apart and NUMBERED_TITLE.fullmatch(whole)):
        yield Cut(*paragraph.span(), Level.SCENE, found[1])
        return
    for line in LINE.finditer(text, *paragraph.span()):
        content = line[0].strip(" \t_*#")
        if cuts := heading_cuts(content, *line.span()):
            yield from cuts
        elif line.start() == paragraph.start() or not UNDERLINE.fullmatch(content):
            return
        else:
            yield Cut(*line.span())


def _number(written: str) -> str:
    for value, ordinal in enumerate(LATIN_ORDINALS, 1):
        if re.match(ordinal, written, re.IGNORECASE):
            return str(value)
    return written.upper() if re.fullmatch(r"(?i)[\d.ivxlc]+", written) else written.lower()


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
