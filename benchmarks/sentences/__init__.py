"""Sentence vectors on SentEval."""
