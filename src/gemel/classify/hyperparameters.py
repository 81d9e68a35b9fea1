"""The linear head's hyperparameters, and the steps of the search for better ones."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from numpy.typing import NDArray

# These and the featurizers' default weights were measured on ten tasks in three languages, of topic,
# sentiment and style, with 8 and 50 labels a class.
DEFAULT_REGULARISATION = 0.05
DEFAULT_SELF_TRAINING = 1.5


@dataclass(frozen=True)
class Hyperparameters:
    weights: Mapping[str, float]  # each block's share of the inner product of two rows
    regularisation: float  # 1 / C in scikit-learn's terms
    self_training: float  # the spread of the logits that the unlabelled rows contribute
    chosen_by: Literal["defaults", "cross-validation"] = "defaults"
    merge: str | None = None  # None where the rows are no sets

    def with_weights(self, changes: Mapping[str, float]) -> Hyperparameters:
        """Return these with the weights changed, of those blocks that they have."""
        return replace(self, weights={name: changes.get(name, each) for name, each in self.weights.items()})

    def scaled(self, factor: float, blocks: Collection[str]) -> Hyperparameters:
        """Return these with the weights of `blocks` multiplied by `factor`."""
        return self.with_weights({name: factor * self.weights[name] for name in blocks})


@dataclass(frozen=True)
class SearchStep:
    """Candidates to try, given the best hyperparameters so far, and the evidence that one needs to win.

    By default that is the one-standard-error rule, on the Brier scores of held-out rows.
    """

    candidates: Callable[[Hyperparameters], Iterable[Hyperparameters]]
    min_rows: int = 30  # with fewer held out, the defaults are surer than any choice
    standard_errors: float = 1  # less so many of them, a candidate's mean gain
    min_gain: float = 0  # must still exceed this


def coordinate_search(
    defaults: Hyperparameters,
    steps: Sequence[SearchStep],
    cross_val_predict: Callable[[Hyperparameters], NDArray[Any]],
    loss: Callable[[NDArray[Any]], NDArray[Any]],
    rows: int,
) -> tuple[Hyperparameters, NDArray[Any]]:
    """Return the best hyperparameters, and their held-out predictions, of which `loss` scores so many `rows`.

    Each step starts from the best so far. The regularisation is one more, and those that need most evidence
    come last.
    """
    best, predictions, tried = defaults, cross_val_predict(defaults), [defaults]
    for step in sorted([*steps, SearchStep(_try_regularisation)], key=lambda step: step.standard_errors):
        if rows < step.min_rows:
            continue
        losses, lead = loss(predictions), step.min_gain
        for candidate in list(step.candidates(best)):
            if candidate in tried or not any(candidate.weights.values()):
                continue
            tried.append(candidate)
            its_predictions = cross_val_predict(candidate)
            gains = losses - loss(its_predictions)
            if (sure_gain := gains.mean() - step.standard_errors * gains.std() / len(gains) ** 0.5) > lead:
                best, predictions, lead = candidate, its_predictions, sure_gain
    if rows >= SearchStep.min_rows or best != defaults:
        best = replace(best, chosen_by="cross-validation")
    return best, predictions


def _try_regularisation(best: Hyperparameters) -> list[Hyperparameters]:
    return [replace(best, regularisation=best.regularisation * factor) for factor in (6, 1 / 6)]
