"""What the commands `fit`, `predict`, `suggest` and `encode` do, as functions from files to files."""
