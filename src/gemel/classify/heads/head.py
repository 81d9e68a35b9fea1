"""The `Head` protocol, the settings that a head is fitted with, and the record of fine-tuning."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from threadpoolctl import ThreadpoolController

from gemel.classify.decision import Decision, Doubles, Hierarchies, decide, decide_tags
from gemel.classify.descriptions import Descriptions
from gemel.classify.explanation import Explanation
from gemel.classify.features.cache import FeatureCache
from gemel.classify.features.featurizer import Blocks, split_batches
from gemel.classify.features.union import FeatureUnion, clean_texts
from gemel.classify.hyperparameters import Hyperparameters
from gemel.classify.novelty import Novelty
from gemel.classify.shares import NamedShares
from gemel.data import Dataset
from gemel.errors import GemelError
from gemel.history import StageHistory
from gemel.media import Regions
from gemel.model import Model
from gemel.progress import Listener
from gemel.recipes import Recipe
from gemel.recipes.settings import TRAINED_MERGES, FineTuning
from gemel.storage.bundle import Bundle
from gemel.validation import as_count, as_seconds
from gemel.vectors.encoder import Floats, Ints

Finetune = str | float | Mapping[str, Any] | None

# A best step beyond this share of the steps suggests that more would help.
LATE = 0.8


class Head(Protocol):
    """Learns from labels, and gives logits. It knows label columns and classes only by their numbers."""

    features: FeatureUnion
    hierarchies: Hierarchies  # the label columns whose answers follow from another's
    thresholds: Doubles | None  # the probability from which each tag is given; None for classes
    novelty: Novelty | None  # `fit_head` adds it; classifiers of version 1 have none

    @classmethod
    def fit(cls, features: FeatureCache, labels: Ints, rows: Ints, config: HeadConfig) -> Self:
        """Return a head that has seen only these `rows` of the `labels`, (rows, label columns).

        Booleans, (rows, tags), stand for one column of tags.
        """

    def forward(self, raw: Dataset, clean: Dataset) -> tuple[Mapping[int, Doubles], Blocks]:
        """Return one batch's calibrated logits by label column, and any blocks that they were made from.

        Logits are (rows, classes), and coarse columns need none.
        """

    @property
    def priors(self) -> Mapping[int, Doubles]:
        """The class shares that it predicts for, by label column."""

    def explain(self, data: Dataset, column: int, k: int) -> list[Explanation]:
        """Return the explanation of each row, with its `k` deciding items and its class as a number.

        Of tags, `column` is the number of one, and the explanation is of what speaks for that.
        """

    def locate(self, row: Dataset, item: int, column: int, slopes: Floats) -> list[Regions]:
        """Return what the places of a row's image or sound add to a column's logits times `slopes`."""

    def to_bundle(self) -> Bundle: ...

    @classmethod
    def from_bundle(cls, bundle: Bundle, model: Model) -> Self: ...

    @property
    def hyperparameters(self) -> list[Hyperparameters]:
        """For the report: those of each label column, if it has any."""
        return []

    @property
    def finetuning(self) -> FinetuneResult | None:
        """For the report: how it was trained, if by gradient descent."""
        return None

    def predict(self, data: Dataset) -> list[Decision]:
        """Return a decision for each label column."""
        nothing = {column: np.empty((0, len(each))) for column, each in self.priors.items()}
        batches = [self._decide(nothing, np.empty(0))]
        for raw in split_batches(data):
            clean = clean_texts(raw, self.features.boilerplate)
            batches.append(self._predict_batch(raw, clean, *self.forward(raw, clean)))
        return [Decision.concat(column) for column in zip(*batches, strict=True)]

    def predict_cached(self, features: FeatureCache, rows: Ints) -> list[Decision]:
        """As `predict`, for `rows` of the cache that the head was fitted from."""
        return self.predict(features.data.take(rows))

    def is_foreign(self, data: Dataset) -> NDArray[np.bool_]:
        """Return which rows are noise or in another language, as against those of an unknown subject."""
        if not (self.novelty and self.novelty.surface and len(data)):
            return np.zeros(len(data), bool)
        batches = (clean_texts(raw, self.features.boilerplate) for raw in split_batches(data))
        return np.concatenate(
            [self.novelty.surface.log_odds(each, self.novelty.model) < 0 for each in batches]
        )

    def _predict_batch(
        self, raw: Dataset, clean: Dataset, logits: Mapping[int, Doubles], blocks: Blocks
    ) -> list[Decision]:
        familiarity = self.novelty.familiarity(raw, clean, blocks) if self.novelty else np.ones(len(raw))
        return self._decide(logits, familiarity)

    def _decide(self, logits: Mapping[int, Doubles], familiarity: Doubles) -> list[Decision]:
        if self.thresholds is not None:
            return [decide_tags(logits[0], self.thresholds, self.priors[0], familiarity)]
        return decide(logits, self.hierarchies, self.priors, familiarity)


@dataclass(frozen=True)
class HeadConfig:
    seed: int = 0
    threads: int = 1
    finetune: Mapping[str, Any] | None = None  # changes to the recipe's settings; None for the linear head
    # For fine-tuning alone:
    seconds: float | None = None
    steps: int | None = None
    device: str = "auto"
    listener: Listener | None = None
    # For both heads. A label column with none is predicted for its labels' shares, adjusted for rarity.
    shares: NamedShares = field(default_factory=dict)
    # For the linear head of single texts. With them, it can be fitted on no rows at all.
    descriptions: Descriptions = field(default_factory=dict)

    @staticmethod
    def parse(finetune: Finetune, merge: str, seed: int, threads: int, device: str) -> HeadConfig:
        """Return the settings for a `Classifier`'s parameters. What is wrong is refused before any work."""
        if finetune is None and merge not in TRAINED_MERGES:
            return HeadConfig(seed, threads)
        given = finetune if isinstance(finetune, Mapping) else {"budget": finetune}
        changes = {
            name: each.item() if isinstance(each, np.generic) else each for name, each in given.items()
        }
        budget, steps = changes.pop("budget", None), changes.pop("steps", None)
        if budget is not None and steps is not None:
            raise GemelError("Fine-tuning was given a budget and a number of steps; give one of them.")
        if finetune is None:
            changes["encoder_pace"] = 0
        if merge != "auto":
            changes["merge"] = merge
        seconds = None if budget is None else as_seconds(budget, "time for fine-tuning")
        steps = None if steps is None else as_count(steps, "steps", 1)
        config = HeadConfig(seed, threads, changes, seconds, steps, device)
        config.finetune_settings(None)
        from gemel.neural.device import as_device  # names the extra, if PyTorch is missing

        as_device(device)
        return config

    def finetune_settings(self, recipe: Recipe | None) -> FineTuning:
        """Return the recipe's `[finetune]` table with the user's changes."""
        defaults = (recipe and recipe.finetune) or FineTuning()
        try:
            return FineTuning.model_validate({**defaults.model_dump(), **(self.finetune or {})})
        except ValidationError as error:
            first, names = error.errors()[0], ", ".join(["budget", "steps", *FineTuning.model_fields])
            unknown = first["type"] == "extra_forbidden"
            problem = f"there is no such setting; give {names}" if unknown else first["msg"].lower()
            raise GemelError(f"In finetune, at {first['loc'][0]}: {problem}.") from None


@dataclass(frozen=True)
class FinetuneResult:
    """How a fine-tuned head was trained."""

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


def limit_blas(threads: int) -> AbstractContextManager[object]:
    """Lower the threads of BLAS for a while. A lower limit, such as that of `n_jobs`, is left alone."""
    blas = _find_blas()
    return (
        blas.limit(limits=threads)
        if any(each["num_threads"] > threads for each in blas.info())
        else nullcontext()
    )


@cache
def _find_blas() -> Any:
    """Searching the loaded libraries takes milliseconds, and a report fits a score of heads."""
    return ThreadpoolController().select(user_api="blas")
