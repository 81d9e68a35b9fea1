"""Scores for models and classifiers, and the baselines that they are held against."""

from gemel.evaluation.classifiers.assessment import assess
from gemel.evaluation.classifiers.examples import Examples
from gemel.evaluation.evaluating import evaluate
from gemel.evaluation.inspecting import inspect
from gemel.evaluation.reuse.scores import ReuseScores
from gemel.evaluation.scorers import word_scorer
from gemel.evaluation.sentences.senteval import SentenceScores, score_sentences
from gemel.evaluation.sentences.tasks import read_tasks
from gemel.evaluation.words.cooccurrence import Cooccurrences
from gemel.evaluation.words.pairs import read_word_pairs
from gemel.evaluation.words.scores import WordScores, known_to, score_word_pairs

__all__ = [
    "Cooccurrences",
    "Examples",
    "ReuseScores",
    "SentenceScores",
    "WordScores",
    "assess",
    "evaluate",
    "inspect",
    "known_to",
    "read_tasks",
    "read_word_pairs",
    "score_sentences",
    "score_word_pairs",
    "word_scorer",
]
