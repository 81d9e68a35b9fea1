"""Checking the images and sounds of a dataset before any long work, and ordering their frames and slices."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from gemel.data.dataset import Dataset, Ints
from gemel.data.folders import natural_key
from gemel.data.media.checks import (
    BadItem,
    BadItemError,
    describe_channels,
    has_channels,
    report_bad_items,
    usual_stains,
)
from gemel.data.media.decoding import read_frames, read_header, read_sound
from gemel.data.media.items import Header, MediaItem
from gemel.data.reading import Reading
from gemel.data.table import listed
from gemel.errors import GemelError

SMALLEST_SIDE = 4  # asked of a decoder that is run only to see whether it fails


def check_media(data: Dataset, reading: Reading, paths: Sequence[Path]) -> Dataset:
    """Read the headers, and skip what cannot be decoded. Texts need neither."""
    if data.kind == "text":
        return data
    return skip_undecodable(read_headers(data, reading, paths), reading)


def read_headers(data: Dataset, reading: Reading, paths: Sequence[Path] = ()) -> Dataset:
    """With each file's header, and an item for each of its frames. All bad files are named at once.

    A file that may be skipped becomes None. `paths` are named if the data holds nothing.
    """
    items: list[MediaItem | None] = []
    bad: list[BadItem] = []
    for item in data.items:
        try:
            is_read = not item or item.header.height
            items.append(
                item if is_read else replace(item, header=read_header(item.source, reading.as_stored))
            )
        except BadItemError as error:
            items.append(None)
            bad.append(BadItem(item, str(error)))
    if blank := [item.place for item in items if item and not item.header.frames]:
        reading.notify(f"Skipped DICOM files that hold no image: {listed(blank)}.")
    found = [item for item in items if item and item.header.frames]
    are_sounds = 2 * sum(bool(item.header.rate) for item in found) > len(found)
    cause = "it is an image among sounds" if are_sounds else "it is a sound among images"
    bad += [BadItem(item, cause) for item in found if bool(item.header.rate) != are_sounds]
    good = {item for item in found if bool(item.header.rate) == are_sounds}
    report_bad_items(bad, reading.notify, skip=reading.skip_bad, any_good=bool(good))
    if not good:
        where = f" in {paths[0]}" if len(paths) == 1 else ""
        raise GemelError(f"There are no images or sounds{where}; give a folder of them or a table of paths.")
    frames = [
        _frames(item, given) if item and item in good else [None]
        for item, given in zip(items, data.items, strict=True)
    ]
    rows = range(len(data))
    members = [[at for at in data.positions(row) for _ in frames[at]] for row in rows]
    data = replace(data.regroup(rows, members), items=[frame for each in frames for frame in each])
    data = replace(data, kind="sound" if are_sounds else "image")
    if len(data.items) == len(data):
        return data
    order, _ = slice_order(data)
    rank = np.full(len(data.items), len(order))
    rank[order] = np.arange(len(order))
    members = [sorted(data.positions(row), key=rank.__getitem__) for row in rows]
    return replace(data.regroup(rows, members), is_sets=True)


def read_as_stored(data: Dataset) -> Dataset:
    """With the frames that `Reading.as_stored` would have given."""
    differs = [bool(item and (item.header.by_axes or item.header.positions)) for item in data.items]
    if not any(differs):
        return data
    pairs = list(zip(data.items, differs, strict=True))
    unread = replace(
        data, items=[replace(item, header=Header(0, 0)) if anew else item for item, anew in pairs]
    )
    files = unread.keep_items([not (anew and item.frame) for item, anew in pairs])
    return read_headers(files, Reading(as_stored=True))


def skip_undecodable(data: Dataset, reading: Reading) -> Dataset:
    """Where bad files may be skipped, with None for those that fail only when they are decoded."""
    if not reading.skip_bad:
        return data
    bad, failed, kinds = [], set(), []
    for _, group in groupby(filter(None, data.items), key=lambda item: id(item.source)):
        first, *_ = frames = list(group)
        try:
            if data.kind == "sound":
                read_sound(first.source)
            else:
                kinds.append((frames, _check_frames(frames, reading)))
        except BadItemError as error:
            bad.append(BadItem(first, str(error)))
            failed.update(frames)
    usual = usual_stains(kind for _, found in kinds for kind in found)
    stains = usual if reading.stains is None and not reading.as_stored else reading.stains
    for frames, found in kinds:
        if odd := [count for count, has_stains in found if not has_channels(count, has_stains, stains)]:
            bad.append(BadItem(frames[0], describe_channels(odd[0], stains)))
            failed.update(frames)
    items = [None if item in failed else item for item in data.items]
    report_bad_items(bad, reading.notify, skip=True, any_good=any(items))
    return replace(data, items=items)


def slice_order(data: Dataset) -> tuple[Ints, Ints]:
    """The positions of the items with neighbours side by side, and the number of each one's sequence.

    A sequence is a stack of frames, a DICOM series, or a set's files in one folder. It stands where its
    first item stood. DICOM slices follow their positions, and then their numbers. Skipped files are left out.
    """
    sequences: dict[Hashable, list[tuple[float, int, str, int]]] = {}
    for row, size in enumerate(data.sizes):
        name = data.names[row] if data.names else None
        for at in data.positions(row):
            if (item := data.items[at]) is None:
                continue
            path = item.source if isinstance(item.source, Path) else None
            owner = name or (row if size > 1 else None)
            key: Hashable = at
            if item.header.frames > 1:
                key = (row, id(item.source))
            elif owner is not None or item.header.series:
                visit = data.visits[at] if data.visits else None
                key = (owner, visit, item.header.series or (path and path.parent))
            # A list in Python keeps the order that it was given in.
            by_name = natural_key(path) if path and key != at and (name or size == 1) else ""
            position = item.header.positions[item.frame] if item.header.positions else 0
            sequences.setdefault(key, []).append((position, item.header.instance, by_name, at))
    order = [at for members in sequences.values() for *_, at in sorted(members)]
    sizes = [len(members) for members in sequences.values()]
    return np.array(order, np.int64), np.repeat(np.arange(len(sizes)), sizes)


def _check_frames(frames: Sequence[MediaItem], reading: Reading) -> list[tuple[int, bool]]:
    """Return each frame's channels, and whether they are stains.

    A header's size will not do for the crop box, since decoding may turn the image.
    """
    (width, height), found = reading.least_size, []
    for frame in read_frames(frames, None if width else SMALLEST_SIDE):
        down, across, channels = frame.pixels.shape
        if down < height or across < width:
            raise BadItemError(f"its {across} x {down} pixels do not hold the crop box")
        found.append((channels, frame.has_stains))
    return found


def _frames(item: MediaItem, given: MediaItem) -> list[MediaItem | None]:
    """Return an item for each frame of a file. One that came with its header is one frame already."""
    if item is given or item.header.frames == 1:
        return [item]
    return [replace(item, frame=frame) for frame in range(item.header.frames)]
