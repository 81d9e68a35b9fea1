"""The confidence of a head that has only the classes' descriptions, and so no row to hold out.

A text's similarities to the descriptions give rough probabilities, at a fixed scale. Those are the head,
unless it has self-trained: it then keeps its answers, and is on average as sure of them as they are.
"""

import numpy as np

from gemel.classify.features.cache import FeatureCache
from gemel.classify.features.featurizer import Blocks
from gemel.classify.features.union import FeatureUnion
from gemel.classify.heads.linear_model import multiply_blocks
from gemel.classify.hyperparameters import Hyperparameters
from gemel.vectors.calibration import fit_temperature
from gemel.vectors.encoder import Floats
from gemel.vectors.logistic import softmax

Linear = tuple[dict[str, Floats], Floats]  # weights by block, (columns, classes), and a bias

SCALE = 32  # from a similarity to a logit, for the least error of the mean confidence on eleven tasks
TEMPERATURES = np.geomspace(0.02, 50, 81, dtype=np.float32)
PILE_ROWS, FEWEST_PILE_ROWS = 1000, 30


def calibrate_without_labels(
    features: FeatureCache, union: FeatureUnion, described: Blocks, best: Hyperparameters, fitted: Linear
) -> Linear:
    """Return the head to use in place of the one that was `fitted` on the blocks of the descriptions."""
    scale = SCALE * np.eye(len(fitted[1]), dtype=np.float32)
    rough = {name: described[name].T @ (each * scale) for name, each in best.weights.items() if each}
    if len(features.unlabelled_rows) < FEWEST_PILE_ROWS:
        return rough, np.zeros_like(fitted[1])
    pile = features.transform(union, features.unlabelled_rows[:PILE_ROWS])
    # Each class's mean is taken off, or a description in common words would win most rows.
    similarities = multiply_blocks(pile, rough)
    usual = similarities.mean(axis=0)
    if not best.self_training:
        return rough, -usual
    logits = multiply_blocks(pile, fitted[0]) + fitted[1]
    agreement = softmax(similarities - usual)[np.arange(len(logits)), logits.argmax(axis=1)].mean()
    temperature, _ = fit_temperature(
        logits, lambda proba, _: abs(proba.max(axis=1).mean() - agreement), TEMPERATURES
    )
    return {name: each / temperature for name, each in fitted[0].items()}, fitted[1] / temperature
