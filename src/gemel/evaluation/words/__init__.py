"""Scoring on word pairs, and the co-occurrence baseline."""
