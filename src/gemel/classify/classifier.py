"""The classifier. `scikit_learn.py` makes an estimator of it, which is `gemel.Classifier`."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, cast

import numpy as np
from numpy.typing import NDArray

from gemel.classify.decision import Decision
from gemel.classify.descriptions import (
    as_examples,
    can_be_described,
    choose_descriptions,
    match_descriptions,
)
from gemel.classify.estimator import ModelMixin, pretrain_to_the_end
from gemel.classify.explanation import Explanation, join_tags
from gemel.classify.features.cache import FeatureCache
from gemel.classify.features.metadata import check_metadata
from gemel.classify.heads import Head, HeadConfig, bundle_head, fit_head, load_head
from gemel.classify.heads.head import Finetune, FinetuneResult, limit_blas
from gemel.classify.heat import add_heat
from gemel.classify.hyperparameters import Hyperparameters
from gemel.classify.labels import (
    Classes,
    class_numbers,
    encode_labels,
    locate_class,
    match_columns,
    name_predictions,
)
from gemel.classify.positives import add_negatives, fit_ranking, has_positives_alone, name_negatives
from gemel.classify.shares import Shares, parse_shares
from gemel.classify.suggest import Suggestion, choose_likeliest, choose_rows, margin_uncertainty
from gemel.classify.unlabelled import SampledSource, pretraining_source
from gemel.data import Dataset, DataSource, Reading, Schema, as_dataset, as_labels
from gemel.data.labels import match_classes
from gemel.data.table import listed
from gemel.errors import GemelError, warn
from gemel.model import AnyModel, Model, frames_for, with_least_size
from gemel.progress import Progress, as_listener
from gemel.published import (
    SMALL_CORPUS,
    choose_published,
    find_published,
    join_published,
    limit_sample,
    would_gain,
)
from gemel.recipes import Recipe
from gemel.recipes.settings import TRAINED_MERGES
from gemel.storage.bundle import Bundle, load_bundle, save_bundle
from gemel.storage.manifest import MANIFEST, read_manifest
from gemel.validation import as_count, as_seconds, as_threads, check_device
from gemel.vectors.merges import MERGES

if TYPE_CHECKING:
    from gemel.neural.attention_maps import AttentionMaps

KIND = "classifier"
SAVED_PARAMETERS = ("item", "meta", "until", "merge", "finetune", "ngrams", "seed")


class BaseClassifier(ModelMixin):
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

    def add_negatives(self, positives: Dataset, unlabelled: Dataset | None, test: Dataset | None) -> Dataset:
        """Return the rows of one class, and as the other a sample of the pile without the `test` rows."""
        pile, seed = self._open_pile(positives, unlabelled), as_count(self.seed, "seed", 0)
        pile = pile.without(test) if pile and test else pile
        return add_negatives(positives, pile, seed, has_metadata=bool(self._meta))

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
        if model is None:
            own = {
                name: getattr(self, name)
                for name in ("recipe", "teacher", "budget", "steps", "seed", "threads", "device")
            }
            model = pretrain_to_the_end(pretraining_source(sampled, data), **own, **pretraining)
            if not (self.published or self.teacher) and would_gain(model):
                listener(Progress(SMALL_CORPUS))
        model = join_published(model, published(), as_threads(self.threads), listener)
        return FeatureCache(
            model,
            data,
            limit_sample(sample(), model),
            merge=self.merge if self.merge in MERGES else "auto",
            ngrams="auto" if self.ngrams == "auto" else bool(self.ngrams),  # a grid may give NumPy's booleans
            meta=self._meta,
        )

    def set_fitted(self, features: FeatureCache, classes: Classes, head: Head) -> Self:
        """Take a `head` that was fitted from `features`."""
        self.model_, self.head_, self.labels_ = features.model, head, dict(classes)
        self.attention_: AttentionMaps | None = None  # only classifiers of format 1 have one
        self.takes_sets_, self.columns_ = (
            features.data.is_sets,
            replace(features.data.schema, tags=self.has_tags_),
        )
        self.file_digests_ = tuple(features.data.file_digests)  # without their paths
        return self

    # Predicting

    def decide(self, X: Any) -> list[Decision]:
        """Return for each label column the probabilities, the predicted class's number and the confidence."""
        data = self._as_fitted_form(X)
        return self.head_.predict(data)

    def predict_proba(self, X: Any) -> Any:
        """Return calibrated probabilities, (rows, classes), in the order of `classes_`."""
        return _one_or_all([each.probabilities for each in self.decide(X)])

    def confidence(self, X: Any) -> Any:
        """Return the probability that each prediction is right, (rows,), given that a row may fit no class.

        It falls towards 0 for a row unlike the labelled ones, whose probabilities move towards the shares.
        """
        return _one_or_all([each.confidence for each in self.decide(X)])

    def predict(self, X: Any) -> NDArray[Any]:
        columns = self._name_classes(self.decide(X))
        if len({column.dtype.kind for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows whose labels are all predicted. Named columns may come in any order."""
        data = self._as_fitted_form(X, y)
        self.check_labels(data)
        if self.has_tags_:
            (labels,) = data.labels.values()
            is_right = self.predict(data) == np.array(match_classes(labels, self.classes_.tolist()), object)
            return float(np.average(is_right, weights=sample_weight))
        decisions, classes = self.head_.predict(data), [each.tolist() for each in self.labels_.values()]
        columns = match_columns(list(data.labels), list(self.labels_))
        right = [
            decisions[at].predicted == class_numbers(name_negatives(labels, classes[at]), classes[at])
            for at, labels in zip(columns, data.labels.values(), strict=True)
        ]
        return float(np.average(np.all(right, axis=0), weights=sample_weight))

    def check_labels(self, data: Dataset) -> None:
        """Refuse to be scored on tags if fitted on classes, and the other way round."""
        if data.has_tags != self.has_tags_:
            fitted, remedy = ("tags", "a set of tags") if self.has_tags_ else ("classes", "one class")
            raise GemelError(f"The classifier was fitted on {fitted}; give {remedy} for each row.")

    def explain(
        self, X: Any, k: int = 10, *, label: str | None = None, heat: bool = False
    ) -> list[Explanation]:
        """Return for each row the `k` items that speak most for its prediction, and the words in them.

        Of several label columns, `label` names the one to explain; by default the first.
        With `heat`, the deciding image or sound gets a heat map.
        An explanation of tags has in `tags` one for each that was predicted. `label` names one tag to explain
        instead, whether or not it was predicted.
        """
        data, names, k = self._as_fitted_form(X), list(self.labels_), as_count(k, "k", 1)
        if heat and data.kind == "text":
            raise GemelError("Heat maps are for images and sounds; the deciding words explain a text.")
        if self.has_tags_:
            return self._explain_tags(data, k, label, heat)
        if label is not None and str(label) not in names:
            raise GemelError(f"There is no label column {label!r}; give one of {listed(names)}.")
        column = 0 if label is None else names.index(str(label))
        found = self._explain_column(data, column, k, heat)
        classes = self.labels_[names[column]].tolist()
        return [replace(each, prediction=classes[each.prediction]) for each in found]

    def suggest(self, X: Any, n: int = 20, *, like: Any = None) -> list[Suggestion]:
        """Return the `n` unlabelled rows most worth labelling, the best first, without near-duplicates.

        Every third is drawn at random, for a score that holds on the pile; each one's `drawn` tells.
        Before `fit`, a classifier with a model gives a spread of typical rows.
        With `like`, the rows are those most likely to have that class, and none is drawn at random.
        """
        count, seed, is_fitted = as_count(n, "n", 1), as_count(self.seed, "seed", 0), hasattr(self, "head_")
        if (model := self.model_ if is_fitted else self.given_model()) is None:
            raise GemelError(
                "There is nothing to suggest with; give the Classifier a model, or fit it first."
            )
        wanted = None if like is None else locate_class(like, self.labels_ if is_fitted else {})
        data = self._as_fitted_form(X) if is_fitted else self.as_dataset(X, model=model)
        decisions = self.head_.predict(data) if is_fitted else []
        with limit_blas(as_threads(self.threads)):
            if wanted:
                column, number = wanted
                drawn = choose_likeliest(model, data, decisions[column].probabilities[:, number], count)
            else:
                uncertainty = np.ones(len(data))
                if is_fitted:  # noise looks the most unsure of all, but its labels would teach nothing
                    uncertainty = margin_uncertainty(decisions) * ~self.head_.is_foreign(data)
                drawn = choose_rows(model, data, uncertainty, count, seed)
        rows, answers = np.fromiter(drawn, np.int64), []
        if is_fitted:
            chosen = [each.take(rows) for each in decisions]
            answers = [_by_row(self._name_classes(chosen)), _by_row([each.confidence for each in chosen])]
        found = map(Suggestion, drawn, data.take(rows).rows(), *answers)
        return [replace(each, drawn=drawn[each.row]) for each in found]

    # What was fitted

    @property
    def classes_(self) -> Any:
        return _one_or_all(list(self.labels_.values()))

    @property
    def has_tags_(self) -> bool:
        return self.head_.thresholds is not None

    @property
    def thresholds_(self) -> dict[Any, float]:
        """By tag, the probability from which it is predicted. Classes have none."""
        found = self.head_.thresholds
        return {} if found is None else dict(zip(self.classes_.tolist(), found.tolist(), strict=True))

    @property
    def hyperparameters_(self) -> dict[str, Hyperparameters]:
        """By label column, if the head is linear."""
        return dict(zip(self.labels_, self.head_.hyperparameters, strict=False))

    @property
    def finetuning_(self) -> FinetuneResult | None:
        """How the network was trained, if the head is not linear."""
        return self.head_.finetuning

    def reading(self, reading: Reading) -> Reading:
        """Return `reading` with the columns that the classifier remembers."""
        columns, reading = self.columns_, with_least_size(reading, self.model_.encoder)
        path = reading.path or (next(iter(columns.text), None) if self.model_.kind != "text" else None)
        return replace(reading, path=path, visit=columns.visit, meta=self._meta, remembered=columns)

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
        loaded.model_, loaded.head_, loaded.attention_ = (
            model,
            load_head(bundle.parts["predictor"], model),
            None,
        )
        loaded.labels_ = {name: as_labels(classes) for name, classes in saved["classes"].items()}
        loaded.takes_sets_, loaded.columns_ = saved["takes_sets"], _saved_schema(bundle)
        loaded.file_digests_ = tuple(saved.get("file_digests", ()))
        if "attention" in bundle.parts:
            from gemel.neural.attention_maps import AttentionMaps  # loads PyTorch

            loaded.attention_ = AttentionMaps(cast(Any, model.encoder.members[0]), bundle.parts["attention"])
        return loaded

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

    def _check_fitted(self) -> None:
        if not hasattr(self, "head_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError("This Classifier is not fitted yet; call fit first.")

    @property
    def _meta(self) -> tuple[str, ...]:
        return (self.meta,) if isinstance(self.meta, str) else tuple(dict.fromkeys(self.meta))

    def _open_pile(self, data: Dataset, unlabelled: Dataset | None) -> DataSource | None:
        if self.unlabelled is None:
            return DataSource.of(unlabelled) if unlabelled else None
        columns = (self.item,) if isinstance(self.item, str) else tuple(self.item or ())
        reading = Reading(remembered=replace(data.schema, text=columns or data.schema.text))
        pile = DataSource.of(self.unlabelled, reading, data.kind)
        return pile + unlabelled if unlabelled else pile

    def _as_fitted_form(self, X: Any, y: Any = None) -> Dataset:
        """Beside a classifier of sets, a single item is a set of one."""
        self._check_fitted()
        data = self.as_dataset(X, y, model=self.model_)
        if data.is_sets and not self.takes_sets_:
            raise GemelError(
                "The rows are sets, but the classifier was fitted on single items; "
                "give one item a row, or fit it on sets."
            )
        return replace(data, is_sets=self.takes_sets_)

    def _explain_column(self, data: Dataset, column: int, k: int, heat: bool) -> list[Explanation]:
        found = self.head_.explain(data, column, k)
        return [
            add_heat(each, data.take([row]), column, self.head_, self.model_, self.attention_)
            if heat
            else each
            for row, each in enumerate(found)
        ]

    def _explain_tags(self, data: Dataset, k: int, label: Any, heat: bool) -> list[Explanation]:
        (decision,), tags = self.head_.predict(data), self.classes_.tolist()
        asked = None if label is None else class_numbers([label], tags)
        if asked is not None and asked[0] >= len(tags):
            raise GemelError(f"There is no tag {label!r}; give one of {listed(tags)}.")

        def explain(rows: NDArray[Any], tag: int) -> Iterator[Explanation]:
            for row, found in zip(rows, self._explain_column(data.take(rows), tag, k, heat), strict=True):
                yield replace(found, prediction=tags[tag], confidence=float(decision.probabilities[row, tag]))

        if asked is not None:
            return list(explain(np.arange(len(data)), int(asked[0])))
        by_tag = [explain(np.flatnonzero(given), tag) for tag, given in enumerate(decision.predicted.T)]
        by_row = (
            {tags[tag]: next(by_tag[tag]) for tag in np.flatnonzero(given).tolist()}
            for given in decision.predicted
        )
        return [
            join_tags(data.take([row]), each, float(decision.confidence[row]), k)
            for row, each in enumerate(by_row)
        ]

    def _name_classes(self, decisions: Sequence[Decision]) -> list[NDArray[Any]]:
        return [
            name_predictions(classes, each)
            for classes, each in zip(self.labels_.values(), decisions, strict=True)
        ]


class _LeftOut:
    """Stands for the unlabelled data in the pickle of a fitted classifier."""

    def __iter__(self) -> Iterator[Any]:
        raise GemelError(
            "A fitted Classifier is pickled without its unlabelled data; "
            "to fit this one again, first call set_params(unlabelled=...) with the data or None."
        )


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


def _one_or_all(columns: list[Any]) -> Any:
    return columns[0] if len(columns) == 1 else columns


def _by_row(columns: Sequence[NDArray[Any]]) -> list[Any]:
    """Return each row's value or, with several label columns, a tuple of them."""
    values: list[list[Any]] = [column.tolist() for column in columns]
    return values[0] if len(values) == 1 else list(zip(*values, strict=True))
