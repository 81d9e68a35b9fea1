"""Scores for models and classifiers, and the baselines that they are held against."""

from gemel.evaluation.classifiers.assess import Examples, assess
from gemel.evaluation.classifiers.pile import estimate_pile
from gemel.evaluation.cooccurrence import Cooccurrences
from gemel.evaluation.evaluating import evaluate
from gemel.evaluation.inspection import Inspection, inspect, measure_feature_use
from gemel.evaluation.reuse import ReuseScores
from gemel.evaluation.senteval import SentenceScores, score_sentences
from gemel.evaluation.senteval_tasks import read_tasks
from gemel.evaluation.word_pairs import read_word_pairs
from gemel.evaluation.word_similarity import WordScores, known_to, score_word_pairs, word_scorer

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
