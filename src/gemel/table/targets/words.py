"""Sets up the `words` kernel: which tokens to skip, which to draw as negatives, which pairs a block has."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.recipes.targets import Words
from gemel.table.kernels import words as kernel
from gemel.table.kernels.losses import LOSSES, Loss
from gemel.table.kernels.products import TILE
from gemel.table.kernels.similarities import SIMILARITIES, Block
from gemel.table.kernels.words import JOB_TOKENS, RUN
from gemel.table.targets.work import Setting, Work, aligned, padded, private

JOBS_A_STEP = 64
# However small the corpus, a token seen this often or less is never thinned out.
NEVER_THINNED = 30
LOTTERY_TICKETS_A_TOKEN = 8
# Where Adagrad's sums start: below any real gradient.
PRIOR = 1e-9
# A dot product grows with the width, so its rate is given for this width and scaled to others.
USUAL_WIDTH = 256


def work(settings: Words, setting: Setting) -> Work:
    corpus = setting.corpus
    stretches = math.ceil(len(corpus.ids) / JOB_TOKENS)
    pattern, keep = pair_pattern(settings), keep_chances(corpus.counts, settings.sample)
    # Two random words must be as frequent as those of positive pairs, or only frequency is learned.
    drawn = corpus.counts * keep if settings.negative_pairs == "random" else corpus.counts
    task = kernel.Task(
        corpus.ids,
        corpus.sentences
        if settings.context == "sentence" and corpus.sentences is not None
        else corpus.documents,
        keep,
        _lottery(drawn, settings.power),
        pattern,
        RUN if settings.negative_pairs == "anchor" else len(pattern),
        len(pattern) if settings.move_negatives else RUN,
        _stride(stretches),
        SIMILARITIES.index(setting.similarity),
        Loss(
            LOSSES.index(settings.loss), *map(np.float32, (settings.scale, settings.offset, settings.margin))
        ),
        setting.seed,
    )

    def make_room() -> kernel.Room:
        rows = len(pattern)
        return kernel.Room(
            make_block(pattern, setting.encoder.width, task.moved),
            aligned(rows, rows),
            private(2 * rows, np.int32).reshape(2, rows),
            private(rows, np.int32),
            np.zeros((2, JOB_TOKENS + RUN), np.int32),
            private(1, np.uint64),
            private(3, np.float32),
        )

    unit = (USUAL_WIDTH / setting.encoder.width) ** 0.5 if setting.similarity == "dot" else 1.0
    return Work(kernel.train, task, make_room, stretches, min(stretches, JOBS_A_STEP), PRIOR, unit)


def pair_pattern(settings: Words) -> NDArray[np.float32]:
    """The weight of each pair (i, j), i < j, in a block: positives fade linearly with their distance."""
    rows = RUN + settings.shared
    distance = np.arange(RUN) - np.arange(RUN)[:, None]
    positives = np.where(distance > 0, np.maximum(1 - (distance - 1) / settings.window, 0), 0)
    positives /= positives[0].sum()
    negatives = np.zeros((rows, rows))
    negatives[slice(RUN) if settings.negative_pairs == "anchor" else slice(RUN, rows), RUN:] = 1
    negatives = np.triu(negatives, 1)
    negatives *= positives.sum() / negatives.sum()
    if math.isinf(settings.negatives):
        return -negatives.astype(np.float32)
    return np.asarray(np.pad(positives, (0, settings.shared)) - settings.negatives * negatives, np.float32)


def make_block(pattern: NDArray[np.float32], width: int, moved: int) -> Block:
    rows, paired = len(pattern), pattern != 0
    return Block(
        width,
        _ranges(paired),
        _ranges(paired | paired.T | np.eye(rows, dtype=bool))[: moved // TILE],
        *(padded(rows, width) for _ in range(2)),
        *(private(rows, np.float32) for _ in range(2)),
        *(aligned(rows, rows) for _ in range(3)),
    )


def _ranges(paired: NDArray[np.bool_]) -> NDArray[np.int32]:
    """For each tile of rows, the even ranges that hold its partners among running and among random tokens."""
    ranges = np.zeros((len(paired) // TILE, 2, 2), np.int32)
    for tile, rows in enumerate(paired.reshape(-1, TILE, len(paired))):
        columns = np.flatnonzero(rows.any(axis=0))
        for part, inside in enumerate([columns[columns < RUN], columns[columns >= RUN]]):
            if len(inside):
                ranges[tile, part] = inside[0] // 2 * 2, inside[-1] // 2 * 2 + 2
    return ranges


def keep_chances(counts: NDArray[np.int64], sample: float) -> NDArray[np.float32]:
    """The thinning of frequent words by Mikolov et al. (2013)."""
    if not sample:
        return np.ones(len(counts), np.float32)
    ratio = max(sample * counts.sum(), NEVER_THINNED) / np.maximum(counts, 1)
    keep: NDArray[np.float32] = np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)
    return keep


def _lottery(counts: NDArray[Any], power: float) -> NDArray[np.int32]:
    bounds = np.cumsum(counts**power * (counts > 0))
    tickets = LOTTERY_TICKETS_A_TOKEN * len(counts)
    return np.asarray(np.searchsorted(bounds, (np.arange(tickets) + 0.5) / tickets * bounds[-1]), np.int32)


def _stride(stretches: int) -> int:
    """A step near the golden section that visits every stretch once a pass, so that sorted files mix."""
    stride = max(1, round(stretches * 0.618))
    while math.gcd(stride, stretches) > 1:
        stride += 1
    return stride
