"""Taking a recipe's stages through the loop, with progress, checkpoints and a clean stop."""

import signal
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gemel.history import StageHistory
from gemel.model import Model
from gemel.pretraining import health
from gemel.pretraining.allowance import Allowance
from gemel.pretraining.checkpoint import Checkpoint
from gemel.pretraining.loop import Stage, train
from gemel.pretraining.progress import Listener, Progress
from gemel.pretraining.stopping import stop_requests
from gemel.recipes import Recipe
from gemel.table.kernels.compiling import on_compiling
from gemel.table.stage import TableStage
from gemel.text.corpus import Corpus

COMPILING = "Compiling a kernel for this processor. It is kept for later runs, and is not on the budget."


@dataclass(frozen=True)
class Training:
    corpus: Corpus
    recipe: Recipe
    threads: int
    listener: Listener
    out: Path | None
    seconds_between_checkpoints: float

    def run(self, start: Checkpoint) -> Model:
        """The model after the last stage or, if the user stops the run, as it then stands."""
        model, state = start.model, start.state
        first = max(len(model.history.stages) - 1, 0)
        with ThreadPoolExecutor(self.threads) as pool:
            stage = self._make_stage(first, model, pool)  # nothing can be lost yet, so Ctrl-C acts at once
            with stop_requests() as requests:
                for number in range(first, len(self.recipe.stages)):
                    if number > first:
                        stage = self._make_stage(number, model, pool)
                    if number < len(model.history.stages):
                        stage.restore(state)
                    else:
                        begun = StageHistory(targets=tuple(self.recipe.stages[number].targets.named()))
                        model = _with_stages(model, *model.history.stages, begun)
                    model = self._run_stage(stage, model, requests)
                    if requests:
                        self._save(stage, model)
                        if signal.SIGTERM in requests:
                            raise SystemExit(128 + signal.SIGTERM)
                        return model
        return replace(model, history=model.history.model_copy(update={"finished": True}))

    def _make_stage(self, number: int, model: Model, pool: Executor) -> Stage:
        settings = self.recipe.stages[number]
        seed = int(np.random.default_rng([model.history.seed, number]).integers(2**63))
        with on_compiling(lambda: self.listener(Progress(COMPILING))):
            return TableStage(model.encoder, self.corpus, settings, seed, pool, self.threads)

    def _run_stage(self, stage: Stage, model: Model, requests: list[int]) -> Model:
        allowance, history = self._allowance(stage, model), model.history.stages[-1]
        last_saved = time.monotonic()
        try:
            for history in train(stage, allowance, model.history.stages[-1]):
                self._report(model, allowance, history)
                if requests:
                    break
                if time.monotonic() - last_saved >= self.seconds_between_checkpoints:
                    self._save(stage, self._snapshot(stage, model, history))
                    last_saved = time.monotonic()
        except KeyboardInterrupt:  # from the listener, or from a handler of the program's own
            requests.append(signal.SIGINT)
        return self._snapshot(stage, model, history.model_copy(update={"finished": not requests}))

    def _allowance(self, stage: Stage, model: Model) -> Allowance:
        """The stage's share of what the stages before it have left."""
        *done, _ = model.history.stages
        shares = [settings.share for settings in self.recipe.stages[len(done) :]]
        share = shares[0] / sum(shares)
        if model.history.budget is None:
            return Allowance(round(share * ((model.history.steps or 0) - sum(each.steps for each in done))))
        return Allowance(
            stage.enough_steps, share * (model.history.budget - sum(each.seconds for each in done))
        )

    def _snapshot(self, stage: Stage, model: Model, history: StageHistory) -> Model:
        encoder, done = stage.encoder(), model.history.stages[:-1]
        health.check_rows(encoder, history, collapse=self.recipe.stages[len(done)].stop_on_collapse)
        return _with_stages(replace(model, encoder=encoder), *done, history)

    def _save(self, stage: Stage, model: Model) -> None:
        if self.out:
            Checkpoint(model, stage.state()).save(self.out)

    def _report(self, model: Model, allowance: Allowance, history: StageHistory) -> None:
        *done, _ = model.history.stages
        shares = [settings.share for settings in self.recipe.stages]
        within = allowance.progress(history.steps, history.seconds)
        fraction = (sum(shares[: len(done)]) + within * shares[len(done)]) / sum(shares)
        spent = history.seconds + sum(each.seconds for each in done)
        left = min(spent / fraction, model.history.budget or float("inf")) - spent
        step = history.steps + sum(each.steps for each in done)
        self.listener(
            Progress(" and ".join(history.targets), step, fraction, max(left, 0), history.samples[-1].losses)
        )


def _with_stages(model: Model, *stages: StageHistory) -> Model:
    return replace(model, history=model.history.model_copy(update={"stages": stages}))
