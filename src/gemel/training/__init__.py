"""From a recipe and unlabelled data to a Model: preparation, stages, and the one loop.

`pretrain.pretrain` is the way in. It is not imported here, because it brings Numba with it.
"""
