"""The linear head's hyperparameters, and the steps of the search for better ones."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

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
