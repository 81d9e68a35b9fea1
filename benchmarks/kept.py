"""Models that are pretrained once, for several benchmarks and runs."""

import gemel


def kept_model(folder, data, recipe=None):
    """One thread and an ample budget let every stage finish, so the model does not depend on the load."""
    if folder.exists():
        return gemel.load(folder)
    return gemel.pretrain(data, recipe=recipe, budget="1h", threads=1, out=folder)
