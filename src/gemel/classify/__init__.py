"""Classifying texts from a few labels."""

from gemel.classify.classifier import Classifier
from gemel.classify.mix import Mix
from gemel.classify.study import Study
from gemel.classify.vectorizer import Vectorizer

__all__ = ["Classifier", "Mix", "Study", "Vectorizer"]
