"""A classifier's parameters: their checks, and how they say that rows are read."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Literal, Self

from gemel.classify.descriptions import can_be_described, choose_descriptions, match_descriptions
from gemel.classify.estimator import ModelMixin
from gemel.classify.features.metadata import check_metadata
from gemel.classify.heads import HeadConfig
from gemel.classify.heads.head import Finetune
from gemel.classify.labels import Classes
from gemel.classify.shares import Shares, parse_shares
from gemel.data import Dataset, as_dataset
from gemel.errors import GemelError, warn
from gemel.model import AnyModel, Model, frames_for
from gemel.published import choose_published
from gemel.recipes import Recipe
from gemel.recipes.settings import TRAINED_MERGES
from gemel.validation import as_count, as_seconds, as_threads, check_device
from gemel.vectors.merges import MERGES


class ClassifierParameters(ModelMixin):
    """What a classifier is before it is fitted. `BaseClassifier` describes each parameter."""

    def __init__(
        self,
        model: AnyModel | None = None,
        *,
        unlabelled: Any = None,
        published: str | None = None,
        teacher: str | None = None,
        recipe: str | os.PathLike[str] | Recipe | None = None,
        budget: str | float | None = None,
        steps: int | None = None,
        merge: str = "auto",
        ngrams: bool | Literal["auto"] = "auto",
        finetune: Finetune = None,
        shares: Shares = None,
        descriptions: Mapping[Any, str] | Sequence[Any] | None = None,
        item: str | list[str] | None = None,
        meta: str | Sequence[str] = (),
        until: str | float | None = None,
        seed: int = 0,
        threads: int | None = None,
        device: str = "auto",
    ) -> None:
        self.model = model
        self.unlabelled = unlabelled
        self.published = published
        self.teacher = teacher
        self.recipe = recipe
        self.budget = budget
        self.steps = steps
        self.merge = merge
        self.ngrams = ngrams
        self.finetune = finetune
        self.shares = shares
        self.descriptions = descriptions
        self.item = item
        self.meta = meta
        self.until = until
        self.seed = seed
        self.threads = threads
        self.device = device

    def check_parameters(self, data: Dataset, classes: Classes | None = None) -> HeadConfig:
        """Refuse, before any long work, what is wrong or does not suit `data`. Return the head's settings."""
        check_device(self.device)
        if self.published is not None:
            choose_published(self.published, data.kind)
        if self.teacher is not None and self.model is not None:
            raise GemelError("A given model is not pretrained, so it cannot have a teacher; drop either.")
        if self.budget is not None:
            as_seconds(self.budget)
        if self.ngrams not in ("auto", True, False):
            raise GemelError(f'ngrams cannot be {self.ngrams!r}; give "auto", True or False.')
        if self.merge not in (merges := ("auto", *MERGES, *TRAINED_MERGES)):
            raise GemelError(f"The merge cannot be {self.merge!r}; give {', '.join(merges)}.")
        if not data.is_sets and self.merge != "auto":
            warn(f"The merge {self.merge} has no effect on single items; --set gathers them into sets.")
        if data.kind == "text" and not any(map(str.strip, data.items)):
            raise GemelError("Every text is empty; check that the right column was given.")
        if self._meta:
            check_metadata(data, self._meta)
        merge, seed = self.merge if data.is_sets else "auto", as_count(self.seed, "seed", 0)
        config = HeadConfig.parse(self.finetune, merge, seed, as_threads(self.threads), self.device)
        if config.finetune is not None and self.ngrams not in ("auto", False):
            raise GemelError("Fine-tuning and the trained merges use no n-grams; leave ngrams at auto.")
        if config.finetune is not None and self.descriptions is not None:
            raise GemelError("Fine-tuning uses no descriptions of the classes; drop one of the two.")
        if classes and can_be_described(data):
            described = match_descriptions(self.descriptions, data)
            config = replace(config, descriptions=choose_descriptions(classes, described))
        if classes and self.shares is not None:
            config = replace(config, shares=parse_shares(self.shares, data, classes))
        return config

    def as_dataset(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        *,
        sample_weight: Any = None,
        model: Model | None = None,
    ) -> Dataset:
        """Return the rows as this classifier reads them. They must be of the `model`'s kind."""
        kind = model.kind if model else None
        data = as_dataset(
            X,
            y,
            groups,
            sample_weight=sample_weight,
            item=self.item,
            meta=self._meta,
            until=self.until,
            kind=kind,
        )
        return frames_for(model.encoder, data) if model else data

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the unlabelled data once fitted. Until then, the workers of `n_jobs` need it."""
        state = dict(vars(self))
        if hasattr(self, "head_") and not isinstance(self.unlabelled, str | os.PathLike | None):
            state["unlabelled"] = _LeftOut()
        return state

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Share the unlabelled data, so that the copy can be fitted again."""
        twin = copy(self)
        twin.__dict__.update(deepcopy({**vars(self), "unlabelled": None}, memo), unlabelled=self.unlabelled)
        return twin

    @property
    def _meta(self) -> tuple[str, ...]:
        return (self.meta,) if isinstance(self.meta, str) else tuple(dict.fromkeys(self.meta))


class _LeftOut:
    """Stands for the unlabelled data in the pickle of a fitted classifier."""

    def __iter__(self) -> Iterator[Any]:
        raise GemelError(
            "A fitted Classifier is pickled without its unlabelled data; "
            "to fit this one again, first call set_params(unlabelled=...) with the data or None."
        )
