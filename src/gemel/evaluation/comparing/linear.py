"""The classifier behind the few-label scores and TF-IDF's: logistic regression at one fixed strength."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.vectors.logistic import Floats, fit_logistic

Rows = NDArray[np.intp]


def accuracy(features: Any, labels: Rows, train: Rows, test: Rows, regularisation: float) -> float:
    """In per cent. `features` is (rows, columns), dense or sparse, with rows of about unit length."""
    known = features[train]

    def scores(rows: Any, coefficients: Floats) -> Any:
        return rows @ (known.T @ coefficients) + coefficients.sum(axis=0)  # the sum is the intercept

    offsets = np.zeros((len(train), labels.max() + 1), np.float32)
    fitted = fit_logistic(lambda each: scores(known, each), labels[train], offsets, regularisation)
    return 100 * float(np.mean(scores(features[test], fitted).argmax(axis=1) == labels[test]))
