"""A fitted classifier without scikit-learn's trimmings: features and a head."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.features import Blocks, Features
from gemel.classify.head import Head
from gemel.classify.mix import Mix
from gemel.text.batches import batches

BATCH_CHARACTERS, BATCH_TEXTS = 2_000_000, 4096


@dataclass(frozen=True, eq=False)
class Predictor:
    features: Features
    head: Head
    mix: Mix
    shares: NDArray[np.float64]  # of the classes among the labels: the answer for a text with nothing known

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """(texts, classes)."""
        parts = [
            self.of_blocks(self.features.transform(batch))
            for batch in batches(texts, BATCH_CHARACTERS, BATCH_TEXTS)
        ]
        return np.vstack([np.empty((0, len(self.head.bias))), *parts])

    def of_blocks(self, blocks: Blocks) -> NDArray[np.float64]:
        scores = self.head.scores(blocks).astype(np.float64)
        chances: NDArray[np.float64] = np.exp(scores - scores.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        chances[sum(_values_a_row(blocks[name]) for name in self.head.weights) == 0] = self.shares
        return chances


def _values_a_row(block: Any) -> Any:
    return np.count_nonzero(block, axis=1) if isinstance(block, np.ndarray) else np.diff(block.indptr)
