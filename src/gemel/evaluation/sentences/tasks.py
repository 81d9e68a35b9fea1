"""SentEval's tasks in memory: read once, to score any number of encoders."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.files import existing
from gemel.errors import GemelError
from gemel.evaluation.sentences.layouts import TASKS, Example, find_task

GRADED = "STS-B"  # the one task whose labels are scores
SENTEVAL_NAMES = {"sickentailment": "SICK-E", "stsbenchmark": "STS-B"}


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    texts: NDArray[np.int64]  # (examples, 1 or 2): numbers into the suite's texts
    labels: NDArray[Any]  # (examples,): class numbers from 0, or scores
    splits: Mapping[str, NDArray[np.int64]]  # the rows of "train", "dev" and "test", or of "all"


@dataclass(frozen=True, eq=False, repr=False)
class Suite:
    texts: tuple[str, ...]  # each once, however many tasks have it
    tasks: tuple[Task, ...]
    missing: tuple[str, ...]


def holds_tasks(folder: Path) -> bool:
    return any(find_task(folder, task) for task in TASKS)


def read_tasks(folder: str | os.PathLike[str], tasks: Iterable[str] | None = None) -> Suite:
    """The named `tasks`, which must be there; or all that are there, with the others named as missing."""
    root = existing([folder])[0]
    asked = {_task_name(name) for name in ([tasks] if isinstance(tasks, str) else tasks or ())}
    found = {task: find_task(root, task) for task in TASKS if task in asked or not asked}
    missing = tuple(task for task, examples in found.items() if examples is None)
    if missing and (asked or len(missing) == len(found)):
        raise GemelError(
            f"{root} lacks the files of {', '.join(missing)}; name SentEval's data/downstream, "
            "or a folder that holds MR/all.tsv, SST2/train.tsv and the like."
        )
    numbers: dict[str, int] = {}
    read = tuple(_task(name, list(examples), numbers) for name, examples in found.items() if examples)
    return Suite(tuple(numbers), read, missing)


def _task_name(given: str) -> str:
    names = {task.lower().replace("-", ""): task for task in TASKS} | SENTEVAL_NAMES
    if name := names.get(re.sub(r"[\W_]", "", given.lower())):
        return name
    raise GemelError(f"There is no task {given!r}; choose from {', '.join(TASKS)}.")


def _task(name: str, examples: list[Example], numbers: dict[str, int]) -> Task:
    texts = np.array([[numbers.setdefault(text, len(numbers)) for text in e.texts] for e in examples])
    labels, splits = np.array([e.label for e in examples]), np.array([e.split for e in examples])
    if len(np.unique(labels)) < 2:
        raise GemelError(f"Every example of {name} has the same label; fetch its files again.")
    return Task(
        name,
        texts,
        labels.astype(float) if name == GRADED else np.unique(labels, return_inverse=True)[1],
        {str(split): np.flatnonzero(splits == split) for split in np.unique(splits)},
    )
