"""The speed of the two engines and of search."""
