"""Results that take minutes are saved under --cache, so that a stopped benchmark goes on where it was."""

import json
from contextlib import contextmanager
from functools import partial
from itertools import count
from unittest.mock import patch

import numpy as np
from scipy import sparse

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


@contextmanager
def remembering_features():
    """Let gemel count the n-grams of each text, and encode it with a table, only once. No result changes."""
    from gemel.table.encoder import TableEncoder
    from gemel.text import ngrams

    def remember(function, stack):
        memos = {}  # by the other arguments: each text's place, and the rows so far

        def remembered(first, texts, **settings):
            places, rows = memos.get(key := (first, *settings.items()), ({}, None))
            if (new := [text for text in dict.fromkeys(texts) if text not in places]) or rows is None:
                found = function(first, new, **settings)
                rows = found if rows is None else stack([rows, found])
                places.update(zip(new, count(len(places)), strict=False))
                memos[key] = places, rows
            return rows[[places[text] for text in texts]]

        return remembered

    with (
        patch.object(
            ngrams, "count_ngrams", remember(ngrams.count_ngrams, partial(sparse.vstack, format="csr"))
        ),
        patch.object(TableEncoder, "encode", remember(TableEncoder.encode, np.vstack)),
    ):
        yield
