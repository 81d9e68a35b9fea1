"""Telling from a file's bytes whether it is text, and in which encoding."""

import codecs
import re

from gemel.errors import GemelError

MARKS = {  # UTF-32 first, because its mark opens like that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
WESTERN = "cp1252"
# What Windows and older Macs save. Offered every encoding, the detector picks rare ones for short files.
LEGACY = [WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"]
LEGACY += ["cp932", "euc_jp", "gb18030", "big5", "cp949", "koi8_r", "mac_roman"]
# In Western text, letters outside ASCII come alone or in pairs, and no symbol stands inside a word.
NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[^\W\d][¡-¬®-³µ¶¸-¿×÷ƒ†‡ˆ‰‹›˜]+[^\W\d]|[a-z][À-ÞŠŒŽŸ]"
    r"|[þðý]|ì[a-z]|\bè[a-z]|ø[áéí]"  # what common Turkish and Czech letters turn into
)
ARCHIVE = re.compile(rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\x00 ]", re.DOTALL)
CONTROL_CODES = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
SAMPLE_BYTES = 4096
BINARY_SHARE = 0.03  # a tenth of random bytes are control codes; text has a stray one at most


class NotTextError(GemelError):
    """The file holds something other than text. Inside a folder, such a file is passed over."""


def evident_encoding(start: bytes, file: str) -> str | None:
    """The encoding that a file's first bytes give away, if any. Refuses a file that is not text."""
    for mark, encoding in MARKS.items():
        if start.startswith(mark):
            return encoding
    if ARCHIVE.match(start):
        raise NotTextError(f"{file} is an archive or a packed document; unpack it first, or save it as text.")
    sample = start[:SAMPLE_BYTES]
    if not sample.startswith(b"%PDF-"):
        if b"\0" not in sample or not _is_binary(sample.decode("latin-1")):
            return None
        even, odd = sample[0::2].count(0), sample[1::2].count(0)
        encoding = "utf-16-le" if odd > even else "utf-16-be"
        mostly_latin = abs(odd - even) > len(sample) / 5
        if mostly_latin and not CONTROL_CODES.search(sample.decode(encoding, "replace")):
            return encoding
    raise NotTextError(f"{file} is not a text file; save it as plain text, CSV, JSON, Parquet or xlsx.")


def _is_binary(sample: str) -> bool:
    return len(CONTROL_CODES.findall(sample)) > max(1, BINARY_SHARE * len(sample))


def guess_encoding(block: bytes) -> str | None:
    """The likeliest encoding of bytes that are not valid UTF-8, or None if they are just damaged."""
    as_utf8 = block.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - broken >= broken:
        return None  # mostly sound UTF-8: any other encoding would garble the sound part
    lines = [line for line in block.splitlines() if not line.isascii()]
    if len(lines) > 1 and not block.endswith((b"\n", b"\r")):
        lines.pop()  # the block may end inside a character
    sample = b"\n".join(lines)
    western = sample.decode(WESTERN, "replace")
    if "\ufffd" not in western and len(NOT_WESTERN.findall(western)) <= broken / 50:
        return WESTERN

    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=LEGACY).best()
    if best is None:
        return None if "\ufffd" in western else WESTERN
    return best.encoding
