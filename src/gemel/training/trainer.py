"""`Trainer`: takes a recipe's stages through the loop, with progress, checkpoints and a clean stop."""

import signal
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from gemel.distributed import LostRankError
from gemel.history import StageHistory
from gemel.media import MediaCorpus
from gemel.model import Model
from gemel.progress import Progress
from gemel.recipes import Recipe
from gemel.signals import record_signals
from gemel.table.kernels.compiling import on_compiling
from gemel.text.corpus import Corpus
from gemel.training.checkpoint import Checkpoint
from gemel.training.config import RunConfig
from gemel.training.diagnostics import check_encoder
from gemel.training.loop import Budget, TrainingStage, train
from gemel.training.stages import open_stage
from gemel.vectors.teacher import TeacherVectors

COMPILING = "Compiling a kernel for this processor. It is kept for later runs, and is not on the budget."
SNAPSHOTS = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Trainer:
    """Trains a recipe's stages in turn. The stage under way is the last in the model's history."""

    corpus: Corpus | MediaCorpus
    recipe: Recipe
    config: RunConfig
    teacher: TeacherVectors | None = None

    def run(self, checkpoint: Checkpoint) -> Model:
        """Train on from `checkpoint`. Return the finished model or, after a stop, the model as it stands."""
        model, first = checkpoint.model, max(len(checkpoint.model.history.stages) - 1, 0)
        with ExitStack() as stack:
            for number in range(first, len(self.recipe.stages)):
                with ExitStack() as engine:
                    stage, model = self._start_stage(number, replace(checkpoint, model=model), engine)
                    if number == first:  # until now nothing could be lost, so Ctrl-C acted at once
                        signals = stack.enter_context(record_signals())
                    model = self._run_stage(stage, model, signals)
                    if not model.history.stages[-1].finished:
                        self._save_stopped(stage, model)
                        if signal.SIGTERM in signals:
                            raise SystemExit(128 + signal.SIGTERM)
                        return model
        return model.with_history(finished=True)

    def _start_stage(
        self, number: int, checkpoint: Checkpoint, engine: ExitStack
    ) -> tuple[TrainingStage, Model]:
        """Build the stage, and either restore it or add it to the model's history."""
        model, settings, config = checkpoint.model, self.recipe.stages[number], self.config
        own = config.targets if number == len(self.recipe.stages) - 1 else {}
        seed = int(np.random.default_rng([config.seed, number]).integers(2**63))
        with on_compiling(lambda: config.listener(Progress(COMPILING))):
            stage = engine.enter_context(
                open_stage(self.corpus, model, settings, own, seed, config, self.teacher)
            )
        if number < len(model.history.stages):
            stage.restore(checkpoint.state)
            return stage, model
        history = StageHistory(
            targets=(*settings.targets.named(), *own),
            neural=settings.network is not None,
            parameters=stage.parameters,
            discarded=stage.discarded,
        )
        return stage, model.with_history(stages=(*model.history.stages, history))

    def _run_stage(self, stage: TrainingStage, model: Model, signals: list[int]) -> Model:
        config, budget, history = self.config, self._budget(stage, model), model.history.stages[-1]
        last_saved, before = time.monotonic(), self._progress(model, budget, history).fraction
        stopped = False
        try:
            for history in train(stage, budget, model.history.stages[-1], config.ranks):
                if not signals:  # else the terminal may be gone, so nothing is shown
                    config.listener(progress := self._progress(model, budget, history))
                    if config.snapshots and any(before < share <= progress.fraction for share in SNAPSHOTS):
                        config.snapshots(self._snapshot(stage, model, history))
                    before = progress.fraction
                if stopped := self._must_stop(signals):
                    break
                if config.ranks.is_first and time.monotonic() - last_saved >= config.checkpoint_seconds:
                    checked = self._snapshot(stage, model, history)
                    if config.out:
                        Checkpoint(checked, stage.state()).save_or_warn(config.out)
                    last_saved = time.monotonic()
        except KeyboardInterrupt:  # from the listener, or from a handler of the program's own
            signals.append(signal.SIGINT)
            stopped = self._must_stop(signals)
        except LostRankError:
            self._save_stopped(stage, self._snapshot(stage, model, history))
            raise
        return self._snapshot(stage, model, history.model_copy(update={"finished": not stopped}))

    def _must_stop(self, signals: list[int]) -> bool:
        """Whether any rank has had a signal, which stops them all."""
        received = {number for each in self.config.ranks.all_gather(set(signals)) for number in each}
        signals += received
        return bool(received)

    def _save_stopped(self, stage: TrainingStage, model: Model) -> None:
        if self.config.out and self.config.ranks.is_first:
            Checkpoint(model, stage.state()).save(self.config.out)

    def _budget(self, stage: TrainingStage, model: Model) -> Budget:
        """Return the stage's share of what the stages before it have left."""
        *done, _ = model.history.stages
        shares = [settings.share for settings in self.recipe.stages[len(done) :]]
        share = shares[0] / sum(shares)
        if self.config.budget is None:
            left = (self.config.steps or 0) - sum(each.steps for each in done)
            return Budget(round(share * left), None, stage.stride)
        seconds = self.config.budget - sum(each.seconds for each in done)
        return Budget(stage.enough_steps, share * seconds, stage.stride)

    def _snapshot(self, stage: TrainingStage, model: Model, history: StageHistory) -> Model:
        """Return the model as it stands. Raises if it has diverged or collapsed."""
        *done, _ = model.history.stages
        model = replace(model, encoder=stage.encoder())
        check_encoder(model, self.corpus, history, collapse=self.recipe.stages[len(done)].stop_on_collapse)
        return model.with_history(stages=(*done, history))

    def _progress(self, model: Model, budget: Budget, history: StageHistory) -> Progress:
        *done, _ = model.history.stages
        shares = [settings.share for settings in self.recipe.stages]
        within = budget.progress(history.steps, history.seconds)
        fraction = (sum(shares[: len(done)]) + within * shares[len(done)]) / sum(shares)
        spent = history.seconds + sum(each.seconds for each in done)
        left = min(spent / (fraction or 1), self.config.budget or float("inf")) - spent
        step = history.steps + sum(each.steps for each in done)
        losses = history.samples[-1].losses if history.samples else {}
        return Progress(" and ".join(history.targets), step, fraction, max(left, 0), losses)
