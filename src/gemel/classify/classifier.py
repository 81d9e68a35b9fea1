"""The classifier, as a scikit-learn estimator."""

from __future__ import annotations

import json
import os
import warnings
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gemel.classify.features import Features
from gemel.classify.head import Head
from gemel.classify.mix import Mix
from gemel.classify.predictor import Predictor
from gemel.classify.sampling import Sample
from gemel.classify.study import Study
from gemel.errors import GemelError, GemelWarning
from gemel.model import Model, as_model
from gemel.pretraining.allowance import as_count, as_seconds, as_threads, check_device
from gemel.pretraining.progress import Listener
from gemel.read import Reading, as_labels, as_texts, read_texts
from gemel.recipes import Recipe
from gemel.store import folder
from gemel.store.folder import Bundle


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One linear head over an encoder's vectors and TF-IDF n-grams.

    With no `model`, `fit` pretrains one for at most `budget` on `unlabelled` and its own texts.
    A given `model` is used as it is, and `budget` has no effect.
    `unlabelled`, a path or an iterable, helps the head too, so give it beside a `model` as well.
    A generator serves one fit; `clone` and cross-validation need a path or a list.
    `ngrams` is False for the vectors alone, and True to keep n-grams whatever cross-validation says.
    `item` names the text column or columns where X is a data frame or a list of dicts.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str] | None = None,
        *,
        unlabelled: Any = None,
        budget: str | float | None = None,
        ngrams: bool | Literal["auto"] = "auto",
        item: str | list[str] | None = None,
        seed: int = 0,
        threads: int | None = None,
        device: str = "auto",
    ) -> None:
        self.model = model
        self.unlabelled = unlabelled
        self.budget = budget
        self.ngrams = ngrams
        self.item = item
        self.seed = seed
        self.threads = threads
        self.device = device

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows of one of the `groups` stay together when the head's settings are cross-validated."""
        return self.fit_study(self.study(X, y, groups))

    def study(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        recipe: str | os.PathLike[str] | Recipe | None = None,
        steps: int | None = None,
        progress: bool | Listener | None = None,
    ) -> Study:
        """The slow half of `fit`: pretraining and features, from which many heads can be fitted."""
        texts, labels = as_texts(X, self.item), as_labels(y)
        groups = None if groups is None else _as_groups(groups)
        self._check(texts, labels, groups)
        sample, threads = Sample(as_count(self.seed, "seed", 0)), as_threads(self.threads)
        usual = (self.item,) if isinstance(self.item, str) else tuple(self.item or ())
        pile = sample.watch(
            () if self.unlabelled is None else read_texts(self.unlabelled, Reading(usual_text=usual))
        )
        if self.model is None:
            from gemel.pretraining.run import pretrain  # loads Numba, which predicting never needs

            labelled = set(texts)
            corpus = chain((text for text in pile if text not in labelled), texts)
            options: dict[str, Any] = {"seed": self.seed, "threads": self.threads, "progress": progress}
            model = pretrain(corpus, recipe=recipe, budget=self.budget, steps=steps, **options)
            if not model.history.finished:
                raise KeyboardInterrupt
        else:
            model = as_model(self.model)
            deque(pile, maxlen=0)
        if not (unlabelled := sample.texts()) and self.unlabelled is not None:
            spent = " (a generator is empty after one fit)" if isinstance(self.unlabelled, Iterator) else ""
            message = f"The unlabelled data holds no text{spent}, so only the labelled texts were used."
            warnings.warn(message, GemelWarning, stacklevel=3)
        return Study(
            model, texts, labels, groups, unlabelled, ngrams=self._ngrams(), seed=self.seed, threads=threads
        )

    def fit_study(self, study: Study) -> Self:
        return self._fitted(study.model, study.classes, study.fit())

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Calibrated probabilities, (texts, classes), in the order of `classes_`."""
        check_is_fitted(self)
        return self.predictor_.probabilities(as_texts(X, self.item))

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the classifier, with its model and without its training rows."""
        check_is_fitted(self)
        saved = {
            "classes": self.classes_.tolist(),
            "shares": self.predictor_.shares.tolist(),
            "mix": asdict(self.mix_),
            "parameters": {"item": self.item, "ngrams": self._ngrams(), "seed": int(self.seed)},
            "text_columns": self.text_columns_,
            "label_column": self.label_column_,
        }
        predictor = self.predictor_
        parts = {
            "model": self.model_.to_bundle(),
            "features": predictor.features.to_bundle(),
            "head": predictor.head.to_bundle(),
        }
        folder.save(Bundle("classifier", {"classifier": json.dumps(saved)}, parts=parts), path)

    @staticmethod
    def from_bundle(bundle: Bundle) -> Classifier:
        saved, model = json.loads(bundle.documents["classifier"]), Model.from_bundle(bundle.parts["model"])
        features = Features.from_bundle(bundle.parts["features"], model.encoder)
        head = Head.from_bundle(bundle.parts["head"])
        predictor = Predictor(features, head, Mix(**saved["mix"]), np.array(saved["shares"]))
        classifier = Classifier(model, **saved["parameters"])._fitted(
            model, as_labels(saved["classes"]), predictor
        )
        classifier.text_columns_, classifier.label_column_ = (
            tuple(saved["text_columns"]),
            saved["label_column"],
        )
        return classifier

    def __getstate__(self) -> dict[str, Any]:
        """A generator cannot be pickled, and once fitting has read it there is nothing in it to keep."""
        spent = isinstance(self.unlabelled, Iterator) and hasattr(self, "predictor_")
        return {**super().__getstate__(), **({"unlabelled": iter(())} if spent else {})}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags

    def _fitted(self, model: Model, classes: NDArray[Any], predictor: Predictor) -> Self:
        self.model_, self.classes_, self.predictor_, self.mix_ = model, classes, predictor, predictor.mix
        self.text_columns_: tuple[str, ...] = ()
        self.label_column_: str | None = None
        return self

    def _ngrams(self) -> bool | Literal["auto"]:
        """A grid may hand over NumPy's booleans."""
        return "auto" if self.ngrams == "auto" else bool(self.ngrams)

    def _check(self, texts: list[str], labels: NDArray[Any], groups: NDArray[Any] | None) -> None:
        check_device(self.device)
        if self.budget is not None:
            as_seconds(self.budget)
        if self.ngrams not in ("auto", True, False):
            raise GemelError(f'ngrams cannot be {self.ngrams!r}; give "auto", True or False.')
        for name, values in (("labels", labels), ("groups", groups)):
            if values is not None and len(values) != len(texts):
                raise GemelError(
                    f"There are {len(texts)} texts but {len(values)} {name}; give one for each text."
                )
        if len(classes := np.unique(labels)) < 2:
            found = f"Every label is {classes[0].item()!r}" if len(classes) else "There are no labels"
            raise GemelError(f"{found}; give examples of two classes or more.")
        if not any(map(str.strip, texts)):
            raise GemelError("Every text is empty; check that the right column was given.")


def _as_groups(groups: Any) -> NDArray[Any]:
    try:
        return as_labels(groups)
    except GemelError:
        raise GemelError(
            "The groups have a gap, or values of mixed or other types; "
            "give each text one, all strings or all integers."
        ) from None
