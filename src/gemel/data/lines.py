"""A file as decoded lines, streamed."""

from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder, StringIO
from pathlib import Path

from gemel.data import limits
from gemel.data.decoding import text_blocks
from gemel.data.files import byte_blocks, name_of
from gemel.data.reading import Reading

GARBLED_MARK = "ï»¿"  # the mark of UTF-8, once a program has taken it for Windows-1252 and saved it again


def read_lines(path: Path, reading: Reading) -> Iterator[str]:
    """The lines without their ends, which may be LF, CRLF or CR, and without byte-order marks."""
    return lines_of(text_blocks(byte_blocks(path), name_of(path), reading), name_of(path))


def lines_of(texts: Iterable[str], file: str, longest: int | None = None) -> Iterator[str]:
    longest = longest or limits.LONGEST_TEXT
    newlines = IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    number, length = 1, 0
    for position, text in enumerate(texts):
        text = text if position else text.lstrip("\ufeff").removeprefix(GARBLED_MARK)
        first, *others = newlines.decode(text).split("\n")
        unfinished.append(first)
        if (length := length + len(first)) > longest:
            excess = f"is longer than {longest:,} characters"
            raise limits.past_limit(f"{file}, line {number}", excess, "break it into shorter lines")
        if others:
            lines, unfinished = ["".join(unfinished), *others[:-1]], others[-1:]
            number, length = number + len(lines), len(others[-1])
            for line in lines:
                yield line.lstrip("\ufeff")  # files that were joined have a mark each
    last = "".join(unfinished).lstrip("\ufeff").removesuffix("\x1a")  # DOS's end of file
    unfinished.clear()
    if newlines.decode("", final=True) or last:
        yield last


def joined_lines(lines: Iterable[str], longest: int, place: str, remedy: str) -> str:
    """The lines as one text, without the line ends at its end."""
    text, length = StringIO(), 0
    for line in lines:
        if (length := length + len(line) + 1) > longest + 1:
            raise limits.past_limit(place, f"is longer than {longest:,} characters", remedy)
        text.write(line + "\n")
    return text.getvalue().rstrip("\n")
