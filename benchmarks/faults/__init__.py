"""Killed commands and mutated files."""
