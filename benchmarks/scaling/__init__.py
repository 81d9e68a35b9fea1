"""More ranks, and ten times the data."""
