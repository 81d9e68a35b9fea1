"""The formats of images and sounds, and opening any of them. A format is one line in `FORMATS`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gemel.data.files import COMPRESSED_ENDINGS, format_ending, is_file
from gemel.data.formats import TABLE_ENDINGS
from gemel.data.media import audio, dicom, images, tiff
from gemel.data.media.checks import BadItemError, catch_decoder_errors, check_size
from gemel.data.media.items import Frame, Header, Kind, MediaItem, Sound, Source
from gemel.data.streams import first_bytes, watch_file
from gemel.errors import GemelError


class Format(NamedTuple):
    """How one format is recognised and decoded. `signature` is a pattern for a file's first bytes."""

    header: Callable[[Path], Header]
    frames: Callable[[Path, Sequence[int], int | None], Iterable[Frame]] | None
    """None for a sound."""
    endings: tuple[str, ...]
    signature: bytes
    as_stored: "Format | None" = None
    """How the models of format 1 read it, if that differs."""


# DICOM is first, because its preamble may be a TIFF header. Old files have none, and start with a tag.
FORMATS = (
    Format(
        dicom.dicom_header,
        dicom.dicom_frames,
        (".dcm", ".dicom", ".ima"),
        rb".{128}DICM[\0-\x08]\0|\x02\0\0\0UL\x04\0|\x08\0[\0\x05\x08\x16]\0(UL|CS|UI|.\0\0\0)",
    ),
    Format(
        images.picture_header,
        images.picture_frames,
        (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".webp", ".pgm", ".ppm", ".pbm", ".jp2"),
        rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP",
    ),
    Format(
        tiff.tiff_header,
        tiff.tiff_frames,
        (".tif", ".tiff"),
        rb"II[*+]\0|MM\0[*+]",
        Format(partial(tiff.tiff_header, as_stored=True), partial(tiff.tiff_frames, as_stored=True), (), b""),
    ),
    Format(images.array_header, images.array_frames, (".npy",), rb"\x93NUMPY"),
    Format(
        audio.sound_header,
        None,
        (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff"),
        rb"(RIFF|RF64)....WAVE|FORM....AIF[FC]|fLaC[\0\x80]|OggS\0",
    ),
)
BY_ENDING = {ending: each for each in FORMATS for ending in each.endings}
SIGNATURE_BYTES = 134
TEXT_ENDINGS = (".txt", ".md", ".html", ".htm", ".xml", ".eml", *TABLE_ENDINGS)


def detect_format(path: Path) -> Format | None:
    """Return the file's media format, if it has one. Only a file with an unknown ending is opened."""
    ending = format_ending(path)
    if ending in TEXT_ENDINGS or path.suffix.lower() in COMPRESSED_ENDINGS:
        return None
    return BY_ENDING.get(ending) or _format_by_content(path)


def file_kind(path: Path) -> Kind:
    """Return "image" or "sound" for a file in a media format, and else "text"."""
    found = detect_format(path)
    return "text" if found is None else "image" if found.frames else "sound"


def read_header(source: Source, as_stored: bool = False) -> Header:
    """Return the size of an image or sound, checked against the limits, without decoding it."""
    with catch_decoder_errors():
        if isinstance(source, Sound):
            return check_size(Header(1, len(source.samples), rate=source.rate))
        if not isinstance(source, Path):
            return check_size(images.array_header(source))
        header = check_size(_format_to_decode(source, as_stored).header(source))
        return replace(header, positions=()) if as_stored else header


def read_frames(items: Sequence[MediaItem], least: int | None = None) -> Iterator[Frame]:
    """Yield these frames of one file. For speed a JPEG may come smaller, with no side under `least`."""
    source, numbers = items[0].source, [item.frame for item in items]
    with _unchanged(source), catch_decoder_errors():
        if not isinstance(source, Path):
            yield from images.array_frames(source, numbers, least)
        elif read := _format_to_decode(source, not items[0].header.by_axes).frames:
            yield from read(source, numbers, least)
        else:
            raise BadItemError("it is a sound among images")


def read_sound(source: Source) -> Sound:
    """Return the sound as one channel of float32."""
    with _unchanged(source), catch_decoder_errors():
        return audio.to_mono(source) if isinstance(source, Sound) else audio.decode_sound(source)


@contextmanager
def _unchanged(source: Source) -> Iterator[None]:
    """Fail if the file changes meanwhile. That is no damage, so `skip_bad` does not pass over it."""
    check = watch_file(source) if isinstance(source, Path) else lambda: None
    try:
        yield
    except BadItemError:
        check()
        raise
    check()


def _format_by_content(path: Path) -> Format | None:
    try:
        start = first_bytes(path, SIGNATURE_BYTES) if is_file(path) else b""  # a pipe would lose them
    except (OSError, GemelError):
        return None
    return next((each for each in FORMATS if re.match(each.signature, start, re.DOTALL)), None)


def _format_to_decode(path: Path, as_stored: bool) -> Format:
    if found := _format_by_content(path):  # endings are often wrong
        return found.as_stored if as_stored and found.as_stored else found
    if not is_file(path):
        raise BadItemError("there is no such file")
    if not first_bytes(path, 1):
        raise BadItemError("it is empty")
    if found := detect_format(path):
        return found
    raise BadItemError("it is no image or sound of a known format")
