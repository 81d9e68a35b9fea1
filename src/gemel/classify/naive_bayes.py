"""The last round of self-training: naive Bayes on the pile's guessed classes, over all its n-grams.

The discriminant sees only the commonest n-grams, and the labelled rows hold few of the others. Counting
them by guessed class finds the rarer words that give a class away. The two err differently, so their
logits are mixed.

A row of the pile would vouch for its own guess through its rarest n-grams, and so get too high a confidence.
Hence each sum is discounted by one row, and heavily smoothed.
"""

import numpy as np
from scipy import sparse

from gemel.classify.features.embeddings import OWN
from gemel.classify.features.featurizer import Blocks
from gemel.classify.hyperparameters import Hyperparameters
from gemel.vectors.encoder import Floats, Ints

SHARE = 0.7  # of the discriminant's logits, the most that it replaces
GAIN = 1.25  # its logits spread less on new rows than on those that were counted
SMOOTHING = 3  # added to each n-gram's sum in a class of average size
LABELLED_WEIGHT = 3  # of a labelled row, beside a guessed one
MOST_COLUMNS = 50_000  # of a block; rarer n-grams would only enlarge the saved classifier
MEASURED_ROWS = 600


def weigh_naive_bayes(blocks: Blocks, logits: Floats, hyperparameters: Hyperparameters) -> float:
    """Return the share that it replaces of the discriminant's `logits` for the pile, (classes, rows).

    It yields to blocks that know more than the pile's words, such as a published model's. And it fades
    where the logits hardly vary: the pile is then of one class or of none, and the guesses are chance.
    """
    weights = hyperparameters.weights
    of_pile = sum(weight for name, weight in weights.items() if name in blocks or name.startswith(OWN))
    return round(SHARE * (of_pile * _spread(logits.T) / hyperparameters.self_training) ** 2, 1)


def fit_naive_bayes(
    blocks: Blocks, pile: Ints, logits: Floats, labelled: Blocks, labels: Ints
) -> tuple[dict[str, Floats], Floats]:
    """Return weights by block, (columns, classes), and a bias. They match `logits` in mean and spread.

    Those are the discriminant's, (classes, rows), for the rows `pile` of the sparse `blocks`.
    """
    classes, guesses, weights = len(logits), logits.argmax(axis=0), {}
    for name, block in blocks.items():
        guessed = _sum_by_class(block, pile, guesses, classes)
        has_ngram = sparse.csr_array((np.ones_like(block.data), block.indices, block.indptr), block.shape)
        guessed -= guessed * _sum_by_class(has_ngram, pile, guesses, classes).power(-1)
        known = _sum_by_class(labelled[name], np.arange(len(labels)), labels, classes)
        weights[name] = _log_ratios(guessed + LABELLED_WEIGHT * known)
    some = slice(None, None, -(-len(pile) // MEASURED_ROWS))
    own = np.sum([block[pile[some]] @ weights[name] for name, block in blocks.items()], axis=0)
    scale = GAIN * _spread(logits[:, some].T) / (_spread(own) or np.inf)
    for each in weights.values():
        each *= scale
    return weights, logits[:, some].mean(axis=1) - scale * own.mean(axis=0)


def _sum_by_class(block: sparse.csr_array, rows: Ints, labels: Ints, classes: int) -> sparse.csr_array:
    cells = labels.astype(np.int32), rows.astype(np.int32)  # wider indices would copy the block
    return sparse.csr_array((np.ones(len(rows), np.float32), cells), (classes, block.shape[0])) @ block


def _log_ratios(sums: sparse.csr_array) -> Floats:
    """From the classes' `sums`, return each n-gram's log-probability less a constant, (columns, classes)."""
    totals = sums.sum(axis=1)
    sums.data = np.log1p(sums.data * totals.mean() / SMOOTHING / totals.repeat(np.diff(sums.indptr)))
    if sums.shape[1] > MOST_COLUMNS:
        strengths = sums.sum(axis=0)
        sums.data *= strengths[sums.indices] >= np.partition(strengths, -MOST_COLUMNS)[-MOST_COLUMNS]
    return np.asarray(sums.T.toarray(order="C"))


def _spread(logits: Floats) -> float:
    """Return how far (rows, classes) `logits` vary, apart from what all of a row or of a class share."""
    centred = logits - logits.mean(axis=0)
    return float((centred - centred.mean(axis=1, keepdims=True)).std())
