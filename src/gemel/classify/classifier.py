"""The classifier, as a scikit-learn estimator."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gemel.classify.checking import labels_by_name
from gemel.classify.given import as_rows
from gemel.classify.heat import with_heat
from gemel.classify.linear import LinearPredictor
from gemel.classify.mix import Mix
from gemel.classify.predictor import Chances, Explanation
from gemel.classify.preparing import Preparing
from gemel.classify.saved import KEPT, Fitted
from gemel.classify.study import Study
from gemel.classify.suggesting import Suggestion, suggestions
from gemel.classify.tuned.plan import Tuning
from gemel.data import Reading, Sets
from gemel.data.labels import match_classes
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.storage.bundle import Bundle, save_bundle
from gemel.validation import as_count


class _LeftOut:
    """Stands for the unlabelled data in the pickle of a fitted classifier."""

    def __iter__(self) -> Iterator[Any]:
        raise GemelError(
            "A fitted Classifier is pickled without its unlabelled data; "
            "to fit this one again, first call set_params(unlabelled=...) with the data or None."
        )


class Classifier(ClassifierMixin, Preparing):  # type: ignore[misc]
    """A linear head over encoders' vectors and TF-IDF n-grams, for texts, images, sounds or sets.

    With no `model`, `fit` pretrains one on `unlabelled` and its own items, by `recipe`, for at most `budget`
    or for `steps`. A given `model`, or list of them, is used as it is, and those three have no effect.
    `unlabelled`, a path or an iterable, helps the head too, so give it beside a `model` as well.
    A generator serves one fit; `clone` and cross-validation need a path or a list.
    A fitted classifier is pickled without it, unless it is a path.
    `merge` turns a set's vectors into one: mean, mean-var, minmax, all, or auto to cross-validate.
    The merges recurrent and attention are trained, with a feed-forward head, on the frozen encoder.
    `finetune`, a time such as "5m" or a dict of settings, trains the encoder too. Neither uses n-grams.
    `ngrams` is False for the vectors alone, and True to keep n-grams whatever cross-validation says.
    `item` names the column of items, or of texts several, where X is a data frame or a list of dicts.
    `meta` names further columns to learn from. An item cell may be a dict of visit -> set, and `until`
    leaves out the later visits.

    With several label columns, `classes_` and the probabilities are lists, and predictions have columns.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows of one of the `groups` stay together when the head's settings are cross-validated."""
        return self.fit_study(self.study(X, y, groups))

    def fit_study(self, study: Study) -> Self:
        classes = dict(zip(study.names, study.classes, strict=True))
        return self._take(Fitted(study.model, study.fit(), study.attention(), classes, study.are_sets))

    def predict_proba(self, X: Any) -> Any:
        """Calibrated probabilities, (rows, classes), in the order of `classes_`."""
        chances = self.probabilities(X)
        return chances[0] if len(chances) == 1 else list(chances)

    def probabilities(self, X: Any) -> Sequence[Chances]:
        """`predict_proba` as one matrix for each label column, even if there is only one."""
        rows = self._rows(X)
        return self.predictor_.probabilities(rows)

    def predict(self, X: Any) -> NDArray[Any]:
        columns = self._predictions(self.probabilities(X))
        if len({column.dtype.kind for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose labels are all predicted. Named label columns may come in any order."""
        predicted, given = self._predictions(self.probabilities(X)), labels_by_name(y, list(self.labels_))
        if len(predicted[0]) != len(given[0]):
            raise GemelError(
                f"There are {len(predicted[0])} rows but {len(given[0])} labels; give one a row."
            )
        right = [
            ours.astype(object) == np.array(match_classes(true.tolist(), classes.tolist()), object)
            for ours, true, classes in zip(predicted, given, self.labels_.values(), strict=True)
        ]
        return float(np.average(np.all(right, axis=0), weights=sample_weight))

    def explain(
        self, X: Any, k: int = 10, *, label: str | None = None, heat: bool = False
    ) -> list[Explanation]:
        """For each row, the `k` items that speak most for its prediction, and the words in them.

        Of several label columns, `label` names the one to explain; by default the first.
        With `heat`, the deciding image or sound gets a heat map.
        """
        rows, names = self._rows(X), list(self.labels_)
        if label is not None and str(label) not in names:
            raise GemelError(f"There is no label column {label!r}; give one of {listed(names)}.")
        column = 0 if label is None else names.index(str(label))
        classes = self.labels_[names[column]].tolist()
        if heat and not self.attention_:
            raise GemelError("Heat maps are for images and sounds; the deciding words explain a text.")
        found = self.predictor_.explain(rows, column, as_count(k, "k", 1))
        if heat and self.attention_:
            found = [with_heat(each, self.attention_, column) for each in found]
        return [replace(each, prediction=classes[each.prediction]) for each in found]

    def suggest(self, X: Any, n: int = 20) -> list[Suggestion]:
        """The `n` unlabelled rows most worth labelling, the best first, without near-duplicates.

        Before `fit`, a classifier with a model gives a spread of typical rows.
        """
        count, choices = as_count(n, "n", 1), self._choices()
        if hasattr(self, "predictor_"):
            rows = self._rows(X)
            chances = self.predictor_.probabilities(rows)
            return suggestions(self.model_, rows, count, choices, chances, self.labels_.values())
        if self.model is None:
            raise GemelError(
                "There is nothing to suggest with; give the Classifier a model, or fit it first."
            )
        model = self._given_model()
        return suggestions(model, as_rows(X, self.item, model.kind, self.until), count, choices, (), ())

    @property
    def mixes_(self) -> dict[str, Mix]:
        """The settings of each label column's linear head."""
        columns = self.predictor_.columns if isinstance(self.predictor_, LinearPredictor) else ()
        return {name: column.mix for name, column in zip(self.labels_, columns, strict=False)}

    @property
    def tuning_(self) -> Tuning | None:
        """How the network was trained, if the head is not linear."""
        return getattr(self.predictor_, "tuning", None)

    def reading(self, reading: Reading) -> Reading:
        """`reading`, with the columns that the classifier remembers."""
        columns, meta = self.columns_, self._choices().meta
        path = reading.path or (next(iter(columns.text), None) if self.model_.kind != "text" else None)
        return replace(reading, path=path, visit=columns.visit, meta=meta, remembered=columns)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the classifier, with its model and without its training rows."""
        check_is_fitted(self)
        fitted = Fitted(
            self.model_,
            self.predictor_,
            self.attention_,
            self.labels_,
            self.takes_sets_,
            self.columns_,
            self.file_digests_,
        )
        save_bundle(fitted.to_bundle({name: getattr(self, name) for name in KEPT}), path)

    @staticmethod
    def from_bundle(bundle: Bundle) -> Classifier:
        fitted, parameters = Fitted.from_bundle(bundle)
        return Classifier(fitted.model, **parameters)._take(fitted)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the unlabelled data once fitted. Until then, the workers of `n_jobs` need it."""
        state = dict(super().__getstate__())
        if hasattr(self, "predictor_") and not isinstance(self.unlabelled, str | os.PathLike | None):
            state["unlabelled"] = _LeftOut()
        return state

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Share the unlabelled data, so that the copy can be fitted again."""
        twin = copy(self)
        vars(twin).update(deepcopy({**vars(self), "unlabelled": None}, memo), unlabelled=self.unlabelled)
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _take(self, fitted: Fitted) -> Self:
        self.model_, self.predictor_, self.attention_ = fitted.model, fitted.predictor, fitted.attention
        self.labels_, self.takes_sets_, self.columns_ = fitted.classes, fitted.takes_sets, fitted.columns
        self.file_digests_ = fitted.file_digests
        classes = list(fitted.classes.values())
        self.classes_: Any = classes[0] if len(classes) == 1 else classes
        return self

    def _rows(self, X: Any) -> Sets:
        check_is_fitted(self)
        rows = as_rows(X, self.item, self.model_.kind, self.until, self._choices().meta)
        if not self.takes_sets_ and rows.offsets is not None:
            raise GemelError(
                "The rows are sets, but the classifier was fitted on single items; "
                "give one item a row, or fit it on sets."
            )
        return Sets(rows.items, list(rows.bounds)) if self.takes_sets_ else rows

    def _predictions(self, chances: Sequence[Chances]) -> list[NDArray[Any]]:
        pairs = zip(self.labels_.values(), chances, strict=True)
        return [classes[each.argmax(axis=1)] for classes, each in pairs]
