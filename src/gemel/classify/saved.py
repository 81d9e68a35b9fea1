"""A classifier's folder: its model, its predictor, and one document for the rest."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from gemel.classify.linear import LinearPredictor
from gemel.classify.predictor import Predictor
from gemel.classify.tuned.plan import read_tuned
from gemel.model import Model
from gemel.read import Columns, as_labels
from gemel.store import folder
from gemel.store.folder import Bundle
from gemel.store.output import MANIFEST, read_manifest

KIND = "classifier"
# How each kind of saved predictor is read.
PREDICTORS: dict[str, Callable[[Bundle, Model], Predictor]] = {
    "linear": LinearPredictor.from_bundle,
    "tuned": read_tuned,
}


@dataclass(frozen=True, eq=False)
class Saved:
    model: Model
    predictor: Predictor
    classes: dict[str, NDArray[Any]]
    parameters: Mapping[str, Any]
    takes_sets: bool
    columns: Columns

    def to_bundle(self) -> Bundle:
        saved = {
            "classes": self.classes,
            "parameters": self.parameters,
            "takes_sets": self.takes_sets,
            "columns": asdict(self.columns),
        }
        parts = {"model": self.model.to_bundle(), "predictor": self.predictor.to_bundle()}
        return Bundle(KIND, {KIND: json.dumps(saved, default=_plain)}, parts=parts)

    @staticmethod
    def from_bundle(bundle: Bundle) -> Saved:
        saved, model = json.loads(bundle.documents[KIND]), Model.from_bundle(bundle.parts["model"])
        predictor = PREDICTORS[bundle.parts["predictor"].kind](bundle.parts["predictor"], model)
        classes = {name: as_labels(each) for name, each in saved["classes"].items()}
        return Saved(model, predictor, classes, saved["parameters"], saved["takes_sets"], _columns(bundle))


def remembered_columns(models: Iterable[str | os.PathLike[str]]) -> Columns:
    """Those of the first of the `models` that is a classifier's folder."""
    for path in map(Path, models):
        if (path / MANIFEST).is_file() and read_manifest(path).get("kind") == KIND:
            return _columns(folder.load(path))
    return Columns()


def _columns(bundle: Bundle) -> Columns:
    saved = json.loads(bundle.documents[KIND])["columns"]
    return Columns(tuple(saved["text"]), tuple(saved["labels"]), saved["set"], saved.get("visit"))


def _plain(value: Any) -> object:
    """NumPy's arrays and numbers, and mappings that are no dicts."""
    return dict(value) if isinstance(value, Mapping) else value.tolist()
