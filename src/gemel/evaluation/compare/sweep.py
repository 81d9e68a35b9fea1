"""`compare`: a sweep over recipes and seeds, which makes only the runs that its log lacks."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gemel.data import DataSource, Reading
from gemel.data.files import Location
from gemel.errors import GemelError, warn
from gemel.evaluation.compare.results import (
    KIND,
    Comparison,
    Conditions,
    Point,
    Run,
    RunLog,
    Scores,
    compute_cost,
    compute_standings,
    write_results,
)
from gemel.evaluation.compare.tasks import Task, load_tasks
from gemel.evaluation.compare.worker import Job, read_corpus, train_in_subprocess, write_corpus
from gemel.model import Model, as_model
from gemel.progress import Listener, Progress, as_listener
from gemel.recipes import Recipe
from gemel.storage.cache import temporary_folder
from gemel.storage.saved_folder import lock_folder
from gemel.training.config import SHORTEST_BUDGET, resolve_recipe
from gemel.training.stages import download_start
from gemel.validation import as_count, as_seconds, as_threads, check_device, check_one_limit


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
    check_one_limit(budget, steps)
    check_device(device)
    chosen = _choose_recipes(recipes, options or {}, device)
    numbers = range(as_count(seed, "seed", 0), seed + as_count(seeds, "seeds", 1))
    labels, threads = as_count(labels_per_class, "labels_per_class", 1), as_threads(threads)
    seconds = as_seconds(SHORTEST_BUDGET if budget is None else budget) if steps is None else None
    steps = None if steps is None else as_count(steps, "steps", 1)
    needs_labels = any(recipe.needs_labels for recipe in chosen)
    source = replace(DataSource.of(data, reading or Reading(), "text"), labels=needs_labels)
    folder = None if out is None else Path(out)
    with ExitStack() as stack:
        corpus = stack.enter_context(temporary_folder()) / "corpus.jsonl"
        loaded = load_tasks(
            [tasks] if isinstance(tasks, str | os.PathLike) else tasks,
            labels,
            task_reading or Reading(),
            lambda: read_corpus(corpus).texts(),
            threads,
        )
        if folder:
            stack.enter_context(lock_folder(folder, KIND, force=True))
        conditions = Conditions(
            corpus=write_corpus(source, corpus),
            labels=labels,
            tasks={name: task.digest for name, task in loaded.items()},
            budget=seconds,
            steps=steps,
            threads=threads,
            device=device,
        )
        log = (
            RunLog.resume(folder, conditions, chosen)
            if folder and not force
            else RunLog(conditions=conditions)
        )
        sweep = Sweep(log, corpus, loaded, folder, as_listener(progress), curves)
        for number in numbers:  # seed by seed, so that a machine that slows down slows every recipe
            sweep.run_seed(chosen, number)
        comparison = sweep.summarise(chosen, numbers)
        if folder:
            write_results(comparison, folder)
        return comparison


def _choose_recipes(recipes: Any, options: Mapping[str, object], device: str) -> list[Recipe]:
    """Load and check the recipes, each with those of the `options` that it has a setting for."""
    given = [recipes] if isinstance(recipes, str | os.PathLike | Recipe) else recipes
    loaded = [Recipe.load(recipe) for recipe in given]
    names = [recipe.name for recipe in loaded]
    if not names:
        raise GemelError(f"There is no recipe; give TOML files or some of {', '.join(Recipe.names())}.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise GemelError(f"Two recipes are named {twice[0]}; give each once, and under a name of its own.")
    if media := [recipe for recipe in loaded if recipe.media]:
        raise GemelError(
            f"The recipe {media[0].name} is for {media[0].kind}s; only those for text can be compared."
        )
    unknown = {key for key in options if not any(recipe.has(key) for recipe in loaded)}  # refused below
    chosen = []
    for recipe in loaded:
        own = {key: value for key, value in options.items() if key in unknown or recipe.has(key)}
        chosen.append(resolve_recipe(recipe, own, device))
    return chosen


@dataclass
class Sweep:
    """Makes runs one at a time, and saves the log to `out` after each."""

    log: RunLog
    corpus: Path
    tasks: Mapping[str, Task]
    out: Path | None
    listener: Listener
    curves: bool
    failures: list[str] = field(default_factory=list)

    def run_seed(self, recipes: Sequence[Recipe], seed: int) -> None:
        """Make the missing runs of one seed. A recipe that diverges is a finding, so the others go on."""
        for recipe in recipes:
            name = f"{recipe.name}, seed {seed}"
            if self.log.find_run(recipe, seed):
                self.listener(Progress(f"{name}: kept from before."))
                continue
            self.listener(Progress(f"{name}:"))
            try:
                self._record(runs=(*self.log.runs, self._run(recipe, seed)))
            except GemelError as error:
                self.failures.append(f"{name} failed. {error}")
                self.listener(Progress(self.failures[-1]))
        if not self.log.runs:
            raise GemelError(self.failures[0])
        if seed not in self.log.tfidf:
            self.listener(Progress(f"TF-IDF, seed {seed}."))
            scores = {name: task.score_tfidf(seed) for name, task in self.tasks.items()}
            self._record(tfidf={**self.log.tfidf, seed: scores})

    def summarise(self, recipes: Sequence[Recipe], seeds: Sequence[int]) -> Comparison:
        runs = {
            recipe.name: found
            for recipe in recipes
            if (found := [each for seed in seeds if (each := self.log.find_run(recipe, seed))])
        }
        if not runs:
            raise GemelError(self.failures[0])
        for failure in self.failures:
            warn(failure, stacklevel=3)
        warned = (f"{name}: {note}" for name in runs for each in runs[name] for note in each.history.notes)
        return Comparison(
            self.log.conditions,
            {name: task.method for name, task in self.tasks.items()},
            tuple(compute_standings(runs, {seed: self.log.tfidf[seed] for seed in seeds})),
            tuple(map(compute_cost, runs.values())),
            runs,
            (*self.failures, *dict.fromkeys(warned)),
        )

    def _run(self, recipe: Recipe, seed: int) -> Run:
        """Train in a process of its own, then score here, where scoring costs the run no time or memory."""

        def score(model: Model) -> Scores:
            return {name: task.score(model, seed) for name, task in self.tasks.items()}

        limits = self.log.conditions.model_dump(include={"budget", "steps", "threads", "device"})
        job, points = Job(corpus=self.corpus, recipe=recipe, seed=seed, curves=self.curves, **limits), []
        with tempfile.TemporaryDirectory(dir=self.corpus.parent, ignore_cleanup_errors=True) as scratch:
            snapshots, peak_bytes = train_in_subprocess(job, Path(scratch), self.listener)
            self.listener(Progress("Scoring."))
            for model in map(as_model, snapshots):
                points.append(Point(seconds=model.history.seconds, scores=score(model)))
            untrained = download_start(recipe, seed) or model.untrained()  # as it was downloaded
            has_layers = model.table is not None and not recipe.stages[-1].gives_table
            return Run(
                recipe=recipe,
                history=model.history,
                points=(Point(seconds=0, scores=score(untrained)), *points),
                untrained_layers=score(model.untrained(keep_table=True)) if has_layers else None,
                kept=model.parameters,
                peak_bytes=peak_bytes,
            )

    def _record(self, **changes: object) -> None:
        self.log = self.log.model_copy(update=changes)
        if self.out:
            self.log.save(self.out)
