"""The linear head, and fitting it for a given mix."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gemel.classify.blocks import Blocks
from gemel.classify.mix import Mix
from gemel.storage.bundle import Bundle
from gemel.vectors.logistic import Floats

Labels = NDArray[np.intp]

# The inner product that all texts share, which stands for the intercept.
INTERCEPT = 0.1
# A sparse column with values in more than this share of the rows multiplies faster as a dense one.
DENSE_SHARE = 0.04
DENSE_COLUMNS = 4096


@dataclass(frozen=True, eq=False)
class Head:
    weights: Mapping[str, Floats]  # by block, (columns, classes)
    bias: Floats  # (classes,)

    def scores(self, blocks: Blocks) -> Floats:
        scores: Floats = self.bias + sum(blocks[name] @ weights for name, weights in self.weights.items())
        return scores

    def plus(self, other: Head, factor: float) -> Head:
        names = dict.fromkeys([*self.weights, *other.weights])
        weights = {name: self.weights.get(name, 0) + factor * other.weights.get(name, 0) for name in names}
        return Head(weights, self.bias + factor * other.bias)  # type: ignore[arg-type]

    def over(self, temperature: float) -> Head:
        return Head(
            {name: each / temperature for name, each in self.weights.items()}, self.bias / temperature
        )

    def to_bundle(self) -> Bundle:
        """With few labels nearly all rows are zero, so only the others are saved."""
        parts = {}
        for name, weights in self.weights.items():
            used = np.asarray(weights.any(axis=1))
            parts[name] = Bundle("weights", arrays={"used": used, "weights": weights[used]})
        return Bundle("head", arrays={"bias": self.bias}, parts=parts)

    @staticmethod
    def from_bundle(bundle: Bundle) -> Head:
        bias, weights = bundle.arrays["bias"], {}
        for name, part in bundle.parts.items():
            weights[name] = np.zeros((len(part.arrays["used"]), len(bias)), np.float32)
            weights[name][part.arrays["used"]] = part.arrays["weights"]
        return Head(weights, bias)


def head_of(blocks: Blocks, mix: Mix, coefficients: Floats) -> Head:
    """The head whose weights are these (rows, classes) `coefficients` of the centred rows of `blocks`."""
    centred = coefficients - coefficients.mean(axis=0)
    weights = {name: weight * (blocks[name].T @ centred) for name, weight in mix.weights.items() if weight}
    through_origin = Head(weights, INTERCEPT * coefficients.sum(axis=0))
    return Head(weights, 2 * through_origin.bias - through_origin.scores(blocks).mean(axis=0))


def centred_gram(product: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    """`product`, which multiplies by the rows' inner products, for centred rows with an intercept."""

    def gram(coefficients: Floats) -> Floats:
        scores = product(coefficients - coefficients.mean(axis=0))
        centred: Floats = scores - scores.mean(axis=0) + INTERCEPT * coefficients.sum(axis=0)
        return centred

    return gram


def inner_products(block: Floats | sparse.csr_array) -> Floats:
    """`block @ block.T`, dense."""
    if isinstance(block, np.ndarray):
        return block @ block.T
    frequencies = np.bincount(block.indices, minlength=block.shape[1])
    common = frequencies > max(DENSE_SHARE * block.shape[0], 1)
    rare = block[:, np.flatnonzero(~common)]
    products: Floats = (rare @ rare.T).toarray()
    del rare
    frequent = block[:, np.flatnonzero(common)].tocsc()
    for start in range(0, frequent.shape[1], DENSE_COLUMNS):
        dense = frequent[:, start : start + DENSE_COLUMNS].toarray()
        products += dense @ dense.T
    return products
