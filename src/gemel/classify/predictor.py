"""A fitted classifier without scikit-learn's trimmings: features and a head."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.classify.choosing import ABSENT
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

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """(texts, classes)."""
        parts = [
            self.of_blocks(self.features.transform(batch))
            for batch in batches(texts, BATCH_CHARACTERS, BATCH_TEXTS)
        ]
        return np.vstack([np.empty((0, len(self.head.bias))), *parts])

    def of_blocks(self, blocks: Blocks) -> NDArray[np.float64]:
        scores = self.head.scores(blocks).astype(np.float64)
        scores[~np.any([_filled(blocks[name]) for name in self.head.weights], axis=0)] = self._blank
        shares: NDArray[np.float64] = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    @property
    def _blank(self) -> NDArray[np.float64]:
        """The scores of a text with nothing known. The bias alone would favour some class for no reason."""
        return np.where(self.head.bias > ABSENT / 2, 0.0, ABSENT)


def _filled(block: Any) -> NDArray[np.bool_]:
    filled: NDArray[np.bool_] = (
        block.any(axis=1) if isinstance(block, np.ndarray) else np.diff(block.indptr) > 0
    )
    return filled
