"""Making the runs that a ledger lacks, one at a time, and summing them up."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gemel.errors import GemelError, GemelWarning
from gemel.evaluation.comparing.ledger import Ledger
from gemel.evaluation.comparing.running import run
from gemel.evaluation.comparing.standings import Comparison, cost_of, standings_of
from gemel.evaluation.comparing.tasks import Task
from gemel.evaluation.comparing.worker import Job, spooled
from gemel.progress import Listener, Progress
from gemel.recipes import Recipe


@dataclass
class Race:
    ledger: Ledger
    corpus: Path
    tasks: Mapping[str, Task]
    out: Path | None
    listener: Listener
    curves: bool
    failures: list[str] = field(default_factory=list)

    def finish_seed(self, recipes: Sequence[Recipe], seed: int) -> None:
        """A recipe that diverges or collapses is a finding too, so the others go on without it."""
        for recipe in recipes:
            name = f"{recipe.name}, seed {seed}"
            if self.ledger.run_of(recipe, seed):
                self.listener(Progress(f"{name}: kept from before."))
                continue
            self.listener(Progress(f"{name}:"))
            limits = self.ledger.conditions.model_dump(include={"budget", "steps", "threads", "device"})
            job = Job(corpus=self.corpus, recipe=recipe, seed=seed, curves=self.curves, **limits)
            try:
                self._record(runs=(*self.ledger.runs, run(job, self.tasks, self.listener)))
            except GemelError as error:
                self.failures.append(f"{name} failed. {error}")
                self.listener(Progress(self.failures[-1]))
        if not self.ledger.runs:
            raise GemelError(self.failures[0])
        if seed not in self.ledger.tfidf:
            self.listener(Progress(f"TF-IDF, seed {seed}."))
            scores = {
                name: task.score_tfidf((document.text for document in spooled(self.corpus)), seed)
                for name, task in self.tasks.items()
            }
            self._record(tfidf={**self.ledger.tfidf, seed: scores})

    def result(self, recipes: Sequence[Recipe], seeds: Sequence[int]) -> Comparison:
        runs = {
            recipe.name: found
            for recipe in recipes
            if (found := [each for seed in seeds if (each := self.ledger.run_of(recipe, seed))])
        }
        if not runs:
            raise GemelError(self.failures[0])
        for failure in self.failures:
            warnings.warn(failure, GemelWarning, stacklevel=3)
        warned = (f"{name}: {note}" for name in runs for each in runs[name] for note in each.history.notes)
        return Comparison(
            self.ledger.conditions,
            {name: task.method for name, task in self.tasks.items()},
            tuple(standings_of(runs, {seed: self.ledger.tfidf[seed] for seed in seeds})),
            tuple(map(cost_of, runs.values())),
            runs,
            (*self.failures, *dict.fromkeys(warned)),
        )

    def _record(self, **changes: object) -> None:
        self.ledger = self.ledger.model_copy(update=changes)
        if self.out:
            self.ledger.save(self.out)
