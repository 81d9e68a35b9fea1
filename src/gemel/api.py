"""`load`: opens whatever gemel saved, by the kind that its manifest names."""

import os
from typing import Any

from gemel.errors import GemelError
from gemel.model import Model, as_model, is_published
from gemel.storage.bundle import load_bundle


def load(path: str | os.PathLike[str]) -> Any:
    """The Model, Classifier, Index or matches at `path`; a file of word vectors or `hf:NAME` is a Model.

    Nothing is unpickled, and nothing but `hf:NAME` is downloaded or written.
    """
    if is_published(path) or os.path.isfile(path):  # noqa: PTH113
        return as_model(path)
    bundle = load_bundle(path)
    if bundle.kind == "model":
        return Model.from_bundle(bundle)
    if bundle.kind == "classifier":
        from gemel.classify import Classifier  # scikit-learn takes a second to import

        return Classifier.from_bundle(bundle)
    if bundle.kind == "index":
        from gemel.search import Index

        return Index.from_bundle(bundle)
    if bundle.kind == "reuse":
        from gemel.reuse import Reuse

        return Reuse.from_bundle(bundle)
    if bundle.kind == "labelling":
        raise GemelError(
            f"{path} holds labels; save a classifier with gemel label, and give its folder there."
        )
    raise GemelError(f"{path} holds a saved {bundle.kind}, which this gemel cannot open; upgrade gemel.")
