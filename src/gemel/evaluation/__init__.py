"""Scores for models and classifiers, and the baselines that they are held against.

Each name is imported when it is first used, so that `gemel fit` does not wait for those of other commands.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gemel.evaluation.classifiers.assess import assess
    from gemel.evaluation.classifiers.examples import Examples
    from gemel.evaluation.classifiers.pile import estimate_pile
    from gemel.evaluation.cooccurrence import Cooccurrences
    from gemel.evaluation.evaluating import evaluate
    from gemel.evaluation.inspection import Inspection, inspect, measure_feature_use
    from gemel.evaluation.reuse import ReuseScores
    from gemel.evaluation.senteval import SentenceScores, score_sentences
    from gemel.evaluation.senteval_tasks import read_tasks
    from gemel.evaluation.word_pairs import read_word_pairs
    from gemel.evaluation.word_similarity import WordScores, known_to, score_word_pairs, word_scorer

_NAMES = {
    "classifiers.assess": ("assess",),
    "classifiers.examples": ("Examples",),
    "classifiers.pile": ("estimate_pile",),
    "cooccurrence": ("Cooccurrences",),
    "evaluating": ("evaluate",),
    "inspection": ("Inspection", "inspect", "measure_feature_use"),
    "reuse": ("ReuseScores",),
    "senteval": ("SentenceScores", "score_sentences"),
    "senteval_tasks": ("read_tasks",),
    "word_pairs": ("read_word_pairs",),
    "word_similarity": ("WordScores", "known_to", "score_word_pairs", "word_scorer"),
}
__all__ = [
    "Cooccurrences",
    "Examples",
    "Inspection",
    "ReuseScores",
    "SentenceScores",
    "WordScores",
    "assess",
    "estimate_pile",
    "evaluate",
    "inspect",
    "known_to",
    "measure_feature_use",
    "read_tasks",
    "read_word_pairs",
    "score_sentences",
    "score_word_pairs",
    "word_scorer",
]


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
