"""From a Classifier's `finetune` and `merge` to what is trained, and for how long."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ValidationError

from gemel.classify.predictor import Predictor
from gemel.classify.study import Study
from gemel.errors import GemelError
from gemel.history import StageHistory
from gemel.model import Model
from gemel.progress import Listener
from gemel.recipes import Recipe
from gemel.recipes.finetuning import TRAINED_MERGES, FineTuning
from gemel.storage.bundle import Bundle
from gemel.validation import as_count, as_seconds

FineTune = str | float | Mapping[str, Any] | None

# A best step beyond this share of the steps suggests that more would help.
LATE = 0.8


@dataclass(frozen=True)
class Plan:
    changes: Mapping[str, Any]  # to the recipe's settings
    seconds: float | None
    steps: int | None
    device: str

    @staticmethod
    def of(finetune: FineTune, merge: str, ngrams: object, device: str) -> Plan | None:
        """None for a linear head. What is wrong is refused here, before any long work."""
        if finetune is None and merge not in TRAINED_MERGES:
            return None
        if ngrams is True:
            raise GemelError("Fine-tuning and the trained merges use no n-grams; leave ngrams at auto.")
        changes = dict(finetune) if isinstance(finetune, Mapping) else {"budget": finetune}
        changes = {
            name: each.item() if isinstance(each, np.generic) else each for name, each in changes.items()
        }
        budget, steps = changes.pop("budget", None), changes.pop("steps", None)
        if budget is not None and steps is not None:
            raise GemelError("Fine-tuning was given a budget and a number of steps; give one of them.")
        if finetune is None:
            changes["encoder_pace"] = 0
        if merge != "auto":
            changes["merge"] = merge
        seconds = None if budget is None else as_seconds(budget, "time for fine-tuning")
        plan = Plan(changes, seconds, None if steps is None else as_count(steps, "steps", 1), device)
        plan.settings(None)
        from gemel.neural.device import as_device

        as_device(device)
        return plan

    def study(self, listener: Listener, *study: Any) -> Study:
        """From the arguments of a `Study`."""
        from gemel.classify.tuned.study import TunedStudy

        return TunedStudy(self, listener, *study)

    def settings(self, recipe: Recipe | None) -> FineTuning:
        usual = (recipe and recipe.finetune) or FineTuning()
        try:
            return FineTuning.model_validate(usual.model_dump() | dict(self.changes))
        except ValidationError as error:
            first = error.errors()[0]
            names = ", ".join(["budget", "steps", *FineTuning.model_fields])
            unknown = first["type"] == "extra_forbidden"
            problem = f"there is no such setting; give {names}" if unknown else first["msg"].lower()
            raise GemelError(f"In finetune, at {first['loc'][0]}: {problem}.") from None


def read_tuned(bundle: Bundle, model: Model) -> Predictor:
    from gemel.classify.tuned.predictor import TunedPredictor

    return TunedPredictor.from_bundle(bundle, model)


@dataclass(frozen=True)
class Tuning:
    """How a classifier was trained."""

    settings: FineTuning  # with the subset that was used
    history: StageHistory
    best_step: int  # whose state was kept
    rows: int  # trained on
    validation_rows: int
    out_of_time: bool

    @property
    def summary(self) -> str:
        settings, steps = self.settings, self.history.steps
        trained = "the head" if settings.subset == 1 else f"the merge {settings.merge} and the head"
        trained += " together with the encoder" if settings.encoder_pace else " on the frozen encoder"
        subsets = "" if settings.subset == 1 else f", in subsets of {settings.subset} items"
        sentences = [f"Trained {trained}: {steps:,} steps on {self.rows:,} rows{subsets}."]
        if not self.validation_rows:
            sentences.append("No rows were set aside, so nothing stopped it early or calibrated it.")
        else:
            sentences.append(
                f"Step {self.best_step:,} was kept, the best on {self.validation_rows:,} other rows."
            )
            if self.out_of_time and self.best_step > LATE * steps:
                sentences.append("It was still improving when the time ran out.")
        return " ".join(sentences)
