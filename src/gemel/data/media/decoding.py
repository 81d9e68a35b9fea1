"""Opening any item. Each format's module gives a `header`, and an image format also its `frames`.

A frame is upright, of shape `(height, width, channels)` and any numeric type. Its channels are grey, grey and
alpha, RGB or RGBA, and larger values are brighter.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from gemel.data.files import watch_file
from gemel.data.media import arrays, dicom, pictures, sounds, tiff
from gemel.data.media.bad import BadItemError, blaming_the_file, check_size
from gemel.data.media.formats import Format, format_by_content, format_of
from gemel.data.media.items import Header, Sound, Source


def read_header(source: Source) -> Header:
    """Checks the limits, and decodes nothing."""
    with blaming_the_file():
        if isinstance(source, Sound):
            return check_size(Header(1, len(source.samples), rate=source.rate))
        if not isinstance(source, Path):
            return check_size(arrays.header(source))
        readers = {"picture": pictures, "tiff": tiff, "dicom": dicom, "array": arrays, "sound": sounds}
        return check_size(readers[_format(source)].header(source))


def read_frames(source: Source, numbers: Sequence[int], least: int | None = None) -> Iterator[NDArray[Any]]:
    """Opens the file once. A JPEG may come smaller, which is faster, but with no side under `least`."""
    with _unchanged(source), blaming_the_file():
        if not isinstance(source, Path) or (found := _format(source)) == "array":
            yield from arrays.frames(source, numbers)
        elif found == "picture":
            yield from [pictures.frame(source, least)] * len(numbers)
        else:
            yield from (tiff if found == "tiff" else dicom).frames(source, numbers)


def read_sound(source: Source) -> Sound:
    """As one channel of float32."""
    with _unchanged(source), blaming_the_file():
        return sounds.mono(source) if isinstance(source, Sound) else sounds.read(source)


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


def _format(path: Path) -> Format:
    if found := format_by_content(path):  # endings are often wrong
        return found
    if not path.exists():
        raise BadItemError("there is no such file")
    if not path.stat().st_size:
        raise BadItemError("it is empty")
    if found := format_of(path):
        return found
    raise BadItemError("it is no image or sound of a known format")
