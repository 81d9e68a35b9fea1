"""The runs that a comparison has finished. They are saved after each, so that a stopped one can go on."""

from __future__ import annotations

from pathlib import Path

from pydantic import BaseModel, ConfigDict

from gemel.errors import GemelError
from gemel.history import History
from gemel.recipes import Recipe
from gemel.storage.bundle import Bundle, load_bundle, save_bundle
from gemel.storage.manifest import MANIFEST

KIND = "comparison"

Scores = dict[str, dict[str, float]]
"""Task -> part -> score out of 100, NaN where there is none. A task's first part sums up the others."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")


class Conditions(_Record):
    """What all runs must share to be compared. The corpus and each task are known by a digest."""

    corpus: str
    labels: int
    tasks: dict[str, str]
    budget: float | None = None
    steps: int | None = None
    threads: int
    device: str


class Point(_Record):
    seconds: float
    scores: Scores


class Run(_Record):
    """One recipe, trained with one seed. Its first point is the untrained encoder, and its last the model."""

    recipe: Recipe
    history: History
    points: tuple[Point, ...]
    untrained_layers: Scores | None = None  # of random layers over the trained table, where there are both
    kept: int  # parameters
    peak_bytes: int


class RunLog(_Record):
    conditions: Conditions
    runs: tuple[Run, ...] = ()
    tfidf: dict[int, Scores] = {}  # by seed

    def find_run(self, recipe: Recipe, seed: int) -> Run | None:
        return next((r for r in self.runs if (r.recipe.name, r.history.seed) == (recipe.name, seed)), None)

    def save(self, out: Path) -> None:
        save_bundle(Bundle(KIND, {"ledger": self.model_dump_json(exclude_none=True)}), out)

    @staticmethod
    def resume(out: Path, conditions: Conditions, recipes: list[Recipe]) -> RunLog:
        """Return the log in `out`, which must agree with these arguments; or a new one if there is none."""
        if not (out / MANIFEST).exists():
            return RunLog(conditions=conditions)
        log = RunLog.model_validate_json(load_bundle(out).documents["ledger"])
        changed = [name for name, value in conditions if getattr(log.conditions, name) != value]
        had = {run.recipe.name: run.recipe.model_dump() for run in log.runs}
        changed += [f"recipe {r.name}" for r in recipes if r.name in had and had[r.name] != r.model_dump()]
        if changed:
            raise GemelError(
                f"The comparison in {out} differs in its {' and '.join(changed)}; give the same arguments "
                "to go on with it, name another folder, or start again with --force."
            )
        return log
