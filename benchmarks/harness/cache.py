"""Results that take minutes are saved under --cache, so that a stopped benchmark goes on where it was."""

import json

import numpy as np

import gemel
from benchmarks.harness.tables import note


def cached_json(path, compute, *arguments):
    """Return `compute(*arguments)`, by way of a JSON file."""
    if not path.exists():
        result = json.dumps(compute(*arguments))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(result, "ascii")
        note(f"{path.stem}: {result[:200]}")
    return json.loads(path.read_bytes())


def cached_array(path, compute, *arguments):
    """Return `compute(*arguments)`, by way of a NumPy file."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, compute(*arguments))
    return np.load(path)


def cached_model(folder, data, **settings):
    """Pretrain, by default on one thread and an ample budget, so that the load does not change the model."""
    if not folder.exists():
        defaults = {"threads": 1} if "steps" in settings else {"threads": 1, "budget": "1h"}
        gemel.pretrain(data, **defaults | settings).save(folder)
    return gemel.load(folder)


def pretrain_on_budget(args, name, data, **settings):
    """Return the cached model `name`, pretrained for --budget on --threads."""
    limit = {} if "steps" in settings else {"budget": args.budget}
    return cached_model(args.runs / name, data, threads=getattr(args, "threads", 1), **limit | settings)
