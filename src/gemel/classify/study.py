"""Labelled rows with their features computed once, from which heads are fitted on any of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from gemel.classify.blocks import COUNTS, HABITS, META, PUBLISHED, Blocks, role, take
from gemel.classify.choices import Choices
from gemel.classify.features import Features
from gemel.classify.fitting import MOST_PAIRED_ROWS, Fitter, Rows, View
from gemel.classify.linear import LinearPredictor
from gemel.classify.members import Member, encoders_of
from gemel.classify.metadata import Metadata
from gemel.classify.mix import Mix
from gemel.classify.predictor import Chances, Predictor
from gemel.classify.self_training import Pool
from gemel.classify.threads import BLAS
from gemel.classify.wording import Wording
from gemel.data import Sets
from gemel.model import Model
from gemel.vectors.encoder import Encoder

if TYPE_CHECKING:
    from gemel.neural.attention_maps import AttentionMaps, AttentionMapTrainer

System = Literal["gemel", "tfidf", "untrained", "items", "metadata", "counts"]

FEWEST_UNLABELLED = 200


class Study:
    """Made by `Classifier.study`. A system is the classifier itself or one of its rivals."""

    is_slow = False  # to fit

    def __init__(
        self,
        model: Model,
        rows: Sets,
        labels: Mapping[str, NDArray[Any]],
        groups: NDArray[Any] | None,
        unlabelled: Sequence[Any],
        choices: Choices,
    ) -> None:
        """`labels` has each label column by its name. The `unlabelled` rows are sets if `rows` are."""
        self.model, self.names, self.are_sets = model, tuple(labels), rows.offsets is not None
        self.classes = [np.unique(column) for column in labels.values()]
        self.labels = np.column_stack([*map(np.searchsorted, self.classes, labels.values())])
        keys = list(map(self._key, rows.rows()))
        numbers = {key: number for number, key in enumerate(keys)}
        self._groups = np.array([numbers[key] for key in keys]) if groups is None else groups
        every = [*rows.rows(), *(row for row in unlabelled if self._key(row) not in numbers)]
        self._rows, self._choices = Sets.of(every) if self.are_sets else Sets(every), choices
        self._merge = ("mean" if choices.merge == "auto" else choices.merge) if self.are_sets else None
        cleans = model.recipe is None or model.recipe.preparation.boilerplate
        is_text = model.encoder.kind == "text"
        self._bare = Features((), Wording.learn(self._rows, boilerplate=cleans) if is_text else None)
        self._clean = self._bare.cleaned(self._rows)
        self._views: dict[System, View] = {}
        self._fitter = Fitter(self.labels, [*map(len, self.classes)], self._groups, choices)

    @property
    def rivals(self) -> tuple[System, ...]:
        """Beside metadata, `items` is the classifier without it, and `metadata` without the items."""
        halves: tuple[System, ...] = ("items", "metadata") if self._choices.meta else ()
        if self.model.kind == "text":
            return *halves, "untrained", "tfidf"
        counts: tuple[System, ...] = ("counts",) if self.are_sets else ()
        return *halves, *counts, "untrained"

    def expect(self, folds: int) -> None:
        """Before any fit: the classifier and its rivals will be scored on at least so many folds."""

    def affordable(self, folds: int) -> int:
        """After the classifier's own fit: how many of so many folds there is time for."""
        return folds

    def attention(self, without: Sequence[int] = ()) -> AttentionMaps | None:
        """The layer that draws heat maps, learned from the rows but those; None for texts."""
        if self.model.kind == "text":
            return None
        return self._survey.fit(without)

    def fit(self, system: System = "gemel", rows: Sequence[int] | Rows | None = None) -> Predictor:
        return self._linear(system, rows)

    def _linear(self, system: System, rows: Sequence[int] | Rows | None) -> LinearPredictor:
        """Choose a mix and fit a head for each label column, on these `rows` alone."""
        chosen = np.arange(len(self.labels)) if rows is None else np.asarray(rows)
        with BLAS.at_most(self._choices.threads):
            view = self._with_tables(system, chosen)
            columns = self._fitter.fit(view, chosen)
        used = {name for column in columns for name in column.head.weights}
        return LinearPredictor(view.features.only(used), columns)

    def held_out(
        self, system: System, train_rows: Sequence[int] | Rows, test_rows: Sequence[int] | Rows
    ) -> tuple[Predictor, Sequence[Chances]]:
        """A predictor that has seen only the labels of `train_rows`, and its answers for `test_rows`."""
        predictor = self._linear(system, train_rows)
        tested = self._rows.take(map(int, test_rows))
        tables = {name: table.transform(tested) for name, table in predictor.features.tables.items()}
        return predictor, predictor.of_blocks(
            {**take(self.view(system).blocks, np.asarray(test_rows)), **tables}
        )

    def view(self, system: System) -> View:
        """Without metadata, which differs from fold to fold."""
        system = "gemel" if system == "items" else system
        if system not in self._views:
            features, blocks = self._features(system)
            count = len(self.labels)
            merge = self._merge if blocks else None
            pooled = blocks and system != "tfidf" and count <= MOST_PAIRED_ROWS
            pool = None
            if pooled and len(self._rows) - count >= FEWEST_UNLABELLED:
                weights = Mix.default(blocks, self_training=True, merge=merge).weights
                pool = Pool.of({name: block[count:] for name, block in blocks.items() if weights[name]})
            self._views[system] = View(features, take(blocks, np.arange(count)), pool, merge)
        return self._views[system]

    def _with_tables(self, system: System, rows: Rows) -> View:
        """Gaps are filled, and numbers scaled, by the `rows` that are trained on."""
        view, meta = self.view(system), self._choices.meta
        if system != "counts" and (system in ("items", "tfidf") or not meta):
            return view
        name = COUNTS if system == "counts" else META
        table = Metadata.learn(self._rows.take(map(int, rows)), meta if name == META else None)
        blocks = {**view.blocks, name: table.transform(self._rows.take(range(len(self.labels))))}
        return replace(view, features=replace(view.features, tables={name: table}), blocks=blocks)

    def _key(self, row: Any) -> object:
        """Equal for copies of a text, and for sets of the same texts."""
        if self.are_sets:
            return frozenset(item if isinstance(item, str) else item.identity for item in row)
        return row if isinstance(row, str) else row.identity

    @cached_property
    def _survey(self) -> AttentionMapTrainer:
        from gemel.neural.attention_maps import AttentionMapTrainer

        labelled = self._rows.take(range(len(self.labels))), self.labels
        return AttentionMapTrainer(self.model.encoder, *labelled, self._choices.seed, self._choices.threads)

    @cached_property
    def _worded(self) -> tuple[Wording | None, Blocks]:
        wording = self._bare.wording
        return wording.with_blocks(self._rows, self._clean) if wording else (None, {})

    def _features(self, system: System) -> tuple[Features, Blocks]:
        if system in ("metadata", "counts"):
            return self._bare, {}
        worded = self._choices.ngrams or system == "tfidf"
        wording, blocks = self._worded if worded else (self._bare.wording, {})
        if system == "tfidf":
            return Features((), wording), {name: block for name, block in blocks.items() if name != HABITS}
        encoders = encoders_of(self.model.encoder)
        if system == "untrained":
            encoders = _untrained(encoders, self.model.history.seed, alone=not blocks)
        learned = [
            Member.learn(name, each, self._clean, self._choices.merge) for name, each in encoders.items()
        ]
        encoded = {name: block for _, each in learned for name, block in each.items()}
        return Features(tuple(member for member, _ in learned), wording), {**encoded, **blocks}


def _untrained(encoders: Mapping[str, Encoder], seed: int, *, alone: bool) -> dict[str, Encoder]:
    """A published encoder is slow, so it is left out, unless nothing else would be left."""
    own = {name: encoder for name, encoder in encoders.items() if role(name) != PUBLISHED}
    return {name: encoder.untrained(seed) for name, encoder in (own or (encoders if alone else {})).items()}
