"""A classifier's parameters, and the study that they make of labelled rows."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from gemel.classify.checking import as_groups, check_meta, check_rows
from gemel.classify.choices import Choices
from gemel.classify.estimator import ModelEstimator
from gemel.classify.given import as_rows
from gemel.classify.pile import pile_of, pretrained
from gemel.classify.study import Study
from gemel.classify.tuned.plan import FineTune, Plan
from gemel.data import as_label_columns
from gemel.data.reading import warn
from gemel.model import AnyModel
from gemel.progress import Listener, as_listener
from gemel.recipes import Recipe
from gemel.validation import as_seconds, check_device


class Preparing(ModelEstimator):
    """The half of `Classifier` that comes before any head. That class explains the parameters."""

    def __init__(
        self,
        model: AnyModel | None = None,
        *,
        unlabelled: Any = None,
        recipe: str | os.PathLike[str] | Recipe | None = None,
        budget: str | float | None = None,
        steps: int | None = None,
        merge: str = "auto",
        ngrams: bool | Literal["auto"] = "auto",
        finetune: FineTune = None,
        item: str | list[str] | None = None,
        meta: str | Sequence[str] = (),
        until: str | float | None = None,
        seed: int = 0,
        threads: int | None = None,
        device: str = "auto",
    ) -> None:
        self.model = model
        self.unlabelled = unlabelled
        self.recipe = recipe
        self.budget = budget
        self.steps = steps
        self.merge = merge
        self.ngrams = ngrams
        self.finetune = finetune
        self.item = item
        self.meta = meta
        self.until = until
        self.seed = seed
        self.threads = threads
        self.device = device

    def study(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        progress: bool | Listener | None = None,
        checkpoints: Path | None = None,
        force: bool = False,
    ) -> Study:
        """The slow half of `fit`: pretraining and features, from which many heads can be fitted.

        `checkpoints` is a folder that keeps the pretraining, which a later call takes up; `force` gives up
        another run there.
        """
        choices, model = self._choices(), None if self.model is None else self._given_model()
        rows = as_rows(X, self.item, model.kind if model else None, self.until, choices.meta)
        labels, groups = as_label_columns(y), as_groups(groups)
        check_rows(rows, labels, groups)
        if choices.meta:
            check_meta(rows, choices.meta)
        if rows.offsets is None and self.merge != "auto":
            warn(f"The merge {self.merge} has no effect on single items; --set gathers them into sets.")
        plan = Plan.of(
            self.finetune, "auto" if rows.offsets is None else self.merge, self.ngrams, self.device
        )
        pile = pile_of(self.unlabelled, rows, self.item, choices.seed)
        if model is None:
            corpus, usual = pile.for_pretraining()
            settings = {
                name: getattr(self, name) for name in ("budget", "steps", "seed", "threads", "device")
            }
            settings |= {"out": checkpoints, "resume": checkpoints is not None, "force": force}
            model = pretrained(corpus, recipe=self.recipe or usual, progress=progress, **settings)
        given = model, rows, labels, groups, pile.rows(), choices
        return plan.study(as_listener(progress), *given) if plan else Study(*given)

    def _choices(self) -> Choices:
        check_device(self.device)
        if self.budget is not None:
            as_seconds(self.budget)
        return Choices.of(self.merge, self.ngrams, self.seed, self.threads, self.meta)
