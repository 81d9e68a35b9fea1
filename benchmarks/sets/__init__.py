"""Classifying sets of texts."""
