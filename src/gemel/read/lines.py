"""A file as decoded lines, streamed."""

import codecs
from collections.abc import Iterator
from io import IncrementalNewlineDecoder
from itertools import chain
from pathlib import Path

from gemel.errors import GemelError
from gemel.read.encodings import MARKS, NotTextError, evident_encoding, guess_encoding
from gemel.read.files import byte_blocks, name_of
from gemel.read.reading import Reading


def read_lines(path: Path, reading: Reading) -> Iterator[str]:
    """The lines without their ends, which may be LF, CRLF or CR, and without byte-order marks."""
    unfinished: list[str] = []
    for text in _text_blocks(path, reading):
        *lines, rest = text.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            for line in lines:
                yield line.lstrip("\ufeff")  # files that were joined have a mark each
        unfinished.append(rest)
    if last := "".join(unfinished).lstrip("\ufeff").removesuffix("\x1a"):  # DOS's end of file
        yield last


def _text_blocks(path: Path, reading: Reading) -> Iterator[str]:
    """Decodes as UTF-8 unless told or shown otherwise. The first block beyond ASCII may change that."""
    file, blocks = name_of(path), byte_blocks(path)
    first = next(blocks, b"")
    known = _known_encoding(first, file, reading)
    encoding, may_guess = known or "utf-8", known is None
    decoder = codecs.getincrementaldecoder(encoding)()
    newlines = IncrementalNewlineDecoder(None, translate=True)
    line = 1
    for block in chain([first], blocks, [b""]):
        try:
            if may_guess:
                held = decoder.getstate()[0]
                if not _is_utf8(held + block, final=not block) and (guess := guess_encoding(held + block)):
                    reading.notify(f"{file} is not UTF-8 and was read as {guess}; if wrong, pass --encoding.")
                    encoding, may_guess = guess, False
                    decoder = codecs.getincrementaldecoder(encoding)()
                    block = held + block
            text = newlines.decode(decoder.decode(block, final=not block), final=not block)
        except UnicodeError as error:
            raise _undecodable(error, file, line, encoding) from None
        may_guess = may_guess and text.isascii()
        line += text.count("\n")
        yield text


def _known_encoding(first: bytes, file: str, reading: Reading) -> str | None:
    try:
        evident = evident_encoding(first, file)
    except NotTextError:
        if not codecs.lookup(reading.encoding or "utf-8").name.startswith(("utf-16", "utf-32")):
            raise
        evident = None
    if evident and not reading.encoding and not first.startswith(tuple(MARKS)):
        reading.notify(f"{file} is not UTF-8 and was read as {evident}; if wrong, pass --encoding.")
    return reading.encoding or evident


def _is_utf8(block: bytes, *, final: bool) -> bool:
    try:
        codecs.utf_8_decode(block, "strict", final)
    except UnicodeDecodeError:
        return False
    return True


def _undecodable(error: UnicodeError, file: str, line: int, encoding: str) -> GemelError:
    if isinstance(error, UnicodeDecodeError):
        before = error.object[: error.start].decode(encoding, "replace")
        line += before.count("\n") or before.count("\r")
    return GemelError(
        f"{file}, line {line}: the bytes are not valid {encoding}; "
        "mend the line, or name the file's encoding with --encoding."
    )
