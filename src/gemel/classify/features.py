"""What the head sees of a text: the encoder's vector and TF-IDF n-grams, each a block of unit rows."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gemel.store.folder import Bundle
from gemel.table.encoder import Floats, TableEncoder
from gemel.text.boilerplate import Boilerplate
from gemel.text.ngrams import Ngrams
from gemel.vectors.similarity import normalised

Blocks = Mapping[str, Any]  # by name, a (texts, columns) matrix: dense for VECTORS, else sparse

VECTORS, WORDS, CHARACTERS = "vectors", "words", "characters"
# The words with the boilerplate still in, in case that is where the label shows.
UNSTRIPPED = "unstripped"
# From so many texts on, an n-gram that only one of them has is noise.
ENOUGH_TO_PRUNE = 500
BOILERPLATE_SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Features:
    boilerplate: Boilerplate
    ngrams: Mapping[str, Ngrams]
    encoder: TableEncoder | None = None
    centre: Floats | None = None

    @staticmethod
    def learn(texts: Sequence[str], *, ngrams: bool, boilerplate: bool) -> tuple[Features, Blocks]:
        """Features without an encoder yet, and the blocks of `texts`."""
        stride = -(-len(texts) // BOILERPLATE_SAMPLE)
        cleaner = Boilerplate.learn(texts[::stride]) if boilerplate else Boilerplate()
        clean = [cleaner.strip(text) for text in texts]
        sources = {WORDS: (WORDS, clean), CHARACTERS: (CHARACTERS, clean)} if ngrams else {}
        if ngrams and cleaner:
            sources[UNSTRIPPED] = (WORDS, list(texts))
        least = 2 if len(texts) >= ENOUGH_TO_PRUNE else 1
        learned = {name: Ngrams.learn(kind, source, least) for name, (kind, source) in sources.items()}
        features = Features(cleaner, {name: each for name, (each, _) in learned.items()})
        return features, {name: block for name, (_, block) in learned.items()}

    def with_encoder(self, encoder: TableEncoder, texts: Sequence[str]) -> tuple[Features, Floats]:
        """These features and the vectors of `encoder`, centred on `texts`; and that block of `texts`."""
        vectors = encoder.encode([self.boilerplate.strip(text) for text in texts], damped=True)
        centre = vectors.sum(axis=0) / np.float32(max(np.count_nonzero(vectors.any(axis=1)), 1))
        return replace(self, encoder=encoder, centre=centre), _centred(vectors, centre)

    def only(self, names: Collection[str]) -> Features:
        kept = replace(self, ngrams={name: each for name, each in self.ngrams.items() if name in names})
        return kept if VECTORS in names else replace(kept, encoder=None, centre=None)

    def transform(self, texts: Sequence[str]) -> Blocks:
        clean = [self.boilerplate.strip(text) for text in texts]
        blocks = {
            name: each.transform(texts if name == UNSTRIPPED else clean) for name, each in self.ngrams.items()
        }
        if self.encoder is not None and self.centre is not None:
            blocks[VECTORS] = _centred(self.encoder.encode(clean, damped=True), self.centre)
        return blocks

    def to_bundle(self) -> Bundle:
        """Everything but the encoder, which is saved with its model."""
        parts = {
            name: Bundle(each.kind, arrays={"buckets": each.buckets, "weights": each.weights})
            for name, each in self.ngrams.items()
        }
        arrays = {} if self.centre is None else {"centre": self.centre}
        return Bundle("features", {"boilerplate": self.boilerplate.model_dump_json()}, arrays, parts)

    @staticmethod
    def from_bundle(bundle: Bundle, encoder: TableEncoder) -> Features:
        ngrams = {name: Ngrams(part.kind, **part.arrays) for name, part in bundle.parts.items()}
        boilerplate = Boilerplate.model_validate_json(bundle.documents["boilerplate"])
        return Features(boilerplate, ngrams, encoder if bundle.arrays else None, bundle.arrays.get("centre"))


def take(blocks: Blocks, rows: Any) -> Blocks:
    return {name: block[rows] for name, block in blocks.items()}


def _centred(vectors: Floats, centre: Floats) -> Floats:
    centred: Floats = normalised(vectors - centre) * vectors.any(axis=1, keepdims=True)
    return centred
