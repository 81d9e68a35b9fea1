"""What a heading looks like, and what it says about the reference."""

import re

from gemel.reuse.books.cuts import SMALL_WORDS, Cut, Level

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
CHORUS = re.compile(r"\d Chorus")  # between the scenes of the act with that number
LONGEST_HEADING = 150
SENTENCE_WORDS = 2  # in small letters, beside those that a title has so too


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
        return [Cut(start, end, Level.CHAPTER, found[1].title().replace("v", "u"))]
    return [Cut(start, end, Level.SCENE, "Chorus")] if CHORUS.fullmatch(line) else []


def sentence_in(heading: str) -> str:
    """What follows the number, if it reads as a sentence. After `SCENE II.` it is the setting."""
    if not (found := ACT_AND_SCENE.fullmatch(heading) or DIVISION.fullmatch(heading)):
        return ""
    if found.groupdict().get("scene") and found["title"].startswith("."):
        return ""
    small = [word for word in found["title"].split() if word[0].islower() and word not in SMALL_WORDS]
    return found["title"].lstrip(" .:—–-") if len(small) >= SENTENCE_WORDS else ""


def _number(written: str) -> str:
    for value, ordinal in enumerate(LATIN_ORDINALS, 1):
        if re.match(ordinal, written, re.IGNORECASE):
            return str(value)
    return written.upper() if re.fullmatch(r"(?i)[\d.ivxlc]+", written) else written.lower()
