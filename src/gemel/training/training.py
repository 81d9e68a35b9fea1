"""Taking a recipe's stages through the loop, with progress, checkpoints and a clean stop."""

import signal
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gemel.distributed import ALONE, LostRankError, Ranks
from gemel.history import StageHistory
from gemel.model import Model
from gemel.progress import Listener, Progress
from gemel.recipes import Recipe
from gemel.signals import record_signals
from gemel.table.kernels.compiling import on_compiling
from gemel.training import diagnostics
from gemel.training.budget import Budget
from gemel.training.checkpoint import Checkpoint
from gemel.training.engines import Engines
from gemel.training.loop import Stage, train

COMPILING = "Compiling a kernel for this processor. It is kept for later runs, and is not on the budget."
SNAPSHOTS = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Training:
    engines: Engines
    recipe: Recipe
    listener: Listener
    out: Path | None = None
    seconds_between_checkpoints: float = float("inf")
    own_targets: Mapping[str, Any] = field(default_factory=dict)  # they join the last stage
    snapshots: Callable[[Model], object] | None = None
    ranks: Ranks = ALONE

    def run(self, start: Checkpoint) -> Model:
        """The model after the last stage or, if the user stops the run, as it then stands."""
        model, state = start.model, start.state
        first = max(len(model.history.stages) - 1, 0)
        with ExitStack() as stack:
            for number in range(first, len(self.recipe.stages)):
                with ExitStack() as engine:
                    stage, model = self._begin(number, model, state, engine)
                    if number == first:  # until now nothing could be lost, so Ctrl-C acted at once
                        requests = stack.enter_context(record_signals())
                    model = self._run_stage(stage, model, requests)
                    if not model.history.stages[-1].finished:
                        self._save_stopped(stage, model)
                        if signal.SIGTERM in requests:
                            raise SystemExit(128 + signal.SIGTERM)
                        return model
        return replace(model, history=model.history.model_copy(update={"finished": True}))

    def _begin(
        self, number: int, model: Model, state: Mapping[str, Any], engine: ExitStack
    ) -> tuple[Stage, Model]:
        settings = self.recipe.stages[number]
        own = self.own_targets if number == len(self.recipe.stages) - 1 else {}
        seed = int(np.random.default_rng([model.history.seed, number]).integers(2**63))
        with on_compiling(lambda: self.listener(Progress(COMPILING))):
            stage = engine.enter_context(self.engines.stage(model, settings, seed, own))
        if number < len(model.history.stages):
            stage.restore(state)
            return stage, model
        begun = StageHistory(
            targets=(*settings.targets.named(), *own),
            neural=settings.network is not None,
            parameters=stage.parameters,
            discarded=stage.discarded,
        )
        return stage, _with_stages(model, *model.history.stages, begun)

    def _run_stage(self, stage: Stage, model: Model, requests: list[int]) -> Model:
        budget, history = self._allowance(stage, model), model.history.stages[-1]
        last_saved, before = time.monotonic(), self._progress(model, budget, history).fraction
        stopped = False
        try:
            for history in train(stage, budget, model.history.stages[-1], self.ranks):
                if not requests:  # else the terminal may be gone, so nothing is shown
                    self.listener(progress := self._progress(model, budget, history))
                    if self.snapshots and any(before < share <= progress.fraction for share in SNAPSHOTS):
                        self.snapshots(self._snapshot(stage, model, history))
                    before = progress.fraction
                if stopped := self._must_stop(requests):
                    break
                if self.ranks.is_first and time.monotonic() - last_saved >= self.seconds_between_checkpoints:
                    checked = self._snapshot(stage, model, history)
                    if self.out:
                        Checkpoint(checked, stage.state()).save_in_passing(self.out)
                    last_saved = time.monotonic()
        except KeyboardInterrupt:  # from the listener, or from a handler of the program's own
            requests.append(signal.SIGINT)
            stopped = self._must_stop(requests)
        except LostRankError:
            self._save_stopped(stage, self._snapshot(stage, model, history))
            raise
        return self._snapshot(stage, model, history.model_copy(update={"finished": not stopped}))

    def _must_stop(self, requests: list[int]) -> bool:
        """A request to one rank is one to all."""
        heard = {number for each in self.ranks.all_gather(set(requests)) for number in each}
        requests += heard
        return bool(heard)

    def _save_stopped(self, stage: Stage, model: Model) -> None:
        if self.out and self.ranks.is_first:
            Checkpoint(model, stage.state()).save(self.out)

    def _allowance(self, stage: Stage, model: Model) -> Budget:
        """The stage's share of what the stages before it have left."""
        *done, _ = model.history.stages
        shares = [settings.share for settings in self.recipe.stages[len(done) :]]
        share = shares[0] / sum(shares)
        if model.history.budget is None:
            left = (model.history.steps or 0) - sum(each.steps for each in done)
            return Budget(round(share * left), None, stage.stride)
        seconds = model.history.budget - sum(each.seconds for each in done)
        return Budget(stage.enough_steps, share * seconds, stage.stride)

    def _snapshot(self, stage: Stage, model: Model, history: StageHistory) -> Model:
        *done, _ = model.history.stages
        model, collapse = (
            replace(model, encoder=stage.encoder()),
            self.recipe.stages[len(done)].stop_on_collapse,
        )
        if model.table:
            diagnostics.check_rows(model.table, history, collapse=collapse and model.table is model.encoder)
        if model.table is not model.encoder:
            diagnostics.check_vectors(self.engines.some_vectors(model.encoder), history, collapse=collapse)
        return _with_stages(model, *done, history)

    def _progress(self, model: Model, budget: Budget, history: StageHistory) -> Progress:
        *done, _ = model.history.stages
        shares = [settings.share for settings in self.recipe.stages]
        within = budget.progress(history.steps, history.seconds)
        fraction = (sum(shares[: len(done)]) + within * shares[len(done)]) / sum(shares)
        spent = history.seconds + sum(each.seconds for each in done)
        left = min(spent / (fraction or 1), model.history.budget or float("inf")) - spent
        step = history.steps + sum(each.steps for each in done)
        losses = history.samples[-1].losses if history.samples else {}
        return Progress(" and ".join(history.targets), step, fraction, max(left, 0), losses)


def _with_stages(model: Model, *stages: StageHistory) -> Model:
    return replace(model, history=model.history.model_copy(update={"stages": stages}))
