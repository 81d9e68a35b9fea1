"""Parts of SentEval, for what is too slow to score on all of it."""

from dataclasses import replace

import numpy as np


def select_tasks(suite, tasks):
    """Return the suite with only these tasks, and only their texts."""
    used = np.unique(np.concatenate([task.texts.ravel() for task in tasks]))
    tasks = tuple(replace(task, texts=np.searchsorted(used, task.texts)) for task in tasks)
    return replace(suite, texts=tuple(suite.texts[number] for number in used), tasks=tasks)
