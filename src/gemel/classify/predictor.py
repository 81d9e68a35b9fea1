"""What a fitted classifier answers: predictions, scores, explanations and rows to label."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.decision import Decision
from gemel.classify.explanation import Explanation, join_tags
from gemel.classify.heads import Head
from gemel.classify.heads.head import FinetuneResult, limit_blas
from gemel.classify.heat import add_heat
from gemel.classify.hyperparameters import Hyperparameters
from gemel.classify.labels import class_numbers, locate_class, match_columns, name_predictions
from gemel.classify.parameters import ClassifierParameters
from gemel.classify.positives import name_negatives
from gemel.classify.suggest import Suggestion, choose_likeliest, choose_rows, margin_uncertainty
from gemel.data import Dataset, Reading, Schema
from gemel.data.labels import match_classes
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.model import Model, with_least_size
from gemel.validation import as_count, as_threads

if TYPE_CHECKING:
    from gemel.neural.attention_maps import AttentionMaps


class Predictor(ClassifierParameters):
    """`BaseClassifier` sets these attributes, when it is fitted or loaded."""

    model_: Model
    head_: Head
    labels_: dict[str, NDArray[Any]]  # each label column's classes
    takes_sets_: bool
    columns_: Schema
    attention_: AttentionMaps | None  # only classifiers of format 1 have one

    def decide(self, X: Any) -> list[Decision]:
        """Return for each label column the probabilities, the predicted class's number and the confidence."""
        data = self._as_fitted_form(X)
        return self.head_.predict(data)

    def predict_proba(self, X: Any) -> Any:
        """Return probabilities, (rows, classes), in the order of `classes_`. Only labels calibrate them."""
        return _one_or_all([each.probabilities for each in self.decide(X)])

    def confidence(self, X: Any) -> Any:
        """Return the probability that each prediction is right, (rows,), given that a row may fit no class.

        It falls towards 0 for a row unlike the labelled ones, whose probabilities move towards the shares.
        After a fit with no label at all, it only ranks the rows.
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

    def _check_fitted(self) -> None:
        if not hasattr(self, "head_"):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError("This Classifier is not fitted yet; call fit first.")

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


def _one_or_all(columns: list[Any]) -> Any:
    return columns[0] if len(columns) == 1 else columns


def _by_row(columns: Sequence[NDArray[Any]]) -> list[Any]:
    """Return each row's value or, with several label columns, a tuple of them."""
    values: list[list[Any]] = [column.tolist() for column in columns]
    return values[0] if len(values) == 1 else list(zip(*values, strict=True))
