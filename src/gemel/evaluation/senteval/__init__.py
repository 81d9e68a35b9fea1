"""Scoring on SentEval's tasks and STS-B."""
