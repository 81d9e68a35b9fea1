"""Bytes as text and lines, streamed. Text is UTF-8 where it can be, and otherwise what chardet detects."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from io import IncrementalNewlineDecoder, StringIO
from itertools import chain, islice
from pathlib import Path

from gemel.data import limits
from gemel.data.files import NotTextError, display_name
from gemel.data.reading import Reading
from gemel.data.streams import byte_blocks
from gemel.errors import GemelError

UTF8 = "utf-8"
# Unicode, and what Windows, DOS and older Macs save. Offered all, chardet picks rare ones for short files.
ENCODINGS = """
    ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be iso8859-1 iso8859-2
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 koi8_r mac_roman cp850
    cp932 euc_jp gb18030 big5 cp949
""".split()  # noqa: SIM905
# Below this confidence chardet's ranking is noise, as for English with a few signs, so the commonest wins.
PRIORS: dict[str | None, float] = {"cp1252": 0.05}
# Programs name the first and write the second.
SUPERSETS = {"iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
SAMPLE_BLOCKS = 2  # so many blocks, from the first that is not ASCII, show a file's encoding
CLEARLY_UTF8 = 10  # sound characters for each broken one; a few Chinese or Thai words may get 1 by chance
MARKS = {  # UTF-32 first, because its mark opens like that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
ESCAPE = b"\x1b"  # opens the other scripts of ISO 2022, whose bytes are all ASCII
DECLARATION = re.compile(rb"<(?:\?xml|meta)\s[^<>]*?(?:encoding|charset)=", re.IGNORECASE)
ARCHIVE = re.compile(rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\x00 ]", re.DOTALL)
REFUSED = {
    ARCHIVE: "is an archive or a packed document; unpack it first, or save it as text",
    re.compile(rb"{\\rtf"): "is an RTF file; save it as plain text",
    re.compile(rb"version https://git-lfs"): "only points to a file in Git LFS; fetch that with git lfs pull",
}

FolderEncoding = Callable[[], str | None]  # is called only if a guess is needed


def read_lines(path: Path, reading: Reading) -> Iterator[str]:
    """Yield the lines without their ends, which may be LF, CRLF or CR, and without byte-order marks."""
    return split_lines(text_blocks(byte_blocks(path), display_name(path), reading), display_name(path))


def text_blocks(
    blocks: Iterable[bytes], file: str, reading: Reading, folder_encoding: FolderEncoding | None = None
) -> Iterator[str]:
    """Decode blocks, with their line ends as they are. The first that is not ASCII decides the encoding."""
    blocks, line = iter(blocks), 1
    block = next(blocks, b"")
    _check_is_text(block, file)
    is_wide = _is_wide(block)
    while block and block.isascii() and ESCAPE not in block and not is_wide:
        line += _count_lines(text := block.decode())
        yield text
        block = next(blocks, b"")
    head = [block, *islice(blocks, SAMPLE_BLOCKS - 1)]
    sample = b"".join(head)
    encoding = _evident_encoding(sample, reading.encoding, is_wide=is_wide)
    if not encoding:
        encoding = _guess_encoding(sample, file, reading, folder_encoding if needs_guess(sample) else None)
    decoder = codecs.getincrementaldecoder(encoding)()
    for block in chain(head, blocks, [b""]):
        try:
            text = decoder.decode(block, not block)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += _count_lines(error.object[: error.start].decode(encoding, "replace"))
            raise GemelError(
                f"{file}, line {line}: the bytes are not valid {encoding}; "
                "correct the line, or name the file's encoding with --encoding."
            ) from None
        line += _count_lines(text)
        yield text


def _check_is_text(start: bytes, file: str) -> None:
    for signature, reason in REFUSED.items():
        if signature.match(start):
            raise NotTextError(f"{file} {reason}.")


def _evident_encoding(sample: bytes, named: str | None, *, is_wide: bool) -> str | None:
    """Return the encoding if it needs no guess. `--encoding` spares the files that show their own."""
    if marked := next((name for mark, name in MARKS.items() if sample.startswith(mark)), None):
        return marked
    if not is_wide and _is_utf8(sample) and not (named and sample.isascii()):
        return UTF8
    name = named and codecs.lookup(named).name
    return f"{name}-le" if name in MARKS.values() else name


def _guess_encoding(
    sample: bytes, file: str, reading: Reading, folder_encoding: FolderEncoding | None
) -> str:
    encoding = (folder_encoding and folder_encoding()) or detect_encoding(sample)
    if encoding is None:
        raise NotTextError(f"{file} is not a text file; save it as plain text, CSV, JSON, Parquet or xlsx.")
    if encoding == UTF8 or (sample.isascii() and not encoding.startswith("utf")):  # a stray NUL
        return UTF8
    if not DECLARATION.search(sample):
        reading.notify(f"{file} is not UTF-8 and was read as {encoding}; if wrong, pass --encoding.")
    return encoding


def detect_encoding(sample: bytes) -> str | None:
    """Return the encoding that chardet finds likeliest, or None for bytes that are no text."""
    import chardet

    if not _is_wide(sample) and _is_utf8(sample, 1):
        return UTF8
    sample = sample if _is_wide(sample) else telling_lines(sample)
    ranking = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=ENCODINGS, prefer_superset=True, compat_names=False
    )
    return max(ranking, key=lambda each: max(each["confidence"], PRIORS.get(each["encoding"], 0)))["encoding"]


def decode_declared(content: bytes, declared: str | None) -> str:
    """Decode a part of a mail by the encoding that it names, or by a guess if it names none that fits."""
    with suppress(LookupError, ValueError):
        if not _is_utf8(content) or content.isascii() or _is_wide(content):
            name = codecs.lookup(declared or UTF8).name
            return content.decode(SUPERSETS.get(name, name))
    return content.decode(detect_encoding(content) or UTF8, "replace")


def telling_lines(sample: bytes) -> bytes:
    """Return the lines that are not ASCII, and any declaration. chardet scores only its input's start."""
    lines = sample.splitlines(keepends=True)
    return b"".join(line for line in lines if not line.isascii() or DECLARATION.search(line))


def needs_guess(sample: bytes) -> bool:
    """Whether the bytes are in a legacy encoding that they do not name."""
    return not (_is_wide(sample) or _is_utf8(sample) or DECLARATION.search(sample))


def _is_wide(start: bytes) -> bool:
    """Whether the bytes are UTF-16, UTF-32 or no text at all."""
    return b"\0" in start or start.startswith(tuple(MARKS))


def _is_utf8(sample: bytes, sound_per_broken: int = CLEARLY_UTF8) -> bool:
    """Whether the bytes are UTF-8, perhaps damaged. Any other encoding would garble the sound characters."""
    text = sample.decode(UTF8, "replace")
    broken = text.count("\ufffd") - sample.count("\ufffd".encode())
    sound = len(text) - len(text.encode("ascii", "ignore")) - broken
    return sound >= sound_per_broken * broken


def _count_lines(text: str) -> int:
    return text.count("\n") or text.count("\r")


def split_lines(texts: Iterable[str], file: str, longest: int | None = None) -> Iterator[str]:
    """Yield the lines of decoded blocks, and refuse one as soon as it passes `longest` characters."""
    longest = longest or limits.LONGEST_TEXT
    newlines = IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    number, length = 1, 0
    for text in texts:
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
    last = "".join(unfinished).lstrip("\ufeff")
    unfinished.clear()
    if newlines.decode("", final=True) or last:
        yield last


def joined_lines(lines: Iterable[str], longest: int, place: str, remedy: str) -> str:
    """Return the lines as one text, without the line ends at its end."""
    text, length = StringIO(), 0
    for line in lines:
        if (length := length + len(line) + 1) > longest + 1:
            raise limits.past_limit(place, f"is longer than {longest:,} characters", remedy)
        text.write(line + "\n")
    return text.getvalue().rstrip("\n")
