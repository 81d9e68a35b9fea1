"""A Model as a scikit-learn transformer."""

import os
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gemel.classify.estimator import pretrain_to_the_end
from gemel.classify.scikit_learn import ModelEstimator
from gemel.data import DataSource, as_dataset
from gemel.model import Model


class Vectorizer(TransformerMixin, ModelEstimator):  # type: ignore[misc]
    """Turns items or sets into vectors within a Pipeline. With no `model`, `fit` pretrains one on them."""

    def __init__(
        self,
        model: Model | str | os.PathLike[str] | None = None,
        *,
        budget: str | float | None = None,
        item: str | list[str] | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.model = model
        self.budget = budget
        self.item = item
        self.seed = seed
        self.threads = threads

    def set_params(self, **parameters: Any) -> Self:
        """A new `model` takes effect at once, since a given model needs no `fit`."""
        if parameters.get("model", self.model) is not self.model:
            self.__dict__.pop("model_", None)
        super().set_params(**parameters)
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        if (model := self.given_model()) is None:
            data = DataSource.of(replace(as_dataset(X, item=self.item), labels={}))
            model = pretrain_to_the_end(data, budget=self.budget, seed=self.seed, threads=self.threads)
        self.model_ = model
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float32]:
        if self.model is None:
            X = as_dataset(X, item=self.item)  # a generator can be read only once
        return self.fit(X)._encode(X)

    def transform(self, X: Any) -> NDArray[np.float32]:
        return self._encode(X)

    def _encode(self, X: Any) -> NDArray[np.float32]:
        """Return a bare array. scikit-learn makes frames of the public methods' results, with X's index."""
        model = self._model()
        return model.encode(as_dataset(X, item=self.item, kind=model.kind))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        return np.array([f"gemel{column}" for column in range(self._model().width)], object)

    def __sklearn_is_fitted__(self) -> bool:
        return self.model is not None or hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _model(self) -> Model:
        check_is_fitted(self)
        return self.model_ if hasattr(self, "model_") else self.fit(()).model_
