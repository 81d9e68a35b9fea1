"""A classifier's folder: its model, its predictor, and one document for the rest."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from gemel.classify.linear import LinearPredictor
from gemel.classify.predictor import Predictor
from gemel.classify.tuned.plan import read_tuned
from gemel.data import Schema, as_labels
from gemel.model import Model
from gemel.storage.bundle import Bundle, load_bundle
from gemel.storage.manifest import MANIFEST, read_manifest

if TYPE_CHECKING:
    from gemel.neural.attention_maps import AttentionMaps

KIND = "classifier"
KEPT = ("item", "meta", "until", "merge", "finetune", "ngrams", "seed")  # of a Classifier's parameters
# How each kind of saved predictor is read.
PREDICTORS: dict[str, Callable[[Bundle, Model], Predictor]] = {
    "linear": LinearPredictor.from_bundle,
    "tuned": read_tuned,
}


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model
    predictor: Predictor
    attention: AttentionMaps | None  # for images and sounds
    classes: dict[str, NDArray[Any]]  # of each label column, by its name
    takes_sets: bool
    columns: Schema = field(default_factory=Schema)  # that `gemel fit` read
    file_digests: tuple[str, ...] = ()  # of its labelled files, by which `evaluate` knows them

    def to_bundle(self, parameters: Mapping[str, Any]) -> Bundle:
        saved = {
            "classes": self.classes,
            "parameters": parameters,
            "takes_sets": self.takes_sets,
            "columns": asdict(self.columns),
            "file_digests": self.file_digests,
        }
        parts = {"model": self.model.to_bundle(), "predictor": self.predictor.to_bundle()}
        parts |= {"attention": self.attention.to_bundle()} if self.attention else {}
        return Bundle(KIND, {KIND: json.dumps(saved, default=_plain)}, parts=parts)

    @staticmethod
    def from_bundle(bundle: Bundle) -> tuple[Fitted, dict[str, Any]]:
        saved, model = json.loads(bundle.documents[KIND]), Model.from_bundle(bundle.parts["model"])
        predictor = PREDICTORS[bundle.parts["predictor"].kind](bundle.parts["predictor"], model)
        classes = {name: as_labels(each) for name, each in saved["classes"].items()}
        attention = None
        if "attention" in bundle.parts:
            from gemel.neural.attention_maps import AttentionMaps

            attention = AttentionMaps.from_bundle(bundle.parts["attention"], model.encoder)
        digests = tuple(saved.get("file_digests", ()))
        fitted = Fitted(model, predictor, attention, classes, saved["takes_sets"], _columns(bundle), digests)
        return fitted, saved["parameters"]


def remembered_columns(models: Iterable[str | os.PathLike[str]]) -> Schema:
    """Those of the first of the `models` that is a classifier's folder."""
    for path in map(Path, models):
        if (path / MANIFEST).is_file() and read_manifest(path).get("kind") == KIND:
            return _columns(load_bundle(path))
    return Schema()


def _columns(bundle: Bundle) -> Schema:
    saved = json.loads(bundle.documents[KIND])["columns"]
    return Schema(tuple(saved["text"]), tuple(saved["labels"]), saved["set"], saved["visit"])


def _plain(value: Any) -> object:
    """NumPy's arrays and numbers, mappings that are no dicts, other collections, and dates."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else str(value)
