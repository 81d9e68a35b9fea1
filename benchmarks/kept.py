"""Results that take minutes, kept under --cache, so that a stopped benchmark goes on where it was."""

import json
from pathlib import Path

import numpy as np
import setting

import gemel


def parser(description):
    arguments = setting.parser(description)
    arguments.add_argument("--cache", type=Path, default=Path(".benchmark-cache"), help="for finished work")
    return arguments


def kept_model(folder, data, recipe=None, **settings):
    """By default on one thread and an ample budget, so that the model does not depend on the load."""
    if not folder.exists():
        usual = {"threads": 1} if "steps" in settings else {"threads": 1, "budget": "1h"}
        gemel.pretrain(data, recipe=recipe, **usual | settings).save(folder)
    return gemel.load(folder)


def kept_row(path, measure):
    """`measure()`, by way of a JSON file."""
    if not path.exists():
        row = json.dumps(measure())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(row, "ascii")
        setting.note(f"{path.stem}: {row[:200]}")
    return json.loads(path.read_bytes())


def kept_array(path, compute):
    """`compute()`, by way of a NumPy file."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, compute())
    return np.load(path)
