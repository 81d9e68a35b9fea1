"""Turning listed items into arrays, in order and on threads, with only a few in memory at a time."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gemel.data.media import Item, Listing
from gemel.data.media.bad import Bad, BadItemError, settle
from gemel.data.media.decoding import read_frames, read_sound
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.errors import GemelError
from gemel.media.pieces import Bytes
from gemel.media.pixels import square
from gemel.media.shapes import ImageShape, Shape, SoundShape
from gemel.media.spectrograms import spectrogram

# A job ends after this many items, but not inside a file before the larger number: opening a stack is slow.
JOB_ITEMS, MOST_JOB_ITEMS = 32, 1024
JOBS_A_THREAD = 2


def decode_items(
    items: Sequence[Item], shape: Shape, reading: Reading = DEFAULT_READING, threads: int = 1
) -> Iterator[tuple[int, Bytes]]:
    """Yield each item's position and array: `(side, side, channels)`, or a sound's `(frames, mels)`.

    Items that cannot be decoded are refused together at the end, or skipped and listed.
    """
    wanted, found = (
        "sound" if isinstance(shape, SoundShape) else "image",
        "sound" if items[0].header.rate else "image",
    )
    if found != wanted:
        raise GemelError(f"The model is for {wanted}s, but the data holds {found}s; use another model.")
    bad: dict[int, Bad] = {}
    any_good = False
    for at, result in enumerate(_results(items, shape, threads)):
        if isinstance(result, Bad):
            bad.setdefault(id(result.item.source), result)
        else:
            any_good = True
            yield at, result
    settle(list(bad.values()), reading.notify, skip=reading.skip_bad, any_good=any_good)


def decodable(listing: Listing) -> Listing:
    """Where bad files may be skipped, without those that fail only when they are decoded."""
    if not listing.reading.skip_bad:
        return listing
    cheap = ImageShape(4, 1) if listing.kind == "image" else SoundShape(listing[0].header.rate, 4, 4)
    good = dict.fromkeys(listing[at] for at, _ in decode_items(listing, cheap, listing.reading))
    bad = [Bad(item, "it cannot be decoded") for item in listing if item not in good]
    return replace(listing, items=list(good), skipped=[*listing.skipped, *bad])


def _results(items: Sequence[Item], shape: Shape, threads: int) -> Iterator[Bytes | Bad]:
    if threads == 1:
        for job in _jobs(items):
            yield from _convert(job, shape)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[list[Bytes | Bad]]] = deque()
        for job in _jobs(items):
            running.append(pool.submit(_convert, job, shape))
            if len(running) > JOBS_A_THREAD * threads:
                yield from running.popleft().result()
        for future in running:
            yield from future.result()


def _jobs(items: Sequence[Item]) -> Iterator[list[Item]]:
    job: list[Item] = []
    for item in items:
        if len(job) >= (MOST_JOB_ITEMS if item.frame else JOB_ITEMS):
            yield job
            job = []
        job.append(item)
    yield job


def _convert(job: Sequence[Item], shape: Shape) -> list[Bytes | Bad]:
    results: list[Bytes | Bad] = []
    for _, group in groupby(job, key=lambda item: id(item.source)):
        items = list(group)
        try:
            results += _of_one_source(items, shape)
        except BadItemError as error:
            results += [Bad(items[0], str(error))] * len(items)
    return results


def _of_one_source(items: Sequence[Item], shape: Shape) -> list[NDArray[np.uint8]]:
    source = items[0].source
    if isinstance(shape, SoundShape):
        return [spectrogram(read_sound(source), shape.rate, shape.mels)] * len(items)
    least = None if shape.crop or shape.resize else shape.side  # a published model expects every pixel read
    frames = read_frames(source, [item.frame for item in items], least)
    return [square(frame, shape.side, shape.channels, shape.crop, shape.resize) for frame in frames]
