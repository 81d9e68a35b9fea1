"""The fine-tuned predictor: an encoder, and the network that was trained with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy.special import softmax

from gemel.classify.blocks import META, row_batches
from gemel.classify.features import Features
from gemel.classify.predictor import Chances, Explanation
from gemel.classify.schedule import Schedule
from gemel.classify.tuned.plan import Tuning
from gemel.classify.tuned.reasons import Answer, explained
from gemel.data import Sets
from gemel.model import Model
from gemel.neural.finetune import SetNetwork
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats


def beside_items(rows: Sets, features: Features, schedule: Schedule | None) -> Floats:
    """What follows each item's vector: its visit's place, and its set's metadata."""
    places = [schedule.places(rows)[:, None]] if schedule else []
    meta = [table.transform(rows).repeat(np.diff(rows.bounds), axis=0) for table in features.tables.values()]
    return np.hstack([np.empty((len(rows.items), 0)), *places, *meta]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class TunedPredictor:
    """The classifier's model stays as pretraining left it, so a refit from it has seen no labels."""

    features: Features  # only what cleans texts, and the metadata
    schedule: Schedule | None
    encoder: Encoder
    network: SetNetwork
    tuning: Tuning

    def probabilities(self, rows: Sets) -> Sequence[Chances]:
        scores = [np.empty((0, sum(self.network.classes)), np.float32)]
        for batch in row_batches(rows):
            scores.append(self.network.logits(self._vectors(batch), np.asarray(batch.bounds)))
        return [
            softmax(each.astype(np.float64), axis=1) for each in self.network.by_column(np.vstack(scores))
        ]

    def explain(self, rows: Sets, column: int, most: int) -> list[Explanation]:
        return [self._explained(rows.take([row]), column, most) for row in range(len(rows))]

    def to_bundle(self) -> Bundle:
        parts = {"features": self.features.to_bundle(), "network": self.network.to_bundle()}
        parts |= {"schedule": self.schedule.to_bundle()} if self.schedule else {}
        if self.tuning.settings.encoder_pace:
            parts["model"] = Model(self.encoder, {}).to_bundle()
        return Bundle("tuned", {"tuning": TypeAdapter(Tuning).dump_json(self.tuning).decode()}, parts=parts)

    @staticmethod
    def from_bundle(bundle: Bundle, model: Model) -> TunedPredictor:
        encoder = (Model.from_bundle(bundle.parts["model"]) if "model" in bundle.parts else model).encoder
        return TunedPredictor(
            Features.from_bundle(bundle.parts["features"], encoder),
            Schedule.from_bundle(bundle.parts.get("schedule")),
            encoder,
            SetNetwork.from_bundle(bundle.parts["network"]),
            TypeAdapter(Tuning).validate_json(bundle.documents["tuning"]),
        )

    def _explained(self, row: Sets, column: int, most: int) -> Explanation:
        answer = Answer(self.network, self._vectors(row), column)
        found = explained(answer, self._encode, row.items, self.features.cleaned(row).items, most)
        table = self.features.tables.get(META)
        return replace(found, facts=table.facts(row, answer.meta_effects())) if table else found

    def _vectors(self, rows: Sets) -> Floats:
        vectors = self._encode(self.features.cleaned(rows).items)
        return np.hstack([vectors, beside_items(rows, self.features, self.schedule)])

    def _encode(self, items: Sequence[Any]) -> Floats:
        return self.encoder.encode(items, sublinear_tf=True)
