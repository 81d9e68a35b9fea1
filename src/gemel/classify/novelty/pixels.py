"""Noise, blanks and other kinds of image or sound: their brightness, contrast and grain are unusual.

The encoders standardise and normalise their vectors, after which noise looks like any other item.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from gemel.classify.decision import Doubles
from gemel.classify.features.cache import FeatureCache
from gemel.data import Dataset
from gemel.media import decode_items
from gemel.model import Model
from gemel.vectors.encoder import Ints

FEWEST_ROWS = 3
SIDE = 64  # a larger image is measured at every so many pixels as leave about this many
FAINT = 1.0  # of 255, added to each spread before its logarithm is taken
LEAST_DEVIATION = 0.1  # however alike the labelled rows are, a tenth more contrast is nothing new
# The threshold is so many times the labelled rows' median distance, and no less than `LEAST_THRESHOLD`.
OF_MEDIAN, LEAST_THRESHOLD = 2.5, 6.0
# It is higher if need be, so that nine labelled rows in ten, and half of each class, are well within it.
HIGH_QUANTILE, OF_HIGHEST = 0.9, 1.5
STEEPNESS = 10  # the log-odds at the mean


@dataclass(frozen=True, eq=False)
class PixelStatistics:
    """A normal distribution of a few statistics, whose distances are in standard deviations."""

    mean: Doubles
    deviations: Doubles
    threshold: Doubles  # the distance at which a row is as likely familiar as not

    @staticmethod
    def fit(features: FeatureCache, rows: Ints, classes: Ints) -> PixelStatistics | None:
        statistics = features.cached(PixelStatistics, lambda: _describe(features.data, features.model))[rows]
        if len(np.unique(statistics, axis=0)) < FEWEST_ROWS:
            return None
        count, mean, variances = len(statistics), statistics.mean(axis=0), statistics.var(axis=0)
        # Each row's distance from the others, as if it were new.
        squares = (statistics - mean) ** 2 * count / (count - 1)
        others = (count * variances - squares) / (count - 1) + LEAST_DEVIATION**2
        distances = np.sqrt((squares * count / (count - 1) / others).sum(axis=1))
        medians = [np.median(distances[classes == each]) for each in np.unique(classes)]
        highest = max(np.quantile(distances, HIGH_QUANTILE), *medians)
        threshold = max(LEAST_THRESHOLD, OF_MEDIAN * np.median(distances), OF_HIGHEST * highest)
        return PixelStatistics(mean, np.sqrt(variances + LEAST_DEVIATION**2), np.array(threshold))

    def log_odds(self, clean: Dataset, model: Model) -> Doubles:
        distances = np.linalg.norm((_describe(clean, model) - self.mean) / self.deviations, axis=1)
        return np.asarray(STEEPNESS * (1 - distances / self.threshold))


def _describe(data: Dataset, model: Model) -> Doubles:
    """Return (rows, statistics), of the items as the encoder sees them. A set's are its items' mean."""
    encoder: Any = model.encoder.members[0]
    statistics = [_measure(array) for _, array in decode_items(data.items, encoder.inputs)]
    return np.asarray(np.add.reduceat(statistics, data.offsets[:-1]) / np.diff(data.offsets)[:, None])


def _measure(array: Any) -> Doubles:
    """Return an image's or spectrogram's brightness and contrast, and further spreads beside the contrast."""
    step = max(min(array.shape[:2]) // SIDE, 1)
    pixels = np.atleast_3d(array)[::step, ::step].astype(np.float32)
    grey = pixels.mean(axis=2)
    grain = [np.diff(grey, axis=axis, prepend=grey.take([0], axis)).std() for axis in (0, 1)]
    stripes = [grey.mean(axis=axis).std() for axis in (0, 1)]
    contrast, *spreads = np.log(
        np.add([grey.std(), (pixels - grey[..., None]).std(), *grain, *stripes], FAINT)
    )
    return np.array([grey.mean() / 128, contrast, spreads[0], *(np.array(spreads[1:]) - contrast)])
