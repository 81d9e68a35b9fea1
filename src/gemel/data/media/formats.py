"""Which media format a file has: by its ending, or by its first bytes where the ending says nothing."""

import re
from pathlib import Path
from typing import Literal

from gemel.data.files import COMPRESSED_ENDINGS
from gemel.data.formats import JSON_ENDINGS, PARQUET_ENDINGS, SEPARATOR_BY_ENDING, WORKBOOK_ENDINGS
from gemel.data.media.items import Kind

Format = Literal["picture", "tiff", "dicom", "array", "sound"]

BY_ENDING: dict[str, Format] = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".webp"), "picture"),
    **dict.fromkeys((".pgm", ".ppm", ".pbm", ".jp2"), "picture"),
    **dict.fromkeys((".tif", ".tiff"), "tiff"),
    **dict.fromkeys((".dcm", ".dicom", ".ima"), "dicom"),
    **dict.fromkeys((".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff"), "sound"),
    ".npy": "array",
}
# DICOM is first, because its preamble may be a TIFF header. Old files have none, and start with a tag.
SIGNATURES: dict[Format, bytes] = {
    "dicom": rb".{128}DICM[\0-\x08]\0|\x02\0\0\0UL\x04\0|\x08\0[\0\x05\x08\x16]\0(UL|CS|UI|.\0\0\0)",
    "picture": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "array": rb"\x93NUMPY",
    "sound": rb"(RIFF|RF64)....WAVE|FORM....AIF[FC]|fLaC[\0\x80]|OggS\0",
}
SIGNATURE_BYTES = 134
TABLE_ENDINGS = (*WORKBOOK_ENDINGS, *PARQUET_ENDINGS, *JSON_ENDINGS, *SEPARATOR_BY_ENDING)
TEXT_ENDINGS = (".txt", ".md", ".html", ".htm", ".xml", ".eml", *TABLE_ENDINGS, *COMPRESSED_ENDINGS)


def format_of(path: Path) -> Format | None:
    """Opens only the files whose ending is unknown."""
    ending = path.suffix.lower()
    return None if ending in TEXT_ENDINGS else BY_ENDING.get(ending) or format_by_content(path)


def format_by_content(path: Path) -> Format | None:
    try:
        if not path.is_file():  # a pipe would lose what is read from it
            return None
        with path.open("rb") as file:
            start = file.read(SIGNATURE_BYTES)
    except (OSError, ValueError):
        return None
    return next((name for name, sign in SIGNATURES.items() if re.match(sign, start, re.DOTALL)), None)


def kind_of_file(path: Path) -> Kind:
    found = format_of(path)
    return "text" if found is None else "sound" if found == "sound" else "image"
