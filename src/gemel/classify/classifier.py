"""Fitting and saving a classifier. `scikit_learn.py` makes the estimator `gemel.Classifier` of it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from gemel.classify.descriptions import as_examples, match_descriptions
from gemel.classify.estimator import pretrain_to_the_end
from gemel.classify.features.cache import FeatureCache
from gemel.classify.heads import Head, bundle_head, fit_head, load_head
from gemel.classify.labels import Classes, encode_labels
from gemel.classify.positives import add_negatives, fit_ranking, has_positives_alone
from gemel.classify.predictor import Predictor
from gemel.classify.unlabelled import SampledSource, pretraining_source
from gemel.data import Dataset, DataSource, Reading, Schema, as_labels
from gemel.model import Model
from gemel.progress import Progress, as_listener
from gemel.published import SMALL_CORPUS, find_published, join_published, limit_sample, would_gain
from gemel.storage.bundle import Bundle, load_bundle, save_bundle
from gemel.storage.manifest import MANIFEST, read_manifest
from gemel.validation import as_count, as_threads
from gemel.vectors.merges import MERGES

KIND = "classifier"
SAVED_PARAMETERS = ("item", "meta", "until", "merge", "finetune", "ngrams", "seed")
# An encoder that has read only so many labelled texts knows them by heart, which misleads the evidence. Its
# vectors are left out: over nine tasks they cost a point of macro-F1 on new texts, and at worst ten.
MOST_ROWS_ALONE = 2000


class BaseClassifier(Predictor):
    """A linear head over encoders' vectors and TF-IDF n-grams, for texts, images, sounds or sets.

    With no `model`, `fit` pretrains one on `unlabelled` and its own items, by `recipe`, for at most `budget`
    or for `steps`. A given `model`, or list of them, is used as it is, and those three have no effect.
    `published`, "auto" or "hf:NAME", downloads a model and uses it beside that one.
    `teacher`, named likewise, is learned from in pretraining, and is not needed to predict.
    `unlabelled`, a path or an iterable, helps the head too, so give it beside a `model` as well.
    A generator serves one fit; `clone` and cross-validation need a path or a list.
    A fitted classifier is pickled without it, unless it is a path.
    `merge` turns a set's vectors into one: mean, mean-var, minmax, all, or auto to let the labels say.
    The merges recurrent and attention are trained, with a feed-forward head, on the frozen encoder.
    `finetune`, a time such as "5m" or a dict of settings, trains the encoder too. Neither uses n-grams.
    `ngrams` is False for the vectors alone, and True to keep n-grams however little they earn.
    `shares` are the class shares to predict for: "equal", or such as {"spam": 0.03}, where the other classes
    divide the rest. By default they are those of the labels, with a lift for classes that have few.
    `descriptions` say in words what classes of texts mean, as {class: text}, or are a list of classes. Like
    the classes' names, they count as far as the labels bear them out. A described class needs no row.
    `item` names the column of items, or of texts several, where X is a data frame or a list of dicts.
    `meta` names further columns to learn from. An item cell may be a dict of visit -> set, and `until`
    leaves out the later visits.

    With several label columns, `classes_` and the probabilities are lists, and predictions have columns.
    A `y` of sets holds tags, any number a row. `classes_` are then the tags, and predictions are sets.
    """

    # Fitting. `evaluation.assess` takes the same steps, and fits further heads from the same features.

    def fit(self, X: Any, y: Any = None, groups: Any = None, *, sample_weight: Any = None) -> Self:
        """Rows of one of the `groups` do not vouch for each other when the head's settings are chosen.

        A row counts as often as its `sample_weight` says, and with 0 it is left out.
        With one class and `unlabelled` data, `predict_proba` ranks rows against a class such as "not spam".
        A `Dataset` brings its own labels. Its unlabelled rows join the pile, and its test rows are unused.
        With `descriptions` and no labels at all, X joins the pile, and the classifier rests on them alone.
        """
        model = self.given_model()
        data = self.as_dataset(X, y, groups, sample_weight=sample_weight, model=model)
        if self.lacks_labels(data):
            return self.fit_descriptions(model, data)
        train, test, unlabelled = data.split()
        described = match_descriptions(self.descriptions, train)
        if is_ranking := has_positives_alone(train, described):
            train = self.add_negatives(train, unlabelled, test)
        classes, labels = encode_labels(train, described)
        config = self.check_parameters(train, classes)
        features = self.featurize(model, train, unlabelled, test)
        head = (
            fit_ranking(features, labels, config).head if is_ranking else fit_head(features, labels, config)
        )
        return self.set_fitted(features, classes, head)

    def lacks_labels(self, data: Dataset) -> bool:
        """Whether a fit on `data` has nothing but the `descriptions` to go by."""
        return self.descriptions is not None and not data.is_labelled.any()

    def fit_descriptions(self, model: Model | None, pile: Dataset, **pretraining: Any) -> Self:
        """Fit without labels. The descriptions stand in for the labelled rows, but for the head."""
        examples = as_examples(self.descriptions, pile)
        classes, labels = encode_labels(examples)
        config = self.check_parameters(examples, classes)
        features = self.featurize(model, examples, replace(pile, labels={}), **pretraining)
        return self.set_fitted(features, classes, fit_head(features, labels, config, np.arange(0)))

    def add_negatives(self, positives: Dataset, unlabelled: Dataset | None, test: Dataset | None) -> Dataset:
        """Return the rows of one class, and as the other a sample of the pile without the `test` rows."""
        pile, seed = self._open_pile(positives, unlabelled), as_count(self.seed, "seed", 0)
        pile = pile.without(test) if pile and test else pile
        return add_negatives(positives, pile, seed, has_metadata=bool(self._meta))

    def featurize(
        self,
        model: Model | None,
        data: Dataset,
        unlabelled: Dataset | None = None,
        test: Dataset | None = None,
        *,
        on_excluded: Callable[[int], None] | None = None,
        **pretraining: Any,
    ) -> FeatureCache:
        """The slow half of `fit`, which sees no label: pretrain if there is no `model`, and cache features.

        The `unlabelled` rows join the classifier's own. Copies of `test` rows are kept out of both, and
        `on_excluded` is told how many those were. `pretraining` holds further arguments of `pretrain`.
        """
        pile = self._open_pile(data, unlabelled)
        if pile and test:
            pile = pile.without(test, on_excluded)
        sampled = None
        if pile:
            sampled = SampledSource(
                pile.kind, [pile], pile.reading, of_sets=data.is_sets, seed=int(self.seed)
            )
        listener = as_listener(pretraining.get("progress"))
        sample = cache(lambda: sampled.sample(data) if sampled else None)

        @cache
        def published() -> Model | None:
            if self.published is None:
                return None
            items = [*data.items, *(rows.items if (rows := sample()) else ())]
            return find_published(self.published, data.kind, items, listener)

        if not pile or pile.is_reiterable:  # so that a download that fails costs no pretraining
            published()
        is_own = model is None and not (self.teacher or self.published)
        is_default = is_own and not (self.recipe or self.finetune)
        if model is None:
            own = {
                name: getattr(self, name)
                for name in ("recipe", "teacher", "budget", "steps", "seed", "threads", "device")
            }
            model = pretrain_to_the_end(pretraining_source(sampled, data), **own, **pretraining)
        model = join_published(model, published(), as_threads(self.threads), listener)
        features = FeatureCache(
            model,
            data,
            limit_sample(sample(), model),
            merge=self.merge if self.merge in MERGES else "auto",
            ngrams="auto" if self.ngrams == "auto" else bool(self.ngrams),  # a grid may give NumPy's booleans
            meta=self._meta,
        )
        is_alone = not (features.pile or data.is_sets) and len(data) <= MOST_ROWS_ALONE
        if is_default and is_alone and self.ngrams and "tfidf" in features.names:
            return features.select({*features.names} - {"embeddings"})
        if is_own and would_gain(model):
            listener(Progress(SMALL_CORPUS))
        return features

    def set_fitted(self, features: FeatureCache, classes: Classes, head: Head) -> Self:
        """Take a `head` that was fitted from `features`."""
        self.model_, self.head_, self.labels_ = features.model, head, dict(classes)
        self.takes_sets_, self.attention_ = features.data.is_sets, None
        self.columns_ = replace(features.data.schema, tags=self.has_tags_)
        self.file_digests_ = tuple(features.data.file_digests)  # without their paths
        return self

    def _open_pile(self, data: Dataset, unlabelled: Dataset | None) -> DataSource | None:
        if self.unlabelled is None:
            return DataSource.of(unlabelled) if unlabelled else None
        columns = (self.item,) if isinstance(self.item, str) else tuple(self.item or ())
        reading = Reading(remembered=replace(data.schema, text=columns or data.schema.text))
        pile = DataSource.of(self.unlabelled, reading, data.kind)
        return pile + unlabelled if unlabelled else pile

    # Saving

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the classifier, with its model and without its training rows."""
        self._check_fitted()
        shares = self.shares
        if not isinstance(shares, str | None):  # JSON's keys are strings, which still spell the classes
            shares = {str(name): float(share) for name, share in shares.items()}
        saved = {
            "classes": self.labels_,
            "parameters": {name: getattr(self, name) for name in SAVED_PARAMETERS} | {"shares": shares},
            "takes_sets": self.takes_sets_,
            "columns": asdict(self.columns_),
            "file_digests": self.file_digests_,
        }
        parts = {"model": self.model_.to_bundle(), "predictor": bundle_head(self.head_)}
        parts |= {"attention": self.attention_.bundle} if self.attention_ else {}
        save_bundle(Bundle(KIND, {KIND: json.dumps(saved, default=_to_json)}, parts=parts), path)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        saved, model = json.loads(bundle.documents[KIND]), Model.from_bundle(bundle.parts["model"])
        loaded = cls(model, **saved["parameters"])
        loaded.model_, loaded.head_ = model, load_head(bundle.parts["predictor"], model)
        loaded.labels_ = {name: as_labels(classes) for name, classes in saved["classes"].items()}
        loaded.takes_sets_, loaded.columns_ = saved["takes_sets"], _saved_schema(bundle)
        loaded.file_digests_, loaded.attention_ = tuple(saved.get("file_digests", ())), None
        if "attention" in bundle.parts:
            from gemel.neural.attention_maps import AttentionMaps  # loads PyTorch

            loaded.attention_ = AttentionMaps(cast(Any, model.encoder.members[0]), bundle.parts["attention"])
        return loaded


def remembered_columns(models: Iterable[object]) -> Schema:
    """Return those of the first of the `models` that is a classifier's folder."""
    for path in (Path(each) for each in models if isinstance(each, str | os.PathLike)):
        if (path / MANIFEST).is_file() and read_manifest(path).get("kind") == KIND:
            return _saved_schema(load_bundle(path))
    return Schema()


def _saved_schema(bundle: Bundle) -> Schema:
    saved = json.loads(bundle.documents[KIND])["columns"]
    return Schema(
        tuple(saved["text"]), tuple(saved["labels"]), saved["set"], saved["visit"], saved.get("tags", False)
    )


def _to_json(value: Any) -> object:
    """Convert NumPy's arrays and numbers, mappings that are no dicts, other collections, and dates."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else str(value)
