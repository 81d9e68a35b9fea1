"""From the user's images or sounds to a corpus, the encoder that training starts from, and its engine."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from gemel import media
from gemel.data import Reading
from gemel.data.media import Box, Listing, list_media
from gemel.distributed import Ranks
from gemel.errors import GemelError
from gemel.history import History
from gemel.media.pieces import pieces
from gemel.model import Model
from gemel.neural.device import as_device, on_threads, seeded
from gemel.neural.parallel import divided
from gemel.neural.stage import NeuralStage
from gemel.neural.vision.encoder import VisionEncoder
from gemel.neural.vision.learner import VisionLearner
from gemel.progress import SECONDS_BETWEEN_LINES, Listener, Progress
from gemel.recipes import Recipe, stages
from gemel.recipes.media import Media, Views
from gemel.storage.cache import cached, key_of
from gemel.training import diagnostics
from gemel.training.loop import Stage
from gemel.training.starting import Prepared
from gemel.vectors.encoder import Encoder, Floats

USUAL_BUDGET = 180.0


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
        self, recipe: Recipe, earlier: Model | None, history: History, listener: Listener
    ) -> Iterator[Prepared]:
        first, old = recipe.stages[0], cast(VisionEncoder | None, earlier and earlier.encoder)
        if first.published and not old:
            old = VisionEncoder.downloaded(first, history.seed)
        started, listing = time.perf_counter(), list_media(self.data, self.reading)
        if listing.kind != recipe.kind:
            raise GemelError(
                f"The recipe {recipe.name} is for {recipe.kind}s, not {listing.kind}s; choose another."
            )
        shape = _shape(listing, cast(Media, recipe.media), old)
        fill = partial(
            media.decode, listing, shape, threads=history.threads, progress=_Decoding(len(listing), listener)
        )
        with cached(_key(listing, shape), fill) as entry:
            corpus = media.MediaCorpus.opened(listing, shape, entry.folder, entry.facts)
            if corpus.pieces < 2 and history.steps != 0:
                raise GemelError(f"One {self.kind} is too little to train on; give more of them.")
            history = history.model_copy(
                update={
                    "documents": len(corpus),
                    "fingerprint": corpus.fingerprint,
                    "budget": (history.budget or USUAL_BUDGET) if history.steps is None else None,
                    "preparation_seconds": time.perf_counter() - started,
                    "notes": tuple(diagnostics.media_warnings(corpus, self.kind)),
                }
            )
            start = (first, shape, first.views or Views(), history.seed)
            model = Model(old.reshaped(*start) if old else VisionEncoder.new(*start), {}, recipe, history)
            yield Prepared(
                model, f"{len(corpus):,} {shape}", entry.reused, partial(_Engine, corpus, history.threads)
            )


def _key(listing: Listing, shape: media.Shape) -> str | None:
    files = [item.source for item in listing if isinstance(item.source, Path)]
    return key_of(files, (shape, listing.reading.skip_bad)) if len(files) == len(listing) else None


def _shape(listing: Listing, wanted: Media, old: VisionEncoder | None) -> media.Shape:
    """What the recipe leaves open follows the data, as far as the `old` encoder can."""
    had, crop = old and old.inputs, Box.of(wanted.crop) if wanted.crop else None
    if isinstance(had, media.SoundShape):
        return had
    if old and isinstance(had, media.ImageShape):
        if wanted.channels not in (0, had.channels):
            raise GemelError(f"The model to start from has {had.channels} channel(s); keep its channels.")
        seen = cast(media.ImageShape, media.choose_shape(listing, channels=had.channels, crop=crop)).side
        side = wanted.side or (had.side if old.shape.published else max(seen, had.side))
        return media.ImageShape(side, had.channels, crop)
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


@dataclass(frozen=True)
class _Engine:
    corpus: media.MediaCorpus
    threads: int
    device: str
    ranks: Ranks

    @contextmanager
    def stage(
        self, model: Model, settings: stages.Stage, seed: int, own: Mapping[str, Any]
    ) -> Iterator[Stage]:
        with ThreadPoolExecutor(1) as pool, on_threads(self.threads):
            old = cast(VisionEncoder, model.encoder)
            start = old.reshaped(settings, old.inputs, settings.views or Views(), seed)
            share, parts = divided(settings, self.ranks)
            with seeded(seed):
                learner = VisionLearner(start, self.corpus, share, own)
            yield NeuralStage(
                learner, settings.settings, seed, pool, as_device(self.device), self.ranks, parts
            )

    def some_vectors(self, encoder: Encoder) -> Floats:
        numbers = np.linspace(0, len(self.corpus) - 1, diagnostics.FEWEST_ITEMS + 4, dtype=int)
        some = np.stack([pieces(self.corpus[number], self.corpus.shape)[0] for number in numbers])
        distinct = {each.tobytes(): each for each in some}
        return cast(VisionEncoder, encoder).of_pieces(np.stack(list(distinct.values())))
