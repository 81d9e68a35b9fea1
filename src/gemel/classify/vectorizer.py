"""A Model as a scikit-learn transformer."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from gemel.classify.estimator import ModelEstimator
from gemel.classify.given import are_texts, as_rows
from gemel.classify.pile import pretrained
from gemel.data.media import listing_of
from gemel.model import Model
from gemel.vectors.merges import merged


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
            vars(self).pop("model_", None)
        super().set_params(**parameters)
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.model is not None:
            self.model_ = self._given_model()
            return self
        rows = as_rows(X, self.item, None)
        data = rows.rows() if are_texts(rows) else listing_of(rows.items)
        self.model_ = pretrained(data, budget=self.budget, seed=self.seed, threads=self.threads)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float32]:
        if self.model is None:
            X = as_rows(X, self.item, None)  # a generator can be read only once
        return self.fit(X)._encode(X)

    def transform(self, X: Any) -> NDArray[np.float32]:
        return self._encode(X)

    def _encode(self, X: Any) -> NDArray[np.float32]:
        """Return a bare array. scikit-learn makes frames of the public methods' results, with X's index."""
        model = self._model()
        rows = as_rows(X, self.item, model.kind)
        if are_texts(rows):
            return model.encode(rows.rows())
        vectors: NDArray[np.float32] = merged("mean", model.encoder.encode(rows.items), rows.bounds)
        return vectors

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
