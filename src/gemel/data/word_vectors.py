"""Word vectors that other programs wrote: word2vec's text and binary, GloVe, and fastText's `.vec`."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gemel.data.decoding import ARCHIVE
from gemel.data.limits import LONGEST_VECTOR, past_limit
from gemel.data.streams import byte_blocks
from gemel.errors import GemelError, warn

SAMPLE_BYTES = 4096
HEADER = re.compile(rb"[ \t]*(\d{1,12})[ \t]+([1-9]\d{0,8})[ \t\r]*\n")
NUMBER = re.compile(rb"[-+]?(\d++\.?\d*+|\.\d++)(e[-+]?\d+)?|-?nan|-?inf", re.IGNORECASE)
# A word may hold spaces, as some of GloVe's do, but one that ends like this has swallowed a surplus number.
SURPLUS = re.compile(rb"\s-?\d+\.\d+(e[-+]?\d+)?$")
NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ufffd]")
REFUSED = {
    re.compile(rb"\xba\x16\x4f\x2f"): "is a model in fastText's own format; give the .vec file made with it",
    re.compile(
        rb"\x80[\x02-\x05]"
    ): "is a pickle, which gemel never opens; use gensim's save_word2vec_format",
    ARCHIVE: "is an archive; unpack it first",
}
NO_VECTORS = "holds no word vectors; give a model's folder, or a word2vec, GloVe or fastText .vec file"


@dataclass(frozen=True, eq=False)
class WordVectors:
    """A file's rows in its own order, repeated words among them."""

    words: list[str]
    vectors: NDArray[np.float32]  # (words, width)


def read_word_vectors(path: Path) -> WordVectors:
    """Return a file's words and vectors. Its format is told from the content, which may be compressed."""
    blocks = byte_blocks(path)
    start = next(blocks, b"").removeprefix(b"\xef\xbb\xbf")
    for signature, reason in REFUSED.items():
        if signature.match(start):
            raise GemelError(f"{path} {reason}.")
    header = HEADER.match(start)
    start = start[header.end() :] if header else start
    width = int(header[2]) if header else _numbers_in_first_line(start)
    if width < 2 and not header:
        raise GemelError(f"{path} {NO_VECTORS}.")
    if not header and b"\r" in start.partition(b"\n")[0].strip():
        raise GemelError(f"{path} ends its lines with CR alone; save it with LF or CRLF.")
    if header and _numbers_in_first_line(start) < width and _is_binary(start):
        rows = _binary_rows(chain([start], blocks), width, path)
    else:
        rows = _text_rows(_lines(chain([start], blocks), path), 2 if header else 1, width, path)
    words, numbers = [], bytearray()
    for word, vector in rows:
        words.append(word.decode(errors="replace"))
        numbers += vector
    found = WordVectors(words, np.frombuffer(numbers, np.float32).reshape(-1, width))
    _check(found, int(header[1]) if header else len(words), path)
    return found


def _numbers_in_first_line(start: bytes) -> int:
    fields = start.lstrip().partition(b"\n")[0].split()
    return len(list(takewhile(NUMBER.fullmatch, reversed(fields[1:]))))


def _is_binary(start: bytes) -> bool:
    sample = start.partition(b" ")[2][:SAMPLE_BYTES].decode(errors="replace")
    return len(NOT_TEXT.findall(sample)) > len(sample) / 20  # of random floats' bytes, some 40% count


def _lines(blocks: Iterable[bytes], path: Path) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        *lines, rest = (_short(rest, path) + block).split(b"\n")
        yield from lines
    yield rest


def _short(row: bytes, path: Path) -> bytes:
    if len(row) > LONGEST_VECTOR:
        excess = f"has a row of more than {LONGEST_VECTOR:,} bytes"
        raise past_limit(path, excess, "give a word2vec, GloVe or fastText .vec file")
    return row


def _text_rows(lines: Iterable[bytes], first: int, width: int, path: Path) -> Iterator[tuple[bytes, bytes]]:
    for number, line in enumerate(lines, first):
        if not (fields := line.rsplit(None, width)):
            continue
        word = b"" if len(fields) == width and line[:1].isspace() else fields.pop(0)
        try:
            vector = array("f", map(float, fields))
        except ValueError:
            vector = array("f")
        if len(vector) != width or SURPLUS.search(word):
            raise GemelError(
                f"{path}, line {number}: expected a word and {width} numbers; "
                "correct the line, or copy the file anew if it is cut short."
            )
        yield word, vector.tobytes()


def _binary_rows(blocks: Iterable[bytes], width: int, path: Path) -> Iterator[tuple[bytes, bytes]]:
    rest, count = b"", 0
    for block in blocks:
        rest, start = _short(rest, path) + block, 0
        while (space := rest.find(b" ", start)) >= 0 and (end := space + 1 + 4 * width) <= len(rest):
            yield rest[start:space].lstrip(b"\n"), rest[space + 1 : end]
            start, count = end, count + 1
        rest = rest[start:]
    if rest.strip():
        raise GemelError(f"{path} is cut short inside vector {count + 1:,}; copy it anew.")


def _check(found: WordVectors, promised: int, path: Path) -> None:
    count = len(found.words)
    if count < promised:
        raise GemelError(f"{path} is cut short, with {count:,} of its {promised:,} vectors; copy it anew.")
    if not count:
        raise GemelError(f"{path} {NO_VECTORS}.")
    if count > promised:
        warn(f"{path} announces {promised:,} vectors but holds {count:,}; all were read.")
    if len(broken := np.flatnonzero(~np.isfinite(np.einsum("tw,tw->t", found.vectors, found.vectors)))):
        raise GemelError(
            f"{path}: vector {broken[0] + 1:,}, of {found.words[broken[0]][:60]!r}, is not finite; "
            "remove it, or train the vectors again."
        )
    if garbled := sum("\ufffd" in word for word in found.words):
        warn(f"{path}: {garbled:,} words are not valid UTF-8, so no text will match them.")
