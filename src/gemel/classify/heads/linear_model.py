"""The weights that a linear head has for one label column."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gemel.classify.decision import Doubles
from gemel.classify.features.featurizer import Blocks
from gemel.classify.hyperparameters import Hyperparameters
from gemel.classify.model_selection import ABSENT
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Floats


@dataclass(frozen=True, eq=False)
class LinearModel:
    """The logistic regression of one label column."""

    weights: Mapping[str, Floats]  # by block, (columns, classes)
    bias: Floats  # (classes,)
    priors: Doubles  # the class shares predicted for: the answer for a row of which nothing is known
    hyperparameters: Hyperparameters

    def logits(self, blocks: Blocks, trust: Doubles) -> Doubles:
        """Return (rows, classes). As far as a row lacks `trust`, or if it is blank, the priors stand in."""
        logits = (self.bias + multiply_blocks(blocks, self.weights)).astype(np.float64)
        is_blank = sum(_count_nonzero(blocks[name]) for name in self.weights) == 0
        trust = np.where(is_blank, 0, trust)[:, None]
        of_priors = np.log(self.priors, out=np.full(len(self.priors), ABSENT), where=self.priors > 0)
        return np.asarray(trust * logits + (1 - trust) * of_priors)

    def to_bundle(self) -> Bundle:
        """With few labels nearly all rows of the weights are zero, so only the others are saved."""
        parts = {}
        for name, weights in self.weights.items():
            used = np.asarray(weights.any(axis=1))
            parts[name] = Bundle("weights", arrays={"used": used, "weights": weights[used]})
        return Bundle("head", arrays={"bias": self.bias}, parts=parts)

    @staticmethod
    def from_bundle(bundle: Bundle, saved: Mapping[str, Any]) -> LinearModel:
        bias, weights = bundle.arrays["bias"], {}
        for name, part in bundle.parts.items():
            weights[name] = np.zeros((len(part.arrays["used"]), len(bias)), np.float32)
            weights[name][part.arrays["used"]] = part.arrays["weights"]
        return LinearModel(weights, bias, np.array(saved["shares"]), Hyperparameters(**saved["mix"]))


def multiply_blocks(blocks: Blocks, weights: Mapping[str, Floats]) -> Floats:
    return np.asarray(sum(blocks[name] @ each for name, each in weights.items()))


def _count_nonzero(block: Any) -> Any:
    return np.count_nonzero(block, axis=1) if isinstance(block, np.ndarray) else np.diff(block.indptr)
