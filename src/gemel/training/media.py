"""From the user's images or sounds to a corpus, the encoder that training starts from, and its engine."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

from gemel import media
from gemel.data import Reading
from gemel.data.media import Box, Listing, list_media
from gemel.errors import GemelError
from gemel.model import Model
from gemel.progress import SECONDS_BETWEEN_LINES, Listener, Progress, clock_time
from gemel.recipes import Recipe
from gemel.recipes.media import Media
from gemel.storage.cache import cache_key, cached_folder
from gemel.training.config import RunConfig


@dataclass(frozen=True)
class MediaData:
    data: Any
    kind: str
    reading: Reading

    @property
    def usual_recipe(self) -> str:
        return "images" if self.kind == "image" else "audio"

    @contextmanager
    def prepared(
        self, recipe: Recipe, earlier: Model | None, config: RunConfig
    ) -> Iterator[media.MediaCorpus]:
        old, listener = earlier and earlier.encoder, config.listener
        started, listing = time.perf_counter(), list_media(self.data, self.reading)
        if listing.kind != recipe.kind:
            raise GemelError(
                f"The recipe {recipe.name} is for {recipe.kind}s, not {listing.kind}s; choose another."
            )
        shape = _shape(listing, cast(Media, recipe.media), old)
        fill = partial(
            media.decode, listing, shape, threads=config.threads, progress=_Decoding(len(listing), listener)
        )
        with cached_folder(_key(listing, shape), fill) as entry:
            corpus = media.MediaCorpus.opened(listing, shape, entry.folder, entry.facts)
            if corpus.pieces < 2 and config.steps != 0:
                raise GemelError(f"One {self.kind} is too little to train on; give more of them.")
            how = "from the cache" if entry.reused else f"in {clock_time(time.perf_counter() - started)}"
            listener(Progress(f"Prepared {len(corpus):,} {shape}, {how}."))
            yield corpus


def _key(listing: Listing, shape: media.Shape) -> str | None:
    files = [item.source for item in listing if isinstance(item.source, Path)]
    return cache_key(files, (shape, listing.reading.skip_bad)) if len(files) == len(listing) else None


def _shape(listing: Listing, wanted: Media, old: Any) -> media.Shape:
    """What the recipe leaves open follows the data, as far as the `old` encoder can."""
    had, crop = old and old.inputs, Box.of(wanted.crop) if wanted.crop else None
    if isinstance(had, media.SoundShape):
        return had
    if old and isinstance(had, media.ImageShape):
        if wanted.channels not in (0, had.channels):
            raise GemelError(f"The model to start from has {had.channels} channel(s); keep its channels.")
        seen = cast(media.ImageShape, media.choose_shape(listing, channels=had.channels, crop=crop)).side
        side = wanted.side or (had.side if old.shape.published else max(seen, had.side))
        return media.ImageShape(side, had.channels, crop, had.resize)
    return media.choose_shape(
        listing,
        side=wanted.side,
        channels=wanted.channels,
        crop=crop,
        rate=wanted.hertz,
        mels=wanted.mels,
        frames=wanted.frames,
    )


class _Decoding:
    def __init__(self, total: int, listener: Listener) -> None:
        self._total, self._listener, self._last = total, listener, time.monotonic()

    def __call__(self, done: int) -> None:
        if time.monotonic() - self._last >= SECONDS_BETWEEN_LINES:
            self._listener(Progress(f"Decoded {done:,} of {self._total:,}."))
            self._last = time.monotonic()
