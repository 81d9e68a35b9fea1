"""Turning listed items into arrays, in order and on threads, with only a few in memory at a time."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from gemel.data.media import Item, Listing
from gemel.data.media.bad import Bad, BadItemError, settle
from gemel.data.media.decoding import read_frames, read_sound
from gemel.errors import GemelError
from gemel.media.pixels import square
from gemel.media.shapes import ImageShape, Shape, SoundShape
from gemel.media.spectrograms import spectrogram

# A job ends after this many items, but not inside a file before the larger number: opening a stack is slow.
JOB_ITEMS, MOST_JOB_ITEMS = 32, 1024
JOBS_A_THREAD = 2


@dataclass(frozen=True, slots=True)
class Converted:
    item: Item
    array: NDArray[np.uint8]
    """`(side, side, channels)` for an image, `(frames, mels)` for a sound."""


def arrays(listing: Listing, shape: Shape, threads: int = 1) -> Iterator[Converted]:
    """Every item that can be decoded. The others are refused together at the end, or skipped and listed."""
    wanted = "sound" if isinstance(shape, SoundShape) else "image"
    if listing.kind != wanted:
        raise GemelError(
            f"The model is for {wanted}s, but the data holds {listing.kind}s; use another model."
        )
    bad: dict[int, Bad] = {}
    any_good = False
    for result in _results(listing.items, shape, threads):
        if isinstance(result, Bad):
            bad.setdefault(id(result.item.source), result)
        else:
            any_good = True
            yield result
    settle(list(bad.values()), listing.reading.notify, skip=listing.reading.skip_bad, any_good=any_good)


def decodable(listing: Listing) -> Listing:
    """Where bad files may be skipped, without those that fail only when they are decoded."""
    if not listing.reading.skip_bad:
        return listing
    cheap = ImageShape(4, 1) if listing.kind == "image" else SoundShape(listing[0].header.rate, 4, 4)
    good = dict.fromkeys(each.item for each in arrays(listing, cheap))
    bad = [Bad(item, "it cannot be decoded") for item in listing if item not in good]
    return replace(listing, items=list(good), skipped=[*listing.skipped, *bad])


def _results(items: Sequence[Item], shape: Shape, threads: int) -> Iterator[Converted | Bad]:
    if threads == 1:
        for job in _jobs(items):
            yield from _convert(job, shape)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[list[Converted | Bad]]] = deque()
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


def _convert(job: Sequence[Item], shape: Shape) -> list[Converted | Bad]:
    results: list[Converted | Bad] = []
    for _, group in groupby(job, key=lambda item: id(item.source)):
        items = list(group)
        try:
            results += map(Converted, items, _of_one_source(items, shape))
        except BadItemError as error:
            results.append(Bad(items[0], str(error)))
    return results


def _of_one_source(items: Sequence[Item], shape: Shape) -> list[NDArray[np.uint8]]:
    source = items[0].source
    if isinstance(shape, SoundShape):
        return [spectrogram(read_sound(source), shape.rate, shape.mels)] * len(items)
    least = None if shape.crop or shape.resize else shape.side  # a published model expects every pixel read
    frames = read_frames(source, [item.frame for item in items], least)
    return [square(frame, shape.side, shape.channels, shape.crop, shape.resize) for frame in frames]
