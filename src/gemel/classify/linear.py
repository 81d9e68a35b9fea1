"""The usual predictor: features, and a linear head for each label column."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.blocks import Blocks, row_batches
from gemel.classify.coarse import Coarse
from gemel.classify.explaining import explained
from gemel.classify.features import Features
from gemel.classify.head import Head
from gemel.classify.mix import Mix
from gemel.classify.predictor import Chances, Explanation
from gemel.data import Sets
from gemel.model import Model
from gemel.storage.bundle import Bundle


@dataclass(frozen=True, eq=False)
class Column:
    """What was fitted for one label column."""

    head: Head
    mix: Mix
    shares: NDArray[np.float64]  # of the classes among the labels: the answer for a row with nothing known
    coarse: Coarse | None = None  # if it is given, the rest is the fine column's

    def of_blocks(self, blocks: Blocks) -> Chances:
        scores = self.head.scores(blocks).astype(np.float64)
        chances: Chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        chances[sum(_values_a_row(blocks[name]) for name in self.head.weights) == 0] = self.shares
        return self.coarse.of(chances) if self.coarse else chances

    @property
    def parents(self) -> Sequence[int]:
        """The column's class for each of the head's."""
        return self.coarse.parents if self.coarse else range(len(self.shares))


def with_coarse(fitted: Mapping[int, Column], coarse: Mapping[int, Coarse]) -> tuple[Column, ...]:
    """All label columns, in order."""
    columns = {**fitted, **{at: replace(fitted[each.fine], coarse=each) for at, each in coarse.items()}}
    return tuple(columns[at] for at in sorted(columns))


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    features: Features
    columns: tuple[Column, ...]

    def probabilities(self, rows: Sets) -> Sequence[Chances]:
        parts = [
            [np.empty((0, each.coarse.classes if each.coarse else len(each.shares))) for each in self.columns]
        ]
        for batch in row_batches(rows):
            parts.append(self.of_blocks(self.features.transform(batch)))
        return [np.vstack(column) for column in zip(*parts, strict=True)]

    def of_blocks(self, blocks: Blocks) -> list[Chances]:
        return [column.of_blocks(blocks) for column in self.columns]

    def explain(self, rows: Sets, column: int, most: int) -> list[Explanation]:
        fitted = self.columns[column]
        features = self.features.only(fitted.head.weights)
        return [
            explained(features, fitted.head, fitted.of_blocks, fitted.parents, rows.take([row]), most)
            for row in range(len(rows))
        ]

    def to_bundle(self) -> Bundle:
        saved = [
            {"coarse": asdict(each.coarse)}
            if each.coarse
            else {"mix": asdict(each.mix), "shares": each.shares.tolist()}
            for each in self.columns
        ]
        heads = {
            f"head{at}": each.head.to_bundle() for at, each in enumerate(self.columns) if not each.coarse
        }
        return Bundle(
            "linear", {"columns": json.dumps(saved)}, parts={"features": self.features.to_bundle(), **heads}
        )

    @staticmethod
    def from_bundle(bundle: Bundle, model: Model) -> LinearPredictor:
        saved = list(enumerate(json.loads(bundle.documents["columns"])))
        coarse = {at: Coarse(**each["coarse"]) for at, each in saved if "coarse" in each}
        fitted = {
            at: Column(
                Head.from_bundle(bundle.parts[f"head{at}"]), Mix(**each["mix"]), np.array(each["shares"])
            )
            for at, each in saved
            if at not in coarse
        }
        features = Features.from_bundle(bundle.parts["features"], model.encoder)
        return LinearPredictor(features, with_coarse(fitted, coarse))


def _values_a_row(block: Any) -> Any:
    return np.count_nonzero(block, axis=1) if isinstance(block, np.ndarray) else np.diff(block.indptr)
