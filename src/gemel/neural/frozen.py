"""Published encoders as `published` and `teacher` run them: quickly, and once for each item."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, cast

import numpy as np
import torch
from torch import Tensor, nn

from gemel.data.media import MediaItem
from gemel.media import Bytes
from gemel.neural.device import on_threads
from gemel.neural.quantisation import has_fast_int8, quantise
from gemel.neural.text.encoder import TextEncoder
from gemel.neural.text.network import TextNetwork
from gemel.neural.vision.encoder import VisionEncoder
from gemel.progress import Listener, Progress
from gemel.storage.bundle import Bundle
from gemel.storage.vector_cache import VectorCache
from gemel.text.tokeniser import Tokens, batches
from gemel.vectors.encoder import Encoder, Floats, Ints

# Of a longer text, the beginning and the end are read, half as many tokens each.
MOST_TOKENS = 252
# What one thread encodes at a time. It is cached at once, so a run that is stopped loses little.
CHUNK_CHARACTERS, CHUNK_TEXTS = 20_000, 512
CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Job:
    """What an encoder is run for. It is neither saved nor pickled, so a loaded one only reads the cache."""

    writes_cache: bool = False
    threads: int | None = None
    listener: Listener | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, ()

    def report(self, done: int, fraction: float, started: float) -> None:
        if self.listener:
            seconds_left = (time.monotonic() - started) * (1 / fraction - 1)
            self.listener(Progress("Encoding", done, fraction, seconds_left))


def freeze(encoder: Encoder, job: Job) -> Encoder:
    """Return a published encoder as it is run for `job`. A static table is faster than the cache."""
    if isinstance(encoder, TextEncoder):
        return FrozenTextEncoder(encoder.shape, encoder.network, encoder.tokeniser, None, job)
    if isinstance(encoder, VisionEncoder):
        return FrozenVisionEncoder(encoder.shape, encoder.inputs, encoder.views, encoder.network, job)
    return encoder


def thaw(encoder: Encoder) -> Encoder:
    """Undo `freeze` before training: int8 would blur what is learned, and the cache fill with its vectors."""
    if isinstance(encoder, FrozenTextEncoder):
        return TextEncoder(encoder.shape, encoder.network, encoder.tokeniser, None)
    if isinstance(encoder, FrozenVisionEncoder):
        return VisionEncoder(encoder.shape, encoder.inputs, encoder.views, encoder.network)
    return encoder


@dataclass(frozen=True, eq=False)
class FrozenTextEncoder(TextEncoder):
    """It reads at most `MOST_TOKENS` of a text, and in int8 where that is faster."""

    job: Job
    batch_tokens: ClassVar[int] = 512  # whose activations stay in one core's cache

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves out the int8 network, which may not suit the CPU that opens it."""
        return FrozenTextEncoder, (self.shape, self.network, self.tokeniser, None, self.job)

    def encode(self, items: Sequence[str], *, sublinear_tf: bool = False) -> Floats:
        found = self._cache.read(items)
        for new in self._encode_new([text for text in dict.fromkeys(items) if text not in found]):
            found |= new
            if self.job.writes_cache:
                self._cache.write(new)
        return np.array([found[text] for text in items], np.float32).reshape(-1, self.width)

    def to_bundle(self) -> Bundle:
        return Bundle("frozen", parts={"encoder": super().to_bundle()})

    @cached_property
    def _cache(self) -> VectorCache:
        pooling = self.shape.settings.output, asdict(self.transformer.pooling)
        reading = self.tokeniser.to_str(), self.longest, MOST_TOKENS
        return _open_cache(self.network, pooling, reading, has_fast_int8())

    @cached_property
    def _runner(self) -> TextNetwork:
        return cast(TextNetwork, quantise(self.network)) if has_fast_int8() else self.network

    def _encode_new(self, texts: Sequence[str]) -> Iterator[dict[str, Floats]]:
        """Yield the vectors chunk by chunk. Threads are faster with a chunk each than on one together."""
        if not texts:
            return
        self._runner.eval()  # it is made here, or each thread would make its own
        chunks = list(batches(sorted(texts, key=len), CHUNK_CHARACTERS, CHUNK_TEXTS))
        if len(chunks) > 1 and self.job.listener:
            self.job.listener(Progress(f"Encoding {len(texts):,} texts that are not in the cache."))
        work, started = np.cumsum([sum(map(estimate_tokens, chunk)) for chunk in chunks]), time.monotonic()
        pool = ThreadPoolExecutor(self.job.threads or torch.get_num_threads())
        with on_threads(1):
            try:
                for done, vectors in enumerate(pool.map(self._encode_batch, chunks)):
                    yield dict(zip(chunks[done], vectors, strict=True))
                    self.job.report(done, float(work[done] / work[-1]), started)
            finally:
                pool.shutdown(cancel_futures=True)

    def _known_tokens(self, tokens: Tokens) -> tuple[Tokens, Ints]:
        places, sizes = np.arange(len(tokens.ids)), np.diff(tokens.offsets)
        before = places - tokens.offsets[:-1].repeat(sizes)
        places = places[np.minimum(before, sizes.repeat(sizes) - 1 - before) < MOST_TOKENS // 2]
        return Tokens(tokens.ids[places], np.searchsorted(places, tokens.offsets)), places


@dataclass(frozen=True, eq=False)
class FrozenVisionEncoder(VisionEncoder):
    """An image is cached by its pixels as the network reads them."""

    job: Job

    def quantised(self) -> FrozenVisionEncoder:
        """Return a copy in int8 where that is faster. It serves as a teacher, and cannot be saved."""
        return replace(self, network=cast(Any, quantise(self.network))) if has_fast_int8() else self

    def encode_pieces(self, arrays: Bytes) -> Floats:
        pixels = [each.tobytes() for each in arrays]
        found = self._cache.read(pixels)
        if missing := [at for at, each in enumerate(pixels) if each not in found]:
            vectors = super().encode_pieces(arrays[missing])
            found |= (new := {pixels[at]: each for at, each in zip(missing, vectors, strict=True)})
            if self.job.writes_cache:
                self._cache.write(new)
        return np.array([found[each] for each in pixels])

    def map_cells(self, items: Sequence[MediaItem], grid: tuple[int, int], pixels: int) -> Iterator[Floats]:
        started = time.monotonic()
        for done, cells in enumerate(super().map_cells(items, grid, pixels), 1):
            self.job.report(done, done / len(items), started)
            yield cells

    def map_square(self, square: Bytes) -> list[Tensor]:
        """The vector comes with the maps. Unless the image is long, it is the one that `encode` will want."""
        maps = super().map_square(square)
        if self.job.writes_cache:
            self._cache.write({square.tobytes(): self.network.vectors(maps)[0].numpy()})
        return maps

    def to_bundle(self) -> Bundle:
        return Bundle("frozen", parts={"encoder": super().to_bundle()})

    @cached_property
    def _cache(self) -> VectorCache:
        return _open_cache(self.network, self.shape.encoder, self.inputs.size)

    def _batches(self, items: Sequence[Any]) -> Iterator[tuple[list[int], Bytes]]:
        started = time.monotonic()
        for owners, arrays in super()._batches(items):
            yield owners, arrays
            self.job.report(done := int(owners[-1]) + 1, done / len(items), started)


def estimate_tokens(text: str) -> float:
    """Return about how many tokens a `FrozenTextEncoder` reads of it."""
    return min(1 + len(text) / CHARACTERS_A_TOKEN, MOST_TOKENS)


def _open_cache(network: nn.Module, *settings: object) -> VectorCache:
    """Return the cache of these very weights: those under a name on the hub may change."""
    digest = hashlib.sha256(json.dumps(settings).encode())
    for weights in network.state_dict().values():
        digest.update(weights.contiguous().numpy())
    return VectorCache(digest.digest())
