"""Decoding items in order and on threads, and the corpus: all of them in a memory-mapped file of bytes."""

import hashlib
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data import Dataset, Reading, slice_order
from gemel.data.media import MediaItem
from gemel.data.media.checks import BadItem, BadItemError, report_bad_items
from gemel.data.reading import DEFAULT_READING
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.media.images import ImageShape, Picture
from gemel.media.intensities import Bytes
from gemel.media.memo import MEMO
from gemel.media.sounds import SoundShape

MediaShape = ImageShape | SoundShape

NONE = -1
# A job ends after this many items, but not inside a file before the larger number: opening a stack is slow.
JOB_ITEMS, MOST_JOB_ITEMS = 32, 1024
JOBS_A_THREAD = 2


@dataclass(frozen=True)
class MediaCorpus:
    """The items that could be decoded, with the frames and slices of a sequence side by side."""

    shape: MediaShape
    values: Bytes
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
    items: Sequence[MediaItem]
    """Each before it was decoded, for a teacher, which reads it in its own way."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, number: int) -> Bytes:
        """Return one item, as `decode_items` gives it."""
        number = range(len(self))[number]
        part = self.values[self.offsets[number] : self.offsets[number + 1]]
        return part[0] if isinstance(self.shape, ImageShape) else part

    @property
    def pieces(self) -> int:
        """About how many times an encoder has to read, to have read it all."""
        if isinstance(self.shape, ImageShape):
            return len(self)
        return max(len(self), len(self.values) // self.shape.frames)

    @staticmethod
    def ordered_items(data: Dataset) -> list[MediaItem]:
        """Return the items in the order in which `write_corpus` must be given them."""
        return [data.items[at] for at in slice_order(data)[0]]

    @staticmethod
    def open(data: Dataset, shape: MediaShape, folder: Path, digest: str) -> "MediaCorpus":
        """Map what `write_corpus` left in `folder`, and add the sets and labels of `data`."""
        lengths = np.fromfile(folder / "lengths", np.int64)
        kept, sequences = (each[lengths > 0] for each in slice_order(data))
        rows = np.repeat(np.arange(len(data)), data.sizes)[kept].tolist()
        each = shape.size if isinstance(shape, ImageShape) else (shape.mels,)
        values = np.asarray(np.memmap(folder / "values", np.uint8, mode="r")).reshape(-1, *each)
        offsets = np.append(0, lengths[lengths > 0].cumsum())
        has_next = np.append(np.diff(sequences) == 0, False)

        columns = data.labels.values()
        given = [next((column[row] for column in columns if column[row] is not None), None) for row in rows]
        known = {label for label in given if label is not None}
        classes = tuple(sorted(known, key=lambda label: (isinstance(label, str), label)))
        names, sizes = data.names or [None] * len(data), np.bincount(rows)
        owners = [
            names[row] or (row if sizes[row] > 1 else data.items[at].header.series or None)
            for at, row in zip(kept, rows, strict=True)
        ]
        labels = _codes(given, classes)
        sets = _codes(owners, dict.fromkeys(owner for owner in owners if owner is not None))
        fingerprint = hashlib.sha256(digest.encode())
        for numbers in (offsets, sets, labels, has_next):
            fingerprint.update(numbers.data)
        items = [data.items[at] for at in kept]
        return MediaCorpus(
            shape, values, offsets, sets, labels, classes, has_next, fingerprint.hexdigest(), items
        )


def write_corpus(
    items: Sequence[MediaItem],
    shape: MediaShape,
    reading: Reading,
    threads: int,
    progress: Callable[[int], None],
    folder: Path,
) -> dict[str, Any]:
    """Write the items' values and lengths (0 if skipped) to `folder`. Return their digest, and notices."""
    notices: list[str] = []
    digest, lengths = hashlib.sha256(repr(shape).encode()), np.zeros(len(items), np.int64)
    with (folder / "values").open("wb") as file:
        for at, array in decode_items(items, shape, replace(reading, notify=notices.append), threads):
            file.write(data := array.tobytes())
            digest.update(data)
            lengths[at] = 1 if isinstance(shape, ImageShape) else len(array)
            progress(at)
    (folder / "lengths").write_bytes(lengths.data)
    return {"digest": digest.hexdigest(), "notices": notices}


def decode_items(
    items: Sequence[MediaItem],
    shape: MediaShape | Picture,
    reading: Reading = DEFAULT_READING,
    threads: int = 1,
) -> Iterator[tuple[int, Bytes]]:
    """Yield each item's position and array: `(side, side, channels)`, or a sound's `(frames, mels)`.

    Items that cannot be decoded are refused together at the end, or skipped and listed.
    """
    if (found := "sound" if items[0].header.rate else "image") != shape.kind:
        raise GemelError(f"The model is for {shape.kind}s, but the data holds {found}s; use another model.")
    bad: dict[int, BadItem] = {}
    outside: list[MediaItem] = []
    any_good = False
    for at, result in enumerate(_results(items, shape, threads, outside)):
        if isinstance(result, BadItem):
            bad.setdefault(id(result.item.source), result)
        else:
            any_good = True
            yield at, result
    report_bad_items(list(bad.values()), reading.notify, skip=reading.skip_bad, any_good=any_good)
    if outside:
        reading.notify(
            f"Images lie outside the model's range of values ({len(outside):,}): "
            f"{listed(sorted(map(str, outside)))}; check how they were exported, "
            "or for uncalibrated scans pretrain with --option scaling=image."
        )


def _results(
    items: Sequence[MediaItem], shape: MediaShape | Picture, threads: int, outside: list[MediaItem]
) -> Iterator[Bytes | BadItem]:
    if threads == 1:
        for job in _jobs(items):
            yield from _convert(job, shape, outside)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[list[Bytes | BadItem]]] = deque()
        for job in _jobs(items):
            running.append(pool.submit(_convert, job, shape, outside))
            if len(running) > JOBS_A_THREAD * threads:
                yield from running.popleft().result()
        for future in running:
            yield from future.result()


def _jobs(items: Sequence[MediaItem]) -> Iterator[list[MediaItem]]:
    job: list[MediaItem] = []
    for item in items:
        if len(job) >= (MOST_JOB_ITEMS if item.frame else JOB_ITEMS):
            yield job
            job = []
        job.append(item)
    yield job


def _convert(
    job: Sequence[MediaItem], shape: MediaShape | Picture, outside: list[MediaItem]
) -> list[Bytes | BadItem]:
    results: list[Bytes | BadItem] = []
    for _, group in groupby(job, key=lambda item: id(item.source)):
        items = list(group)
        try:
            results += _decode(items, shape, outside)
        except BadItemError as error:
            results += [BadItem(items[0], str(error))] * len(items)
    return results


def _decode(items: Sequence[MediaItem], shape: MediaShape | Picture, outside: list[MediaItem]) -> list[Bytes]:
    """Decode frames of one file, unless that has been done. An array is the user's, and is not kept."""
    if isinstance(shape, ImageShape) and all(map(shape.can_use_picture, items)):
        return list(map(shape.squeeze, _decode(items, shape.picture, outside)))
    if not isinstance(items[0].source, Path):
        return shape.decode(items, outside)
    return MEMO.compute(items, shape, lambda new: shape.decode(new, outside))


def _codes(names: Iterable[Hashable], known: Iterable[Hashable]) -> NDArray[np.int32]:
    numbers = {name: number for number, name in enumerate(known)}
    return np.fromiter((numbers.get(name, NONE) for name in names), np.int32)
