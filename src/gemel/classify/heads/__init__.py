"""The heads, which learn from labels: a linear one, and a fine-tuned network that needs PyTorch."""

from dataclasses import replace
from importlib import import_module
from typing import Any, cast

import numpy as np

from gemel.classify.features.cache import FeatureCache
from gemel.classify.heads.head import Head, HeadConfig, limit_blas
from gemel.classify.novelty import Novelty
from gemel.model import Model
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Ints

__all__ = ["Head", "HeadConfig", "bundle_head", "fit_head", "load_head"]

# By the kind that each is saved as: its module here, which is imported only if it is used, and its class.
HEADS = {"linear": ("linear", "LinearHead"), "tuned": ("finetuned", "FinetunedHead")}


def fit_head(features: FeatureCache, labels: Ints, config: HeadConfig, rows: Ints | None = None) -> Head:
    """Return a head that has seen the `labels`, (rows, label columns), of these `rows`; by default of all."""
    rows = np.arange(len(labels)) if rows is None else np.asarray(rows, np.int64)
    head: Any = _import_head("linear" if config.finetune is None else "tuned").fit(
        features, labels, rows, config
    )
    with limit_blas(config.threads):
        novelty = Novelty.fit(features, labels, rows, head.features)
    if any(
        np.count_nonzero(head.priors.get(at, ())) > len(set(labels[rows, at])) for at in config.descriptions
    ):
        novelty = replace(novelty, subject=None)  # it would doubt every row of a class that is only described
    return cast(Head, replace(head, novelty=novelty))


def bundle_head(head: Head) -> Bundle:
    """Return what `load_head` reads: the head with its novelty model."""
    bundle = head.to_bundle()
    return (
        replace(bundle, parts={**bundle.parts, "novelty": head.novelty.to_bundle()})
        if head.novelty
        else bundle
    )


def load_head(bundle: Bundle, model: Model) -> Head:
    head: Any = _import_head(bundle.kind).from_bundle(bundle, model)
    saved = bundle.parts.get("novelty")
    return cast(Head, replace(head, novelty=Novelty.from_bundle(saved, model)) if saved else head)


def _import_head(kind: str) -> type[Head]:
    module, name = HEADS[kind]
    head: type[Head] = getattr(import_module(f"{__name__}.{module}"), name)
    return head
