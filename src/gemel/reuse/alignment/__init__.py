"""The default pipeline: blocking, local alignment word by word, and a score in log odds."""
