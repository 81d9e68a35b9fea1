"""Novelty detection: how likely a row is to be like the labelled ones, which is its *familiarity*.

It is the product of two tests, each of which is left out where the rows are too few to fit it. One looks at
the surface: a text's words, or the pixels of an image or a spectrogram. The other looks at the subject.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from gemel.classify.decision import Doubles
from gemel.classify.features.cache import FeatureCache
from gemel.classify.features.featurizer import Blocks
from gemel.classify.features.union import FeatureUnion
from gemel.classify.novelty.centres import ClassCentres
from gemel.classify.novelty.pixels import PixelStatistics
from gemel.classify.novelty.words import WordCoverage
from gemel.data import Dataset
from gemel.model import Model
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Ints

__all__ = ["Novelty"]

CERTAIN = 0.97  # counts as 1, so that most rows keep exactly the probabilities of their head


@dataclass(frozen=True, eq=False)
class Novelty:
    model: Model
    surface: WordCoverage | PixelStatistics | None
    subject: ClassCentres | None

    @staticmethod
    def fit(features: FeatureCache, labels: Ints, rows: Ints, union: FeatureUnion) -> Novelty:
        """Fit it to these `rows`, for a head whose `union` computes some blocks anyway."""
        if not len(rows):
            return Novelty(features.model, WordCoverage.fit_pile(features), None)
        classes = _choose_classes(labels[rows])
        surface = _surface_test(features.model).fit(features, rows, classes)
        return Novelty(features.model, surface, ClassCentres.fit(features, rows, classes, union.blocks))

    def familiarity(self, raw: Dataset, clean: Dataset, blocks: Blocks) -> Doubles:
        """Return a probability for each row. `blocks` are those that the head has computed for them."""
        familiarity = np.ones(len(raw))
        if self.surface:
            familiarity *= expit(self.surface.log_odds(clean, self.model))
        if self.subject:
            familiarity *= expit(self.subject.log_odds(raw, blocks))
        return np.minimum(familiarity / CERTAIN, 1)

    def to_bundle(self) -> Bundle:
        parts = {"surface": Bundle("surface", arrays=vars(self.surface))} if self.surface else {}
        if self.subject:
            arrays = {name: each for name, each in vars(self.subject).items() if name != "features"}
            parts["subject"] = Bundle("subject", {}, arrays, {"features": self.subject.features.to_bundle()})
        return Bundle("novelty", parts=parts)

    @staticmethod
    def from_bundle(bundle: Bundle, model: Model) -> Novelty:
        surface, subject = None, None
        if saved := bundle.parts.get("surface"):
            surface = _surface_test(model)(**saved.arrays)
        if saved := bundle.parts.get("subject"):
            subject = ClassCentres(
                FeatureUnion.from_bundle(saved.parts["features"], model.encoder), **saved.arrays
            )
        return Novelty(model, surface, subject)


def _surface_test(model: Model) -> type[WordCoverage | PixelStatistics]:
    return WordCoverage if model.kind == "text" else PixelStatistics


def _choose_classes(labels: Ints) -> Ints:
    """Return a class for each row: that of the finest label column, or its rarest tag."""
    if labels.dtype == bool:
        return np.where(labels.any(axis=1), (labels / labels.sum(axis=0).clip(1)).argmax(axis=1), -1)
    return labels[:, labels.max(axis=0).argmax()]
