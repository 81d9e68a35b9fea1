"""Classifying texts, and sets of them, from a few labels."""

from gemel.classify.classifier import Classifier
from gemel.classify.mix import Mix
from gemel.classify.predictor import Explanation
from gemel.classify.study import Study
from gemel.classify.suggesting import Suggestion
from gemel.classify.vectorizer import Vectorizer

__all__ = ["Classifier", "Explanation", "Mix", "Study", "Suggestion", "Vectorizer"]
