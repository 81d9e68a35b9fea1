"""Finding headings in plain text. In doubt a line is text: a lost quotation is worse than a stray title."""

import re
from collections.abc import Iterator
from dataclasses import replace

from gemel.reuse.books.book import LINE, SMALL_WORDS, Cut, Level, find_paragraphs, tidy_name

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
NAMED = re.compile(
    r"¶? ?(?:the )?(prolog[uv]e?|epilog[uv]e?|ind[uv]ction|arg[uv]ment|preface|introduction|conclusion"
    r"|appendix|(?:foot)?notes|contents)[.:]?",
    re.IGNORECASE,
)
EDITORIAL = re.compile(
    r"(?:the )?(?:editor|translator|publisher|transcriber)(?:['’]s|s['’]?|ial) (?:note|pref|intro|foreword)"
    r"|(?:note|preface|introduction|foreword) (?:by|of|from) the (?:editor|translator|publisher)"
    r"|(?:a )?notes? on (?:the|this) (?:text|edition|translation)",
    re.IGNORECASE,
)
CHORUS = re.compile(r"\d Chorus")  # between the scenes of the act with that number
LONGEST_HEADING = 150
SENTENCE_WORDS = 2  # in small letters, beside those that a title has so too

BARE_NUMBER = re.compile(r"[\[(—–-]? ?(\d{1,3}|[IVXLC]+)\.? ?[\])—–-]?")
NUMBERED_TITLE = re.compile(r"(\d{1,3}|[IVXLC]+)\. +(?:[^a-z]{1,70}|[A-Z][^.]{0,70}[^.,;:])")
UNDERLINE = re.compile(r"[=-]{3,}")
CAPITALS = re.compile(r"[^\W\d_a-z][^a-z\"“”!?\n]{2,70}")
TITLE_CASE = re.compile(r"(?=.{3,70}$)[A-Z][\w'’.,:-]*(?: (?:[A-Z][\w'’.,:-]*|[a-z]{1,4}))*(?<!\W)")
BYLINE = re.compile(r"BY .*|TO")
BARE_HEADING = 24  # characters; a longer heading holds its title itself
FULL_LINE = 55  # characters; a line so long, with as much again after it, opens a paragraph
CONTENTS_GAP = 500  # characters; chapters that follow each other faster, and come again, are being listed


def parse_heading(line: str, start: int, end: int) -> list[Cut]:
    """Return the parts of a reference that a line names, such as an act and a scene, or none."""
    if len(line) > LONGEST_HEADING or line[:1].islower():
        return []
    if (found := ACT_AND_SCENE.fullmatch(line)) and (found["act"] or found["scene"]):
        return [
            Cut(start, end, LEVELS[word], f"{word.title()} {_normalise_number(found[word])}")
            for word in ("act", "scene")
            if found[word]
        ]
    if found := DIVISION.fullmatch(line):
        word = found["word"].lower()
        return [Cut(start, end, LEVELS[word], f"{word.title()} {_normalise_number(found['number'])}")]
    if found := NAMED.fullmatch(line):
        return [Cut(start, end, Level.CHAPTER, found[1].title().replace("v", "u"))]
    return [Cut(start, end, Level.SCENE, "Chorus")] if CHORUS.fullmatch(line) else []


def _trailing_sentence(heading: str) -> str:
    """Return what follows the number, if it reads as a sentence. After `SCENE II.` it is the setting."""
    if not (found := ACT_AND_SCENE.fullmatch(heading) or DIVISION.fullmatch(heading)):
        return ""
    if found.groupdict().get("scene") and found["title"].startswith("."):
        return ""
    small = [word for word in found["title"].split() if word[0].islower() and word not in SMALL_WORDS]
    return found["title"].lstrip(" .:—–-") if len(small) >= SENTENCE_WORDS else ""


def _normalise_number(written: str) -> str:
    for value, ordinal in enumerate(LATIN_ORDINALS, 1):
        if re.match(ordinal, written, re.IGNORECASE):
            return str(value)
    return written.upper() if re.fullmatch(r"(?i)[\d.ivxlc]+", written) else written.lower()


def find_headings(text: str, start: int, end: int, title: str) -> list[Cut]:
    """Return the headings between two offsets of a text with normalised spaces."""
    cuts: list[Cut] = []
    in_chapters = after_number = False
    for block, apart, found in _scan_paragraphs(text, start, end):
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
    return _drop_contents(cuts)


def _scan_paragraphs(text: str, start: int, end: int) -> Iterator[tuple[re.Match[str], bool, list[Cut]]]:
    """Yield each paragraph, whether blank lines set it apart, and the headings that its words give away."""
    blocks = list(find_paragraphs(text, start, end))
    gaps = zip([start, *(block.end() for block in blocks)], blocks, strict=False)
    set_apart = [text.count("\n", last_end, block.start()) > 2 for last_end, block in gaps]
    named = [list(_opening_headings(text, block)) for block in blocks]
    numbers = [
        _parse_bare_number(block[0].rstrip(), apart) for block, apart in zip(blocks, set_apart, strict=True)
    ]
    # Bare numbers are the chapters themselves, unless the text has other chapters or they start again.
    are_sections = any(map(_is_chapter, named)) or max(map(numbers.count, ("1", "I"))) > 1
    level = Level.SCENE if are_sections else Level.CHAPTER
    _drop_pronouns(numbers, blocks, set_apart, named)
    for block, apart, found, number in zip(blocks, set_apart, named, numbers, strict=True):
        yield block, apart, [Cut(*block.span(), level, number)] if number else found


def _parse_bare_number(line: str, set_apart: bool) -> str:
    if found := BARE_NUMBER.fullmatch(line):
        return found[1]
    return tidy_name(line) if set_apart and NUMBERED_TITLE.fullmatch(line) else ""


def _drop_pronouns(
    numbers: list[str], blocks: list[re.Match[str]], set_apart: list[bool], named: list[list[Cut]]
) -> None:
    """Blank each "I" in the midst of prose that no "II" follows, since it is a word."""
    following = ""
    for at in range(len(numbers) - 1, 0, -1):
        before = blocks[at - 1][0].rstrip()
        is_in_prose = not (set_apart[at] or named[at - 1] or before.isupper() or TITLE_CASE.fullmatch(before))
        if numbers[at] == "I" and following != "II" and is_in_prose:
            numbers[at] = ""
        following = numbers[at] or following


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
        if (cuts := parse_heading(content, *line.span())) and not (is_prose and cuts[0].level == Level.BOOK):
            sentence = _trailing_sentence(content)
            end = line.start() + line[0].rindex(sentence) if sentence else line.end()
            yield from (replace(cut, end=end) for cut in cuts)
        elif line.start() == paragraph.start() or not UNDERLINE.fullmatch(content):
            return
        else:
            yield Cut(*line.span())


def _drop_contents(cuts: list[Cut]) -> list[Cut]:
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
