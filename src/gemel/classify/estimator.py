"""What `Classifier` and `Vectorizer` share: a model that is either given or pretrained."""

from typing import Any, Self

from gemel.data import DataSource
from gemel.errors import GemelError
from gemel.model import Model, as_model


class ModelMixin:
    """Has a `model`, in which a fitted estimator stands for its own."""

    model: Any

    def __copy__(self) -> Self:
        """Keep what `__getstate__` leaves out of a pickle."""
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def given_model(self) -> Model | None:
        """Return `model`, opened and joined if need be, or None if one has to be pretrained."""
        if (model := unwrap_model(self.model)) is None:
            return None
        if hasattr(model, "get_params"):  # as in a grid of parameters, which scikit-learn clones
            raise GemelError(f"The {type(model).__name__} given as the model is not fitted; give its model_.")
        return as_model(model)


def pretrain_to_the_end(data: DataSource, **settings: Any) -> Model:
    """As `pretrain`, but a run that Ctrl-C has cut short ends the fit too."""
    from gemel.training.pretrain import pretrain  # loads Numba, which predicting never needs

    model = pretrain(data, **settings)
    if not model.history.finished:
        raise KeyboardInterrupt
    return model


def unwrap_model(model: Any) -> Any:
    if isinstance(model, list | tuple):
        return type(model)(map(unwrap_model, model))
    return getattr(model, "model_", model)
