"""`compare`: checks what it is given, reads the corpus and the tasks, and holds the race."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from gemel.data import Reading, read_documents
from gemel.data.texts import Document
from gemel.errors import GemelError
from gemel.evaluation.comparing.entrants import choose_recipes
from gemel.evaluation.comparing.ledger import KIND, Conditions, Ledger
from gemel.evaluation.comparing.race import Race
from gemel.evaluation.comparing.sheets import write_sheets
from gemel.evaluation.comparing.standings import Comparison
from gemel.evaluation.comparing.tasks import read_all
from gemel.progress import Listener, as_listener
from gemel.recipes import Recipe
from gemel.storage.output import claim
from gemel.storage.scratch import scratch_folder
from gemel.training.budget import SHORTEST_BUDGET
from gemel.validation import as_count, as_seconds, as_threads, check_device

Location = str | os.PathLike[str]


def compare(
    data: Any,
    *,
    recipes: Location | Recipe | Iterable[Location | Recipe],
    tasks: Location | Iterable[Location],
    budget: str | float | None = None,
    steps: int | None = None,
    options: Mapping[str, object] | None = None,
    seeds: int = 3,
    seed: int = 0,
    labels_per_class: int = 8,
    curves: bool = True,
    threads: int | None = None,
    device: str = "auto",
    out: Location | None = None,
    force: bool = False,
    progress: bool | Listener | None = None,
    reading: Reading | None = None,
    task_reading: Reading | None = None,
) -> Comparison:
    """Train every recipe on `data` with `seeds` seeds from `seed`, and score it on every task.

    A task is the path of labelled texts, of which `labels_per_class` are learned from, of word pairs, or
    of a SentEval folder. Each run gets the same `budget` or `steps`.
    An option changes every recipe that has it.
    With `curves`, a run is also scored at a quarter, a half and three quarters of its way.
    `out` gets the CSV files and keeps finished runs, which a later call takes up unless it has `force`.
    """
    if budget is not None and steps is not None:
        raise GemelError("A budget and a number of steps were both given; give one of them.")
    check_device(device)
    chosen = choose_recipes(recipes, options or {}, device)
    numbers = range(as_count(seed, "seed", 0), seed + as_count(seeds, "seeds", 1))
    limits = {
        "labels": as_count(labels_per_class, "labels_per_class", 1),
        "budget": as_seconds(SHORTEST_BUDGET if budget is None else budget) if steps is None else None,
        "steps": None if steps is None else as_count(steps, "steps", 1),
        "threads": as_threads(threads),
        "device": device,
    }
    labelled = any(recipe.needs_labels for recipe in chosen)
    documents = read_documents(data, reading or Reading(), labels=labelled)
    folder = None if out is None else Path(out)
    read = read_all(
        [tasks] if isinstance(tasks, str | os.PathLike) else tasks,
        labels_per_class,
        task_reading or Reading(),
    )
    with ExitStack() as stack:
        if folder:
            stack.enter_context(claim(folder, KIND, force=True))
        corpus = stack.enter_context(scratch_folder()) / "corpus.jsonl"
        digests = {
            name: hashlib.sha256(json.dumps(t.content).encode()).hexdigest() for name, t in read.items()
        }
        conditions = Conditions.model_validate(
            {"corpus": _spool(documents, corpus), "tasks": digests, **limits}
        )
        ledger = Ledger(conditions=conditions)
        if folder and not force:
            ledger = Ledger.resumed(folder, conditions, chosen)
        race = Race(ledger, corpus, read, folder, as_listener(progress), curves)
        for number in numbers:  # seed by seed, so that a machine that slows down slows every recipe
            race.finish_seed(chosen, number)
        comparison = race.result(chosen, numbers)
        if folder:
            write_sheets(comparison, folder)
        return comparison


def _spool(documents: Iterator[Document], corpus: Path) -> str:
    """Keep the texts where every run can read them, even from a pipe or a generator; give their digest."""
    with corpus.open("w+b") as file:
        file.writelines(f"{json.dumps([each.text, each.set, each.label])}\n".encode() for each in documents)
        if not file.tell():
            raise GemelError("There is no text to learn from; give files or texts that hold words.")
        file.seek(0)
        return hashlib.file_digest(file, "sha256").hexdigest()
