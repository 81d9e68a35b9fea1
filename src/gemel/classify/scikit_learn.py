"""scikit-learn's side of the estimators. `fit` and `predict` do without it, which saves them a second."""

from copy import copy
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin

from gemel.classify.classifier import BaseClassifier
from gemel.classify.estimator import ModelMixin, unwrap_model


class ModelEstimator(ModelMixin, BaseEstimator):  # type: ignore[misc]
    """An estimator of texts, images or sounds."""

    def __sklearn_clone__(self) -> Self:
        """Clone with the model of a fitted estimator, which a clone of that estimator would lose."""
        original = copy(self)
        original.model = unwrap_model(self.model)
        clone: Self = BaseEstimator.__sklearn_clone__(original)
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags


class Classifier(BaseClassifier, ClassifierMixin, ModelEstimator):  # type: ignore[misc]
    __doc__ = BaseClassifier.__doc__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
