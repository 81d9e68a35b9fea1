"""Classifying items, and sets of them, from a few labels.

    Dataset -> featurizers -> FeatureCache -> Head -> logits -> Decision

The two estimators are imported when they are first used, since scikit-learn takes a second to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gemel.classify.decision import Decision
from gemel.classify.explanation import Explanation
from gemel.classify.features.cache import FeatureCache
from gemel.classify.features.featurizer import Featurizer
from gemel.classify.features.union import FEATURIZERS
from gemel.classify.heads import Head, HeadConfig, fit_head
from gemel.classify.hyperparameters import Hyperparameters
from gemel.classify.labels import encode_labels
from gemel.classify.suggest import Suggestion

if TYPE_CHECKING:
    from gemel.classify.scikit_learn import Classifier
    from gemel.classify.vectorizer import Vectorizer

__all__ = [
    "FEATURIZERS",
    "Classifier",
    "Decision",
    "Explanation",
    "FeatureCache",
    "Featurizer",
    "Head",
    "HeadConfig",
    "Hyperparameters",
    "Suggestion",
    "Vectorizer",
    "encode_labels",
    "fit_head",
]


def __getattr__(name: str) -> Any:
    homes = {"Classifier": "scikit_learn", "Vectorizer": "vectorizer"}
    if name not in homes:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{homes[name]}"), name)
