"""The table of featurizers, and `FeatureUnion`: several of them side by side, after texts are cleaned."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial

from gemel.classify.features.attention import AttentionFeatures, UntrainedAttentionFeatures
from gemel.classify.features.detector import Detector
from gemel.classify.features.embeddings import EmbeddingFeatures, UntrainedEmbeddingFeatures
from gemel.classify.features.featurizer import Blocks, FeatureConfig, Featurizer
from gemel.classify.features.intensities import IntensityFeatures
from gemel.classify.features.metadata import CountFeatures, MetadataFeatures
from gemel.classify.features.patches import PatchFeatures
from gemel.classify.features.stylometry import StylometricFeatures
from gemel.classify.features.tfidf import TEXT_PART, TfidfFeatures
from gemel.classify.features.tiles import TileFeatures, UntrainedTileFeatures
from gemel.classify.hyperparameters import Prior
from gemel.data import Dataset
from gemel.model import Model
from gemel.storage.bundle import Bundle
from gemel.text.boilerplate import Boilerplate
from gemel.vectors.encoder import Encoder

FEATURIZERS: dict[str, type[Featurizer]] = {
    "metadata": MetadataFeatures,
    "counts": CountFeatures,
    "stylometry": StylometricFeatures,
    "intensities": IntensityFeatures,
    "embeddings": EmbeddingFeatures,
    "untrained": UntrainedEmbeddingFeatures,
    "patches": PatchFeatures,
    "attention": AttentionFeatures,
    "untrained attention": UntrainedAttentionFeatures,
    "tiles": TileFeatures,
    "untrained tiles": UntrainedTileFeatures,
    "tfidf": TfidfFeatures,
}

BOILERPLATE_SAMPLE = 2000
# The code in a shortened link is random, so in sets, which have hundreds, only its site stays.
SHORT_LINK = re.compile(r"(https?://[\w.-]{3,12}/)[A-Za-z0-9]{5,12}(?![\w/.?=-])")


@dataclass(frozen=True, eq=False)
class FeatureUnion:
    featurizers: tuple[Featurizer, ...]
    boilerplate: Boilerplate | None  # None for images and sounds

    @property
    def blocks(self) -> set[str]:
        """The names of those that it gives."""
        return set(self.default_weights)

    @property
    def default_weights(self) -> dict[str, float]:
        return {name: weight for each in self.featurizers for name, weight in each.default_weights.items()}

    def transform(self, data: Dataset, clean: Dataset | None = None) -> Blocks:
        """Return the blocks of all featurizers. `clean` is `data` after `clean_texts`, if that is at hand."""
        clean = clean_texts(data, self.boilerplate) if clean is None else clean
        return {
            name: block for each in self.featurizers for name, block in each.transform(data, clean).items()
        }

    def select(self, blocks: Collection[str]) -> FeatureUnion:
        """Return a union that does no work for other blocks."""
        return replace(
            self, featurizers=tuple(filter(None, (each.select(blocks) for each in self.featurizers)))
        )

    def priors(self, config: FeatureConfig) -> dict[str, Prior]:
        """Return what is believed of each block's weight before any label is seen."""
        return {name: prior for each in self.featurizers for name, prior in each.priors(config).items()}

    def revise_priors(self, priors: Mapping[str, Prior], weights: Mapping[str, float]) -> dict[str, Prior]:
        """Return other priors if these `weights` show that a part of the row decides, and else none.

        The vectors must then earn their place. The evidence can hardly tell a useless one from noise, so
        it would keep much of its default weight, and the head would learn the hard rows by heart with it.
        """
        if sum(weights[each.block] for each in self.featurizers if isinstance(each, Detector)) <= 1 / 2:
            return {}
        vectors = (each.default_weights for each in self.featurizers if isinstance(each, EmbeddingFeatures))
        found = {name: prior._replace(weight=weights[name]) for name, prior in priors.items()}
        return found | {name: Prior(0) for names in vectors for name in names}

    def to_bundle(self) -> Bundle:
        """Return all but the encoders, which are saved with their model. Parts of one name are merged."""
        parts: dict[str, Bundle] = {}
        if self.boilerplate is not None:
            parts[TEXT_PART] = Bundle(TEXT_PART, {"boilerplate": self.boilerplate.model_dump_json()})
        for name, new in (part for each in self.featurizers for part in each.to_bundles().items()):
            old = parts.get(name, new)
            parts[name] = replace(old, arrays={**old.arrays, **new.arrays}, parts={**old.parts, **new.parts})
        return Bundle("features", parts=parts)

    @staticmethod
    def from_bundle(bundle: Bundle, encoder: Encoder) -> FeatureUnion:
        found = (each.from_bundles(bundle.parts, encoder) for each in FEATURIZERS.values())
        text = bundle.parts.get(TEXT_PART)
        boilerplate = Boilerplate.model_validate_json(text.documents["boilerplate"]) if text else None
        return FeatureUnion(tuple(filter(None, found)), boilerplate)


def find_boilerplate(data: Dataset, model: Model) -> Boilerplate | None:
    """Return what to strip from texts. Sets keep their recurring phrases, which may be what tells them."""
    if data.kind != "text":
        return None
    if model.recipe and not model.recipe.preparation.boilerplate:
        return Boilerplate()
    found = Boilerplate.fit(data.items[:: -(-len(data.items) // BOILERPLATE_SAMPLE)])
    return Boilerplate(rules=found.rules) if data.is_sets else found


def clean_texts(data: Dataset, boilerplate: Boilerplate | None) -> Dataset:
    """Return `data` as the encoders see it."""
    if boilerplate is None:
        return data
    texts = map(boilerplate.strip, data.items)
    return replace(data, items=list(map(partial(SHORT_LINK.sub, r"\1"), texts) if data.is_sets else texts))
