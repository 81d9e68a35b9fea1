"""A passage as it is shown: its context, and its words by how they stand to the other side's."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import regex

from gemel.reuse.books.book import LINE_END
from gemel.reuse.matches import SAME, Passage
from gemel.store.tables import TERMINAL_CODES

CONTEXT, PLAIN, ALTERED, ALONE = "context", "plain", "altered", "alone"
LONGEST_VERSE = 62  # characters; text with longer lines was wrapped by its printer, not by its poet
WORDS = regex.compile(r"\w(?:.*\w)?", regex.DOTALL)
SPACE = re.compile(r"\s+")

Run = tuple[str, str]  # a text and its kind


def runs_of(passage: Passage, spans: Iterable[tuple[int, int, str]]) -> list[Run]:
    """`spans` are the linked words of the passage. The first and the last run are its context."""
    lines = LINE_END.split(passage.before + passage.text + passage.after)
    line_break = " / " if max(len(line.strip()) for line in lines) <= LONGEST_VERSE else " "

    def space(found: re.Match[str]) -> str:
        return (" ", line_break, "\n")[min(2, len(LINE_END.findall(found[0])))]

    inner = [
        ("".join(text for text, _ in same), kind)
        for kind, same in groupby(_marked(passage.text, sorted(spans)), key=lambda run: run[1])
    ]
    runs = [(passage.before.lstrip(), CONTEXT), *inner, (passage.after.rstrip(), CONTEXT)]
    return [(TERMINAL_CODES.sub("\ufffd", SPACE.sub(space, text)), kind) for text, kind in runs]


def _marked(text: str, spans: list[tuple[int, int, str]]) -> Iterator[Run]:
    at, last = 0, PLAIN
    for start, end, link in spans:
        if start >= at:
            kind = SAME if link == SAME else ALTERED
            yield from _between(text[at:start], kind if kind == last else PLAIN)
            yield text[start:end], kind
            at, last = end, kind
    yield from _between(text[at:], PLAIN) if spans else [(text, PLAIN)]


def _between(gap: str, kind: str) -> list[Run]:
    """Words that have no partner stand alone; mere spaces and stops are of `kind`."""
    words = WORDS.search(gap)
    runs = [(gap[: words.start()], PLAIN), (words[0], ALONE), (gap[words.end() :], PLAIN)] if words else []
    return [run for run in runs or [(gap, kind)] if run[0]]
