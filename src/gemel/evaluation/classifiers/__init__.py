"""Scoring a classifier on held-out rows, beside its baselines."""
