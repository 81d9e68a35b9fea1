"""Users' texts, cut to what a page can show."""

from typing import Any

from gemel.classify.explaining import WORD
from gemel.classify.predictor import Reason

EXCERPT_CHARACTERS = 420
LEADING_CHARACTERS = 120  # before the strongest word of a long text
TEXTS_SHOWN = 3  # of a set


def excerpt(text: Any) -> str:
    line = " ".join(opening(text).split())
    return line if len(line) <= EXCERPT_CHARACTERS else f"{line[:EXCERPT_CHARACTERS].rstrip()}…"


def opening(text: Any) -> str:
    """A text as it is, or a set's size and its first texts. An image or sound goes by its file."""
    if not isinstance(text, list | tuple):
        return str(text)
    noun = ("text" if isinstance(text[0], str) else "item") + "s" * (len(text) > 1)
    return f"({len(text):,} {noun}) " + " | ".join(map(str, text[:TEXTS_SHOWN]))


def marked(reason: Reason) -> list[tuple[str, bool]]:
    """The stretch round the strongest word, in runs that are or are not deciding words."""
    line, words = " ".join(str(reason.item).split()), [each.word for each in reason.words]
    if len(line) > EXCERPT_CHARACTERS:
        strongest = next((at.start() for at in WORD.finditer(line) if [at[0].lower()] == words[:1]), 0)
        start = line.rfind(" ", 0, max(0, strongest - LEADING_CHARACTERS)) + 1
        start = max(start, strongest - 2 * LEADING_CHARACTERS)
        line = "…" * bool(start) + excerpt(line[start:])
    runs, end = [], 0
    for match in WORD.finditer(line):
        if match[0].lower() in words:
            runs += [(line[end : match.start()], False), (match[0], True)]
            end = match.end()
    return [*runs, (line[end:], False)]
