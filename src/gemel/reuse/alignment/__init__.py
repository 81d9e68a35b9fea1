"""The default pipeline: candidates, their alignment word by word, and a score of how unlikely chance is."""
