"""`FeatureCache`: the features of some rows, computed once, from which any number of heads are fitted."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.classify.features.detector import Detector
from gemel.classify.features.featurizer import Blocks, FeatureConfig, Featurizer
from gemel.classify.features.intensities import calibrate
from gemel.classify.features.self_training import FEWEST_UNLABELLED, SelfTraining
from gemel.classify.features.union import FEATURIZERS, FeatureUnion, clean_texts, find_boilerplate
from gemel.data import Dataset, Reading
from gemel.media import decode_items
from gemel.model import Model
from gemel.vectors.encoder import Encoder, Floats, Ints
from gemel.vectors.logistic import gram_matrix
from gemel.vectors.splits import stratified_folds

T = TypeVar("T")

# Gram matrices are formed for so many rows at most. With more, the labels say enough without self-training.
MOST_GRAM_ROWS = 2500
FEWEST_SUPERVISED = 10  # among fewer rows, what a detector finds is chance
PILE_MEDIA = 500  # images or sounds that are encoded to find the pile's subjects


class FeatureCache:
    """It holds no labels, and computes each block when it is first needed.

    `unlabelled` is a sample of the pile, in random order, and of sets if `data` is. If it holds texts, the
    featurizers learn from it too.
    """

    def __init__(
        self,
        model: Model,
        data: Dataset,
        unlabelled: Dataset | None = None,
        *,
        merge: str = "auto",
        ngrams: bool | Literal["auto"] = "auto",
        meta: tuple[str, ...] = (),
    ) -> None:
        model = calibrate(model, data)
        self.model, self.data, self.groups = model, replace(data, labels={}), data.group_ids
        self.pile, unlabelled = unlabelled, unlabelled if data.kind == "text" else None
        self._raw = Dataset.concat([self.data, unlabelled]) if unlabelled else self.data
        self.config = FeatureConfig(model, find_boilerplate(self._raw, model), merge, ngrams, meta)
        self._clean = clean_texts(self._raw, self.config.boilerplate)
        self.names = tuple(name for name, each in FEATURIZERS.items() if each.applies(data, self.config))
        self._self_trains = len(unlabelled or ()) >= FEWEST_UNLABELLED and len(data) <= MOST_GRAM_ROWS
        self._memo: dict[Hashable, Any] = {}
        self._learned: dict[Detector, Floats] = {}  # in a view from `supervise`, each with its rows' block
        # The numbers by which `clean` and `transform` know the unlabelled rows.
        self.unlabelled_rows: Ints = np.arange(len(data), len(self._raw))

    @staticmethod
    def of_pile(model: Model, sample: Dataset) -> FeatureCache:
        """Return a cache whose rows are a `sample` of the pile, of which any may be labelled later."""
        cache = FeatureCache(model, sample)
        if sample.kind == "text":
            cache.unlabelled_rows = np.arange(len(sample))
            cache._self_trains = len(sample) >= FEWEST_UNLABELLED
        return cache

    def extend(self, more: Dataset) -> FeatureCache:
        """Return a cache with `more` rows after those of `of_pile`. The featurizers learn nothing new."""
        grown, more = copy(self), replace(more, labels={})
        clean = clean_texts(more, self.config.boilerplate)
        grown.data = grown._raw = Dataset.concat([self.data, more])
        grown._clean, grown.groups = Dataset.concat([self._clean, clean]), grown.data.group_ids
        grown._memo = dict(self._memo)
        for name in (name for name in self.names if not FEATURIZERS[name].per_fold):
            featurizer, blocks = self._fit_once(name)
            added = featurizer.transform(more, clean)
            stacked = {block: stack_rows(blocks[block], added[block]) for block in blocks}
            grown._memo[FEATURIZERS[name]] = featurizer, stacked
        return grown

    def select(self, names: Collection[str], *, self_training: bool = True) -> FeatureCache:
        """Return a view with these of the `FEATURIZERS`. All views share what has been computed."""
        view = copy(self)
        view.names = tuple(name for name in FEATURIZERS if name in names)
        view._self_trains = self._self_trains and self_training
        return view

    def supervise(self, labels: NDArray[Any], rows: Ints, seed: int) -> FeatureCache:
        """Return a view for one fit on these `rows`, whose detectors have learned from their `labels`."""
        view, labels = copy(self), labels[rows]
        view._learned = {}
        kinds = [each for name in self.names if issubclass(each := FEATURIZERS[name], Detector)]
        if not kinds or len(rows) < FEWEST_SUPERVISED:
            return view
        folds = stratified_folds(labels.astype(np.int64), self.groups[rows], np.random.default_rng(seed))
        classes = [labels] if labels.dtype == bool else [c[:, None] == np.unique(c) for c in labels.T]
        targets = np.hstack(classes, dtype=np.float32)
        for kind in (kind for kind in kinds if targets.shape[1] <= kind.most_classes):
            prepared = self.cached(kind, partial(kind.prepare, self.data, self.config))
            described = self._describe(prepared, rows)
            detector, block = prepared.learn(described, targets, self.data.sample_weight[rows], folds)
            if block.any():
                view._learned[detector] = np.zeros((len(self.data), block.shape[1]), np.float32)
                view._learned[detector][rows] = block
        return view

    def fit(self, rows: Ints) -> FeatureUnion:
        """Return the fitted featurizers. Those that are fitted for each fold see only these `rows`."""

        def fitted(name: str) -> Featurizer:
            if FEATURIZERS[name].per_fold:
                return FEATURIZERS[name].fit_transform(self.data.take(rows), self.clean(rows), self.config)[0]
            return self._fit_once(name)[0]

        names = (name for name in self.names if not issubclass(FEATURIZERS[name], Detector))
        return FeatureUnion((*map(fitted, names), *self._learned), self.config.boilerplate)

    def transform(self, union: FeatureUnion, rows: Ints) -> Blocks:
        """Return the blocks of `rows`, for a `union` that `fit` gave."""
        wanted = union.blocks
        blocks = {name: _take(block, rows) for name, block in self._blocks().items() if name in wanted}
        for featurizer in (each for each in union.featurizers if each.per_fold):
            if not isinstance(featurizer, Detector):
                blocks |= featurizer.transform(self.data.take(rows), self.clean(rows))
            elif featurizer in self._learned:
                blocks[featurizer.block] = self._learned[featurizer][rows]
            else:
                blocks |= featurizer.score(self._describe(featurizer, rows))
        return blocks

    def transform_pile(self, union: FeatureUnion) -> Blocks:
        """Return the blocks of the unlabelled texts, or of some of the pile's single images or sounds."""
        if self.data.kind == "text":
            return self.transform(union, self.unlabelled_rows)
        if not self.pile or self.data.is_sets:
            return {}
        items, encoder = self.pile.items[:PILE_MEDIA], cast(Any, self.model.encoder.members[0])
        readable = [at for at, _ in decode_items(items, encoder.inputs, Reading(skip_bad=True).quiet())]
        return union.transform(self.pile.take(readable))

    def transform_texts(self, texts: Sequence[str]) -> Blocks:
        """Return the blocks of texts that are no rows, such as descriptions, but for those of metadata."""
        data, blocks = Dataset.from_items(texts), Blocks()
        for name in (name for name in self.names if not FEATURIZERS[name].per_fold):
            blocks |= self.cached(
                (name, tuple(texts)), partial(self._fit_once(name)[0].transform, data, data)
            )
        return blocks

    def gram_matrices(self, blocks: Blocks, rows: Ints) -> dict[str, Floats]:
        """Return each block's Gram matrix. Those of sparse blocks are slow, and kept for the last `rows`."""
        latest, kept = self._memo.get("grams", ((), {}))
        kept = kept if np.array_equal(rows, latest) else {}
        grams = {name: kept[name] if name in kept else gram_matrix(block) for name, block in blocks.items()}
        self._memo["grams"] = (
            rows,
            kept | {name: grams[name] for name in grams if sparse.issparse(blocks[name])},
        )
        return grams

    def self_training(self) -> SelfTraining | None:
        """Return the unlabelled rows, prepared for self-training, or None if that is not to be done."""
        names = tuple(name for name in self.names if not FEATURIZERS[name].per_fold)
        used = [block for name in names for block in self._fit_once(name)[0].self_training_blocks]
        if not (self._self_trains and used):
            return None
        blocks, rows = self._blocks(), self.unlabelled_rows
        return self.cached(
            names, lambda: SelfTraining.fit({name: _take(blocks[name], rows) for name in used})
        )

    def ngram_blocks(self) -> Blocks:
        """Return the sparse blocks that self-training learns from, for `data` and the unlabelled rows."""
        used = self_training.blocks if (self_training := self.self_training()) else {}
        return {name: each for name, each in self._blocks().items() if name in used and sparse.issparse(each)}

    def clean(self, rows: Ints) -> Dataset:
        """Return `rows` without the boilerplate of their texts."""
        return self._clean.take(rows)

    def encoder(self) -> Encoder:
        """Return the model's encoder, or an untrained one in a view that has the featurizer "untrained"."""
        if "untrained" not in self.names:
            return self.model.encoder
        return self.cached("encoder", lambda: self.model.encoder.untrained(self.model.history.seed))

    def item_vectors(self) -> Floats:
        """Return the `encoder`'s vector for each item of `data`, (items, width)."""
        encoder, items = self.encoder(), self._clean.items[: len(self.data.items)]
        return self.cached((id(encoder), len(items)), lambda: encoder.encode(items, sublinear_tf=True))

    def _blocks(self) -> Blocks:
        """Return those that are the same in every fold, for `data` and then the unlabelled rows."""
        parts = (self._fit_once(name)[1] for name in self.names if not FEATURIZERS[name].per_fold)
        return {name: block for part in parts for name, block in part.items()}

    def _describe(self, detector: Detector, rows: Ints) -> list[Floats]:
        """They are kept in half precision, since the tiles of one image are 50,000 numbers."""
        known: dict[int, Any] = self.cached(detector.block, dict)
        if new := [row for row in rows.tolist() if row not in known]:
            described = (each.astype(np.float16) for each in detector.describe(self.data.take(new)))
            known |= zip(new, described, strict=True)
        return [known[row] for row in rows.tolist()]

    def _fit_once(self, name: str) -> tuple[Featurizer, Blocks]:
        featurizer = FEATURIZERS[name]
        return self.cached(featurizer, lambda: featurizer.fit_transform(self._raw, self._clean, self.config))

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return what `compute` gave when any view first asked for `key`. It must depend on no label."""
        if key not in self._memo:
            self._memo[key] = compute()
        found: T = self._memo[key]
        return found


def _take(block: Any, rows: Ints) -> Any:
    """A block that is wanted whole is not copied, since that of many sets takes a gigabyte."""
    return block if np.array_equal(rows, np.arange(block.shape[0])) else block[rows]


def stack_rows(upper: Any, lower: Any) -> Any:
    return sparse.vstack([upper, lower], "csr") if sparse.issparse(upper) else np.vstack([upper, lower])
