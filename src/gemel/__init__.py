"""Pretrain a small siamese encoder on your own text, then classify from a few labels and search.

Each name is imported when it is first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gemel.api import load
    from gemel.classify import Classifier, Vectorizer
    from gemel.classify.topics import find_topics
    from gemel.data import Dataset, Reading, load_dataset
    from gemel.data.media import Sound
    from gemel.errors import GemelError, GemelWarning
    from gemel.evaluation import evaluate
    from gemel.evaluation.compare import compare
    from gemel.exporting import export
    from gemel.labelling import Labelling
    from gemel.model import Model
    from gemel.recipes import Recipe
    from gemel.reuse import find_reuse
    from gemel.search import Index
    from gemel.training.pretrain import pretrain
    from gemel.workflows.encode import encode
    from gemel.workflows.fit import fit
    from gemel.workflows.predict import predict
    from gemel.workflows.suggest import suggest

_HOMES = {
    "Classifier": "classify",
    "GemelError": "errors",
    "GemelWarning": "errors",
    "Index": "search",
    "Labelling": "labelling",
    "Model": "model",
    "Reading": "data",
    "Recipe": "recipes",
    "Sound": "data.media",
    "Vectorizer": "classify",
    "compare": "evaluation.compare",
    "Dataset": "data",
    "load_dataset": "data",
    "encode": "workflows.encode",
    "evaluate": "evaluation",
    "export": "exporting",
    "find_reuse": "reuse",
    "find_topics": "classify.topics",
    "fit": "workflows.fit",
    "load": "api",
    "predict": "workflows.predict",
    "suggest": "workflows.suggest",
    "pretrain": "training.pretrain",
}
__all__ = [
    "Classifier",
    "Dataset",
    "GemelError",
    "GemelWarning",
    "Index",
    "Labelling",
    "Model",
    "Reading",
    "Recipe",
    "Sound",
    "Vectorizer",
    "compare",
    "encode",
    "evaluate",
    "export",
    "find_reuse",
    "find_topics",
    "fit",
    "load",
    "load_dataset",
    "predict",
    "pretrain",
    "suggest",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("gemel")
    if name not in _HOMES:
        raise AttributeError(f"module 'gemel' has no attribute {name!r}")
    return getattr(import_module(f"gemel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
