"""The fine-tuned predictor: an encoder, and the network that was trained with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy.special import softmax

from gemel.classify.blocks import row_batches
from gemel.classify.features import Features
from gemel.classify.predictor import Chances, Explanation
from gemel.classify.tuned.plan import Tuning
from gemel.classify.tuned.reasons import explained
from gemel.model import Model
from gemel.neural.tuning.network import SetNetwork
from gemel.read import Sets
from gemel.store.folder import Bundle
from gemel.vectors.encoder import Encoder, Floats

BATCH_CHARACTERS, BATCH_ITEMS = 2_000_000, 4096


@dataclass(frozen=True, eq=False)
class TunedPredictor:
    """The classifier's model stays as pretraining left it, so a refit from it has seen no labels."""

    cleaning: Features
    encoder: Encoder
    network: SetNetwork
    tuning: Tuning

    def probabilities(self, rows: Sets) -> Sequence[Chances]:
        scores = [np.empty((0, sum(self.network.classes)), np.float32)]
        for batch in row_batches(rows, BATCH_CHARACTERS, BATCH_ITEMS):
            vectors = self._encode(self.cleaning.cleaned(batch).items)
            scores.append(self.network.scores(vectors, np.asarray(batch.bounds)))
        return [
            softmax(each.astype(np.float64), axis=1) for each in self.network.by_column(np.vstack(scores))
        ]

    def explain(self, rows: Sets, column: int, most: int) -> list[Explanation]:
        each = (rows.take([row]) for row in range(len(rows)))
        return [
            explained(self.network, self._encode, row.items, self.cleaning.cleaned(row).items, column, most)
            for row in each
        ]

    def to_bundle(self) -> Bundle:
        parts = {"cleaning": self.cleaning.to_bundle(), "network": self.network.to_bundle()}
        if self.tuning.settings.encoder_pace:
            parts["model"] = Model(self.encoder, {}).to_bundle()
        return Bundle("tuned", {"tuning": TypeAdapter(Tuning).dump_json(self.tuning).decode()}, parts=parts)

    @staticmethod
    def from_bundle(bundle: Bundle, model: Model) -> TunedPredictor:
        encoder = (Model.from_bundle(bundle.parts["model"]) if "model" in bundle.parts else model).encoder
        return TunedPredictor(
            Features.from_bundle(bundle.parts["cleaning"], encoder),
            encoder,
            SetNetwork.from_bundle(bundle.parts["network"]),
            TypeAdapter(Tuning).validate_json(bundle.documents["tuning"]),
        )

    def _encode(self, items: Sequence[Any]) -> Floats:
        return self.encoder.encode(items, damped=True)
