"""A passage as it is shown: its context, and its words by how they stand to the other side's."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import regex

from gemel.reuse.books.cuts import PARAGRAPH, levelled
from gemel.reuse.matches import SAME, Passage
from gemel.storage.tables import TERMINAL_CODES

CONTEXT, PLAIN, ALTERED, ALONE = "context", "plain", "altered", "alone"
LONGEST_VERSE = 62  # characters; text with longer lines was wrapped by its printer, not by its poet
WORDS = regex.compile(r"\w(?:.*\w)?", regex.DOTALL)
GAP = re.compile(r"\s{2,}|[\n\t\f]")

Run = tuple[str, str]  # a text and its kind


def runs_of(passage: Passage, spans: Iterable[tuple[int, int, str]]) -> list[Run]:
    """`spans` are the linked words of the passage. The first and the last run are its context."""
    whole = _unwrapped(passage.before + passage.text + passage.after)
    start, end = len(passage.before), len(passage.before) + len(passage.text)
    inner = [
        ("".join(text for text, _ in same), kind)
        for kind, same in groupby(_marked(whole[start:end], sorted(spans)), key=lambda run: run[1])
    ]
    runs = [(whole[:start].lstrip(), CONTEXT), *inner, (whole[end:].rstrip(), CONTEXT)]
    return [(TERMINAL_CODES.sub("\ufffd", GAP.sub(_gap, text)), kind) for text, kind in runs]


def _unwrapped(text: str) -> str:
    """Only verse keeps its line ends, and every character keeps its place."""

    def is_verse(stretch: str) -> bool:
        return max(len(line.strip()) for line in stretch.split("\n")) <= LONGEST_VERSE

    def paragraph(found: re.Match[str]) -> str:
        is_cut_short = found[0].startswith("…") or found[0].endswith("…")
        if not is_verse(found.string if is_cut_short else found[0]):
            return found[0].replace("\n", " ")
        return found[0].replace("\n", " ", int(found[0].partition("\n")[0].isupper()))  # after a speaker

    return PARAGRAPH.sub(paragraph, levelled(text))


def _gap(found: re.Match[str]) -> str:
    return (" ", " / ", "\n")[min(2, found[0].count("\n"))]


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
