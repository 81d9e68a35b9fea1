"""Sets up the `sentences` kernel."""

import math

import numpy as np

from gemel.recipes.settings import Sentences
from gemel.table.kernels import sentences as kernel
from gemel.table.targets.work import Setting, Work, padded, private

PAIRS_A_STEP = 8192


def work(settings: Sentences, setting: Setting) -> Work:
    corpus, encoder = setting.corpus, setting.encoder
    keep = encoder.weights**settings.thin
    task = kernel.Task(
        corpus.ids,
        corpus.documents,
        keep,
        encoder.weights / np.maximum(keep, 1e-9),
        settings.reach,
        min(settings.shortest, settings.span),
        np.float32(settings.by_document),
        np.float32(settings.scatter),
        np.float32(settings.exclusive),
        np.float32(settings.temperature),
        setting.seed,
    )
    pairs_a_pass = np.maximum(np.diff(corpus.documents) / (2 * settings.span), 1).sum()
    jobs_a_pass = max(1.0, pairs_a_pass / settings.batch)
    shares = encoder.counts * encoder.weights
    unit = float(
        np.sqrt(shares @ np.einsum("tw,tw->t", encoder.rows, encoder.rows) / shares.sum() / encoder.width)
    )
    return Work(
        kernel.train,
        task,
        lambda: make_room(settings.batch, settings.span, encoder.width, len(keep)),
        jobs_a_pass,
        min(math.ceil(jobs_a_pass), math.ceil(PAIRS_A_STEP / settings.batch)),
        settings.prior / (unit * encoder.width) ** 2,
        unit,
    )


def make_room(batch: int, span: int, width: int, vocabulary: int) -> kernel.Room:
    rows = 2 * batch
    return kernel.Room(
        np.zeros((rows, span), np.int32),
        private(rows, np.int32),
        np.zeros((batch, 2), np.int64),
        np.array([[[batch, rows]], [[0, batch]]], np.int32),
        *(padded(rows, width) for _ in range(2)),
        *(private(rows, np.float32) for _ in range(2)),
        padded(rows, rows),
        private(1, np.uint64),
        private(3, np.float32),
        np.zeros(vocabulary, np.int32),
    )
