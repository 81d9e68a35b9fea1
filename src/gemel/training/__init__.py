"""From a recipe and a pile of text to a Model: preparation, stages, and the one loop.

`run.pretrain` is the way in. It is not imported here, because it brings Numba with it.
"""
