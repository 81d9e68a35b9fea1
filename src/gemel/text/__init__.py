"""Text as numbers: words, the tokeniser, the corpus on disk, n-grams and boilerplate."""
