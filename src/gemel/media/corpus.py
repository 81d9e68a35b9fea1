"""The corpus: every item decoded once, streaming, into a memory-mapped file of bytes."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.media import Item, Listing
from gemel.media.converting import arrays
from gemel.media.shapes import ImageShape, Shape

NONE = -1
ITEMS_BETWEEN_REPORTS = 1000


@dataclass(frozen=True)
class MediaCorpus:
    shape: Shape
    items: Sequence[Item]
    """Those that could be decoded. Every array below follows their order."""
    values: NDArray[np.uint8]
    """Read-only: `(items, side, side, channels)`, or all sounds end to end, `(frames, mels)`."""
    offsets: NDArray[np.int64]
    """`(items + 1,)`, into the first axis of `values`."""
    sets: NDArray[np.int32]
    """The number of each item's set, or `NONE`. With no set given, the items of one row or series are one."""
    labels: NDArray[np.int32]
    """The position of each item's label in `classes`, or `NONE`."""
    classes: tuple[str | int | float, ...]
    has_next: NDArray[np.bool_]
    """Whether item `i + 1` is the next frame or slice after item `i`."""
    fingerprint: str

    def __len__(self) -> int:
        return len(self.items)

    @property
    def pieces(self) -> int:
        """About how many times an encoder has to read, to have read it all."""
        if isinstance(self.shape, ImageShape):
            return len(self)
        return max(len(self), len(self.values) // self.shape.frames)

    def __getitem__(self, number: int) -> NDArray[np.uint8]:
        """One item, as `arrays` gives it."""
        number = range(len(self))[number]
        part = self.values[self.offsets[number] : self.offsets[number + 1]]
        return part[0] if isinstance(self.shape, ImageShape) else part

    @staticmethod
    def opened(listing: Listing, shape: Shape, folder: Path, facts: dict[str, Any]) -> "MediaCorpus":
        """From what `decode` left and gave, for a listing of the same files."""
        for notice in facts["notices"]:
            listing.reading.notify(notice)
        lengths = np.fromfile(folder / "lengths", np.int64)
        items, offsets = list(compress(listing, lengths)), np.append(0, lengths[lengths > 0].cumsum())
        each = (shape.side, shape.side, shape.channels) if isinstance(shape, ImageShape) else (shape.mels,)
        values = np.asarray(np.memmap(folder / "values", np.uint8, mode="r")).reshape(-1, *each)
        known = {item.label for item in items if item.label is not None}
        classes = tuple(sorted(known, key=lambda label: (isinstance(label, str), label)))
        labels, sets = _numbered((item.label for item in items), classes), _sets(items)
        has_next = np.append(np.diff([item.sequence for item in items]) == 0, False)
        digest = hashlib.sha256(facts["digest"].encode())
        for numbers in (offsets, sets, labels, has_next):
            digest.update(numbers.data)
        return MediaCorpus(shape, items, values, offsets, sets, labels, classes, has_next, digest.hexdigest())


def decode(
    listing: Listing,
    shape: Shape,
    folder: Path,
    *,
    threads: int = 1,
    progress: Callable[[int], None] = lambda done: None,
) -> dict[str, Any]:
    """Write the items' values to `folder`, and each one's length, which is 0 if it was skipped."""
    notices: list[str] = []
    noting = replace(listing, reading=replace(listing.reading, notify=notices.append))
    digest, lengths = hashlib.sha256(repr(shape).encode()), np.zeros(len(listing), np.int64)
    listed = enumerate(listing)
    with (folder / "values").open("wb") as file:
        for converted in arrays(noting, shape, threads):
            number = next(number for number, item in listed if item is converted.item)
            file.write(data := converted.array.tobytes())
            digest.update(data)
            lengths[number] = 1 if isinstance(shape, ImageShape) else len(converted.array)
            if number and number % ITEMS_BETWEEN_REPORTS == 0:
                progress(number)
    (folder / "lengths").write_bytes(lengths.data)
    return {"digest": digest.hexdigest(), "notices": notices}


def _sets(items: Sequence[Item]) -> NDArray[np.int32]:
    in_row = np.bincount([item.row for item in items])
    names = [item.set or (item.row if in_row[item.row] > 1 else item.header.series or None) for item in items]
    return _numbered(names, dict.fromkeys(name for name in names if name is not None))


def _numbered(names: Iterable[Hashable], known: Iterable[Hashable]) -> NDArray[np.int32]:
    numbers = {name: number for number, name in enumerate(known)}
    return np.fromiter((numbers.get(name, NONE) for name in names), np.int32)
