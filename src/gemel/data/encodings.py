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
LEGACY += ["cp932", "euc_jp", "gb18030", "big5", "cp949", "koi8_r", "mac_roman", "cp850"]
# In Western text, letters outside ASCII come alone or in pairs, and no symbol stands inside a word.
NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[^\W\d][¡-¬®-³µ¶¸-¿×÷ƒ†‡ˆ‰‹›˜]+[^\W\d]|[a-z][À-ÞŠŒŽŸ]"
    r"|[þðý]|ì[a-z]|\bè[a-z]|ø[áéí]"  # what common Turkish and Czech letters turn into
)
# What Excel for Mac's plain CSV mostly holds beside ASCII. The detector takes it for a Windows code page.
USUAL_ON_A_MAC = re.compile("[áàâäãåçéèêëíìîïñóòôöõúùûüß¿¡‘’“”…–—€£]")
ARCHIVE = re.compile(rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\x00 ]", re.DOTALL)
REFUSED = {
    ARCHIVE: "is an archive or a packed document; unpack it first, or save it as text",
    re.compile(rb"%PDF-"): "is a PDF, whose text cannot be read reliably; "
    "save it as plain text (pdftotext does that), or take a book's EPUB",
    re.compile(rb"{\\rtf"): "is an RTF file; save it as plain text",
    re.compile(rb"version https://git-lfs"): "only points to a file in Git LFS; fetch that with git lfs pull",
}
DECLARED = re.compile(rb"""<(?:\?xml|meta)\s[^<>]*?(?:encoding|charset)=["']?([\w-]{1,20})""", re.IGNORECASE)
CONTROL_CODES = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
SAMPLE_BYTES = 4096
BINARY_SHARE = 0.03  # a tenth of random bytes are control codes; text has a stray one at most


class NotTextError(GemelError):
    """The file holds something other than text. Inside a folder, such a file is passed over."""


def marked_encoding(start: bytes) -> str | None:
    return next((encoding for mark, encoding in MARKS.items() if start.startswith(mark)), None)


def wide_encoding(start: bytes, file: str) -> str | None:
    """UTF-16, where a file without a mark is evidently that. Refuses a file that is not text."""
    for signature, reason in REFUSED.items():
        if signature.match(start):
            raise NotTextError(f"{file} {reason}.")
    sample = start[:SAMPLE_BYTES]
    if b"\0" not in sample or not _is_binary(sample.decode("latin-1")):
        return None
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    encoding = "utf-16-le" if odd > even else "utf-16-be"
    mostly_latin = abs(odd - even) > len(sample) / 5
    if mostly_latin and not CONTROL_CODES.search(sample.decode(encoding, "replace")):
        return encoding
    raise NotTextError(f"{file} is not a text file; save it as plain text, CSV, JSON, Parquet or xlsx.")


def extends_ascii(encoding: str) -> bool:
    plain = b"\x1b(B" + bytes(range(128))  # ISO 2022 would swallow the first three
    try:
        return plain.decode(encoding) == plain.decode("ascii")
    except (UnicodeError, LookupError):
        return False


def declared_encoding(start: bytes) -> str | None:
    """The legacy encoding that XML or HTML names. As in browsers, Latin-1 means Windows-1252."""
    found = DECLARED.search(start, 0, SAMPLE_BYTES) if start.lstrip().startswith(b"<") else None
    if not found or not extends_ascii(name := found[1].decode()):
        return None
    name = codecs.lookup(name).name
    return {"iso8859-1": WESTERN, "ascii": None, "utf-8": None, "utf-8-sig": None}.get(name, name)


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
    odd, foreign = len(NOT_WESTERN.findall(western)), sum(byte > 127 for byte in sample)
    if "\ufffd" not in western and odd <= broken / 50:
        return WESTERN
    if odd > foreign / 8 and len(USUAL_ON_A_MAC.findall(sample.decode("mac_roman"))) > 0.85 * foreign:
        return "mac_roman"

    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=LEGACY).best()
    if best is None:
        return None if "\ufffd" in western else WESTERN
    return best.encoding
