"""A study whose encoders are fine-tuned anew for every fit. Rivals without one keep a linear head."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from gemel.classify.blocks import META
from gemel.classify.fitting import Rows
from gemel.classify.metadata import Metadata
from gemel.classify.predictor import Chances, Predictor
from gemel.classify.schedule import Schedule
from gemel.classify.study import Study, System
from gemel.classify.tuned.plan import Plan, Tuning
from gemel.classify.tuned.predictor import TunedPredictor, beside_items
from gemel.history import StageHistory
from gemel.neural.device import as_device, on_threads, seeded
from gemel.neural.finetune import FinetuneStage, Frozen, SetLearner, Trainable, make_trainable
from gemel.neural.finetune.stage import VALIDATED_STEPS
from gemel.progress import Listener, Progress, clock_time
from gemel.training.budget import Budget
from gemel.training.loop import train
from gemel.vectors.encoder import Encoder
from gemel.vectors.splits import stratified_split

TUNED = ("gemel", "untrained")
MOST_VALIDATION_ROWS, ENOUGH_VALIDATION_ROWS = 1000, 100


class TunedStudy(Study):
    """The plan's time is for all of its fits together."""

    is_slow = True

    def __init__(self, plan: Plan, listener: Listener, *study: Any) -> None:
        super().__init__(*study)
        self._plan, self._listener = plan, listener
        self._settings = plan.settings(self.model.recipe)
        if not self.are_sets:
            self._settings = self._settings.model_copy(update={"merge": "mean", "subset": 1})
        self._labelled = self._clean.take(range(len(self.labels)))
        self._frozen: dict[System, Frozen] = {}
        self._schedule = Schedule.learn(self._labelled)
        self._seconds, self._spent = plan.seconds, 0.0  # for one fit, and on all so far

    def expect(self, folds: int) -> None:
        if self._plan.seconds:
            self._seconds = self._plan.seconds / (1 + len(TUNED) * folds if folds else len(TUNED))

    def affordable(self, folds: int) -> int:
        if not (self._plan.seconds and self._seconds):
            return folds
        left = self._plan.seconds - self._spent
        folds = min(max(int(left / (len(TUNED) * self._spent)), 1), folds)
        self._seconds = self._seconds if folds == 1 else min(self._seconds, left / (len(TUNED) * folds))
        return folds

    def fit(self, system: System = "gemel", rows: Sequence[int] | Rows | None = None) -> Predictor:
        if system not in TUNED:
            return super().fit(system, rows)
        chosen = np.arange(len(self.labels)) if rows is None else np.asarray(rows)
        with on_threads(self._choices.threads), ThreadPoolExecutor(1) as pool:
            predictor = self._tune(system, chosen, pool)
        self._spent += predictor.tuning.history.seconds
        return predictor

    def held_out(
        self, system: System, train_rows: Sequence[int] | Rows, test_rows: Sequence[int] | Rows
    ) -> tuple[Predictor, Sequence[Chances]]:
        if system not in TUNED:
            return super().held_out(system, train_rows, test_rows)
        predictor = self.fit(system, train_rows)
        return predictor, predictor.probabilities(self._rows.take(map(int, test_rows)))

    def _trainable(self, system: System) -> Trainable:
        if system in self._frozen:
            return self._frozen[system]
        encoder: Encoder = self.model.encoder
        if system == "untrained":
            encoder = encoder.untrained(self.model.history.seed)
        if self._settings.encoder_pace:
            return make_trainable(encoder, self._labelled.items)
        self._frozen[system] = Frozen(encoder, encoder.encode(self._labelled.items, sublinear_tf=True))
        return self._frozen[system]

    def _tune(self, system: System, rows: Rows, pool: ThreadPoolExecutor) -> TunedPredictor:
        seed, trainable, bounds = (
            self._choices.seed,
            self._trainable(system),
            np.asarray(self._labelled.bounds),
        )
        features, meta = self._bare, self._choices.meta
        if meta:
            features = replace(features, tables={META: Metadata.learn(self._rows.take(map(int, rows)), meta)})
        beside = beside_items(self._labelled, features, self._schedule)
        most = np.clip(VALIDATED_STEPS * trainable.capacity, ENOUGH_VALIDATION_ROWS, MOST_VALIDATION_ROWS)
        share = min(self._settings.validation, most / len(rows))
        kept, aside = stratified_split(
            self.labels[rows], self._groups[rows], share, np.random.default_rng(seed)
        )
        if not 8 <= len(aside) <= 0.6 * len(rows):
            kept, aside = np.arange(len(rows)), aside[:0]
        count = self._schedule.count if self._schedule else 1
        with seeded(seed):
            learner = SetLearner(trainable, bounds, self.labels, rows[kept], self._settings, beside, count)
        stage = FinetuneStage(learner, rows[aside], seed, pool, as_device(self._plan.device))
        allowance = Budget(self._plan.steps or stage.enough_steps, self._seconds)
        whose = "the classifier" if system == "gemel" else "a rival with the untrained encoder"
        limit = f", for at most {clock_time(allowance.seconds)}" if allowance.seconds else ""
        self._listener(Progress(f"Training {whose} on {len(rows):,} rows{limit}."))
        history = self._run(stage, allowance)
        encoder, network = stage.best()
        late = not stage.should_stop and history.steps < allowance.steps
        counts = len(kept), len(aside)
        tuning = Tuning(network.settings, history, stage.best_step, *counts, late)
        return TunedPredictor(features, self._schedule, encoder, network, tuning)

    def _run(self, stage: FinetuneStage, allowance: Budget) -> StageHistory:
        start = history = StageHistory(
            targets=stage.targets, neural=True, finished=True, parameters=stage.parameters
        )
        for history in train(stage, allowance, start):
            done = allowance.progress(history.steps, history.seconds)
            left = history.seconds * (1 - done) / done
            self._listener(Progress("fine-tuning", history.steps, done, left, history.samples[-1].losses))
            if stage.should_stop:
                break
        return history
