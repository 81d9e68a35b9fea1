"""What gemel keeps on disk. Every output appears whole or not at all, and never over a user's own file.

`bundle` saves models, classifiers and indexes, through `saved_folder` and its `manifest`. `atomic` writes
results in other programs' formats, such as `tables`. `cache` keeps prepared corpora.
"""
