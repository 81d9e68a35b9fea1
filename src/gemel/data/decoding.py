"""Bytes as text, block by block, with their line ends as they are."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

from gemel.data.encodings import (
    declared_encoding,
    extends_ascii,
    guess_encoding,
    marked_encoding,
    wide_encoding,
)
from gemel.data.reading import Reading
from gemel.errors import GemelError

UTF8 = "utf-8"


def text_blocks(blocks: Iterable[bytes], file: str, reading: Reading) -> Iterator[str]:
    """A file is UTF-8 until it proves not to be. So `--encoding` spares the sound files that it reaches."""
    blocks = iter(blocks)
    first = next(blocks, b"")
    encoding = _opening_encoding(first, file, reading)
    named = reading.encoding or declared_encoding(first)
    may_guess = not named and not marked_encoding(first)
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    for block in chain([first], blocks, [b""]):
        final = not block
        if encoding == UTF8 and (named or may_guess):
            pending = decoder.getstate()[0] + block
            if not _is_utf8(pending, final) and (other := named or guess_encoding(pending)):
                if not named:
                    _report(other, file, reading)
                encoding, decoder, block = other, codecs.getincrementaldecoder(other)(), pending
        try:
            text = decoder.decode(block, final)
        except UnicodeError as error:
            raise _undecodable(error, file, line, encoding) from None
        may_guess = may_guess and text.isascii()  # after sound UTF-8, a stray byte is damage
        line += _line_ends(text)
        yield text


def _opening_encoding(first: bytes, file: str, reading: Reading) -> str:
    if marked := marked_encoding(first):
        return marked
    if reading.encoding and not extends_ascii(reading.encoding):  # its bytes could pass for UTF-8
        name = codecs.lookup(reading.encoding).name
        return f"{name}-le" if name in ("utf-16", "utf-32") else name
    if wide := wide_encoding(first, file):
        _report(wide, file, reading)
    return wide or UTF8


def _report(guess: str, file: str, reading: Reading) -> None:
    reading.notify(f"{file} is not UTF-8 and was read as {guess}; if wrong, pass --encoding.")


def _is_utf8(block: bytes, final: bool) -> bool:
    try:
        codecs.utf_8_decode(block, "strict", final)
    except UnicodeDecodeError:
        return False
    return True


def _line_ends(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _undecodable(error: UnicodeError, file: str, line: int, encoding: str) -> GemelError:
    if isinstance(error, UnicodeDecodeError):
        line += _line_ends(error.object[: error.start].decode(encoding, "replace"))
    return GemelError(
        f"{file}, line {line}: the bytes are not valid {encoding}; "
        "mend the line, or name the file's encoding with --encoding."
    )
