"""Classifying texts from few labels."""
