"""What has been computed from an image or sound, kept while its item lives, so that a run decodes it once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

from numpy.typing import NDArray

from gemel.data.media import MediaItem

MOST_BYTES = 1 << 28


class Memo:
    """Arrays by item, and by the shape, encoder or filters that made them. When full, it starts anew."""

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
        found: dict[MediaItem, Any] = {item: self._arrays.get(item, {}).get(maker) for item in items}
        if new := [item for item, array in found.items() if array is None]:
            for item, array in zip(new, list(make(new)), strict=True):
                found[item] = array
                self._keep(item, maker, array)
        return [found[item] for item in items]

    def _keep(self, item: MediaItem, maker: Hashable, array: NDArray[Any]) -> None:
        with self._lock:
            if self._bytes > MOST_BYTES:
                self._bytes = sum(each.nbytes for made in self._arrays.values() for each in made.values())
                if self._bytes > 0.9 * MOST_BYTES:  # or it would soon be counted again
                    self._arrays.clear()
                    self._bytes = 0
            self._arrays.setdefault(item, {})[maker] = array
            self._bytes += array.nbytes


MEMO = Memo()
