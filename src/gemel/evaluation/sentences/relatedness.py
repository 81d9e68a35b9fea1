"""STS-B as SentEval does it: a softmax over the scores 1 to 5, trained by Adam and stopped on the dev set."""

import numpy as np
from numpy.typing import NDArray

from gemel.evaluation.correlation import pearson
from gemel.evaluation.sentences.tasks import Task
from gemel.vectors.encoder import Floats

GRADES = np.arange(1, 6, dtype=np.float32)
# SentEval's settings, and PyTorch's defaults for Adam.
SEED, BATCH, EPOCHS_A_ROUND, MOST_ROUNDS, FAILED_ROUNDS = 1111, 64, 50, 21, 4
RATE, MEAN_DECAY, SQUARE_DECAY, EPSILON = 1e-3, 0.9, 0.999, 1e-8


def predicted_scores(task: Task, features: Floats) -> NDArray[np.float32]:
    """The expected grade of each test pair, from the round that correlates best with the dev set."""
    train, dev, test = (task.splits[name] for name in ("train", "dev", "test"))
    design = np.hstack([features, np.ones((len(features), 1), np.float32)])
    targets = (1 - np.abs(task.labels[:, None] - GRADES)).clip(0).astype(np.float32)  # 3.6 is 0.4 and 0.6
    random = np.random.default_rng(SEED)
    bound = features.shape[1] ** -0.5
    weights = random.uniform(-bound, bound, (len(GRADES), design.shape[1])).astype(np.float32)
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    best, best_weights, failures, step = -np.inf, weights, 0, 0
    for _ in range(MOST_ROUNDS):
        for _ in range(EPOCHS_A_ROUND):
            for rows in np.split(random.permutation(train), range(BATCH, len(train), BATCH)):
                gradient, step = _gradient(weights, design[rows], targets[rows]), step + 1
                mean += (1 - MEAN_DECAY) * (gradient - mean)
                square += (1 - SQUARE_DECAY) * (gradient * gradient - square)
                spread = np.sqrt(square / (1 - SQUARE_DECAY**step)) + EPSILON
                weights = weights - RATE / (1 - MEAN_DECAY**step) * mean / spread
        correlation = pearson(GRADES @ _shares(weights, design[dev]), task.labels[dev]) or 0
        if correlation > best:
            best, best_weights = correlation, weights
        elif (failures := failures + 1) == FAILED_ROUNDS:
            break
    return GRADES @ _shares(best_weights, design[test])


def _shares(weights: Floats, design: Floats) -> Floats:
    """The softmax, as (grades, rows)."""
    logits = weights @ design.T
    odds = np.exp(logits - logits.max(axis=0))
    shares: Floats = odds / odds.sum(axis=0)
    return shares


def _gradient(weights: Floats, design: Floats, targets: Floats) -> Floats:
    """Of the summed squared error of the shares."""
    shares = _shares(weights, design)
    pull = 2 * shares * (shares - targets.T)
    gradient: Floats = (pull - shares * pull.sum(axis=0)) @ design
    return gradient
