"""Sets up the `sentences` kernel."""

import math

import numpy as np

from gemel.recipes.settings import Sentences
from gemel.table.kernels import sentences as kernel
from gemel.table.targets.work import Setting, Work, padded, private

PAIRS_A_STEP = 2048
# Where Adagrad's sums start, in a table whose rows have a length of one.
PRIOR = 1e-3


def work(settings: Sentences, setting: Setting) -> Work:
    corpus, encoder = setting.corpus, setting.encoder
    # Skipping light tokens, and weighing the rest up to match, spares the rows that all threads fight over.
    keep = np.sqrt(encoder.weights)
    shortest = min(settings.shortest, settings.span)
    temperature = np.float32(settings.temperature)
    task = kernel.Task(
        corpus.ids, corpus.documents, keep, keep, settings.reach, shortest, temperature, setting.seed
    )
    jobs_a_pass = len(corpus.ids) / (shortest + settings.span) / settings.batch
    # Cosine ignores the table's scale, so the rate is measured in the size of its values.
    shares = encoder.counts * encoder.weights
    unit = float(
        np.sqrt(shares @ np.einsum("tw,tw->t", encoder.rows, encoder.rows) / shares.sum() / encoder.width)
    )
    return Work(
        kernel.train,
        task,
        lambda: make_room(settings.batch, settings.span, encoder.width),
        jobs_a_pass,
        min(math.ceil(jobs_a_pass), math.ceil(PAIRS_A_STEP / settings.batch)),
        PRIOR / (unit * encoder.width) ** 2,
        unit,
    )


def make_room(batch: int, span: int, width: int) -> kernel.Room:
    rows = 2 * batch
    return kernel.Room(
        np.zeros((rows, span), np.int32),
        private(rows, np.int32),
        np.zeros((batch, 2), np.int64),
        np.array([[[batch, rows]], [[0, batch]]], np.int32),
        padded(rows, width),
        padded(rows, width),
        private(rows, np.float32),
        private(rows, np.float32),
        padded(rows, rows),
        private(1, np.uint64),
        private(3, np.float32),
    )
