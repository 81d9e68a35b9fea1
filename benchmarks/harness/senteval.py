"""Parts of SentEval, for what is too slow to score on all of it."""

from dataclasses import replace

import numpy as np

SAMPLED_ROWS = {"all": 800, "train": 600, "dev": 150, "test": 400}


def select_tasks(suite, tasks):
    """Return the suite with only these tasks, and only their texts."""
    used = np.unique(np.concatenate([task.texts.ravel() for task in tasks]))
    tasks = tuple(replace(task, texts=np.searchsorted(used, task.texts)) for task in tasks)
    return replace(suite, texts=tuple(suite.texts[number] for number in used), tasks=tasks)


def sample_rows(suite):
    """Return the nine tasks of classification, with a seeded sample of each split."""
    rng, tasks = np.random.default_rng(0), []
    for task in (task for task in suite.tasks if task.name != "STS-B"):
        chosen = {name: rng.permutation(rows)[: SAMPLED_ROWS[name]] for name, rows in task.splits.items()}
        rows, names = np.concatenate([*chosen.values()]), np.repeat([*chosen], [*map(len, chosen.values())])
        splits = {name: np.flatnonzero(names == name) for name in chosen}
        tasks.append(replace(task, texts=task.texts[rows], labels=task.labels[rows], splits=splits))
    return select_tasks(suite, tasks)
