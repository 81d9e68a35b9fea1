"""What `Classifier` and `Vectorizer` share: a model that is either given or pretrained."""

from copy import copy
from typing import Any, Self

from sklearn.base import BaseEstimator

from gemel.data import DataSource
from gemel.errors import GemelError
from gemel.model import Model, as_model


class ModelEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator of texts, images or sounds, in whose `model` a fitted estimator stands for its own."""

    model: Any

    def __sklearn_clone__(self) -> Self:
        """Clone with the model of a fitted estimator, which a clone of that estimator would lose."""
        original = copy(self)
        original.model = _unwrap(self.model)
        clone: Self = BaseEstimator.__sklearn_clone__(original)
        return clone

    def __copy__(self) -> Self:
        """Keep what `__getstate__` leaves out of a pickle."""
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags

    def given_model(self) -> Model | None:
        """Return `model`, opened and joined if need be, or None if one has to be pretrained."""
        if (model := _unwrap(self.model)) is None:
            return None
        if isinstance(model, BaseEstimator):  # as in a grid of parameters, which scikit-learn clones
            raise GemelError(f"The {type(model).__name__} given as the model is not fitted; give its model_.")
        return as_model(model)


def pretrain_to_the_end(data: DataSource, **settings: Any) -> Model:
    """As `pretrain`, but a run that Ctrl-C has cut short ends the fit too."""
    from gemel.training.pretrain import pretrain  # loads Numba, which predicting never needs

    model = pretrain(data, **settings)
    if not model.history.finished:
        raise KeyboardInterrupt
    return model


def _unwrap(model: Any) -> Any:
    if isinstance(model, list | tuple):
        return type(model)(map(_unwrap, model))
    return getattr(model, "model_", model)
