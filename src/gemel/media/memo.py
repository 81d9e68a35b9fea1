"""What has been computed from an image or sound, kept while its item lives, so that a run decodes it once."""

import zlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gemel.data.media import MediaItem, Sound
from gemel.data.media.decoding import read_frames
from gemel.data.streams import file_version

MOST_BYTES = 1 << 28


class Memo:
    """Arrays by item, its version, and maker: a shape, encoder or filters. When full, it empties."""

    def __init__(self) -> None:
        self._arrays: WeakKeyDictionary[MediaItem, dict[Hashable, NDArray[Any]]] = WeakKeyDictionary()
        self._bytes, self._lock = 0, Lock()  # the bytes include those of items that have since gone

    def compute(
        self,
        items: Sequence[MediaItem],
        maker: Hashable,
        make: Callable[[Sequence[MediaItem]], Iterable[NDArray[Any]]],
    ) -> list[NDArray[Any]]:
        """Return an array for each item. `make` is asked for those that are not kept, each of them once."""
        keys = {item: (maker, _version(item)) for item in items}
        found: dict[MediaItem, Any] = {item: self._arrays.get(item, {}).get(keys[item]) for item in keys}
        if new := [item for item, array in found.items() if array is None]:
            for item, array in zip(new, list(make(new)), strict=True):
                found[item] = array.copy()  # a view would keep a whole image, or a mapped file open
                self._keep(item, keys[item], found[item])
        return [found[item] for item in items]

    def _keep(self, item: MediaItem, key: Hashable, array: NDArray[Any]) -> None:
        with self._lock:
            if self._bytes > MOST_BYTES:
                self._bytes = sum(each.nbytes for made in self._arrays.values() for each in made.values())
                if self._bytes > 0.9 * MOST_BYTES:  # or it would soon be counted again
                    self._arrays.clear()
                    self._bytes = 0
            self._arrays.setdefault(item, {})[key] = array
            self._bytes += array.nbytes


def _version(item: MediaItem) -> Hashable:
    """An array is the user's, who may change it in place."""
    if isinstance(source := item.source, Path):
        return file_version(source)
    values = source.samples if isinstance(source, Sound) else next(read_frames([item])).pixels
    return zlib.crc32(values.ravel("K").view(np.uint8).data)


MEMO = Memo()
