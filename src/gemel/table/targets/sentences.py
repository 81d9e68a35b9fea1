"""Sets up the kernel for pairs of spans."""

import math

import numpy as np

from gemel.recipes.targets import Members, Paired, Sentences
from gemel.table.kernels import pairs, sentences
from gemel.table.kernels.compiling import Offsets
from gemel.table.targets.work import Setting, Work, padded, private
from gemel.text.corpus import Corpus
from gemel.text.groups import Groups

PAIRS_A_STEP = 2048
# Where Adagrad's sums start, in a table whose rows have a length of one.
PRIOR = 1e-3


def work(settings: Paired, setting: Setting) -> Work:
    corpus, encoder = setting.corpus, setting.encoder
    # Skipping light tokens, and weighing the rest up to match, spares the rows that all threads fight over.
    keep = np.sqrt(encoder.weights)
    shortest = min(settings.shortest, settings.span)
    temperature = np.float32(settings.temperature)
    reach = settings.reach if isinstance(settings, Sentences) else 0
    drawing = _drawing(settings, corpus)
    task = pairs.Task(
        corpus.ids, corpus.documents, keep, keep, reach, shortest, temperature, setting.seed, *drawing
    )
    jobs_a_pass = len(corpus.ids) / (shortest + settings.span) / settings.batch
    # Cosine ignores the table's scale, so the rate is measured in the size of its values.
    shares = encoder.counts * encoder.weights
    unit = float(
        np.sqrt(shares @ np.einsum("tw,tw->t", encoder.rows, encoder.rows) / shares.sum() / encoder.width)
    )
    return Work(
        sentences.train,
        task,
        lambda: make_room(settings.batch, settings.span, encoder.width),
        jobs_a_pass,
        min(math.ceil(jobs_a_pass), math.ceil(PAIRS_A_STEP / settings.batch)),
        PRIOR / (unit * encoder.width) ** 2,
        unit,
    )


def _drawing(settings: Paired, corpus: Corpus) -> tuple[int, Offsets, Offsets, int]:
    """The last fields of the task. The arrays are read-only throughout, so that one compiled form serves."""
    if isinstance(settings, Members):
        sets = Groups.of(corpus.sets, "sets")
        sets.offsets.flags.writeable = sets.members.flags.writeable = False
        return pairs.SETS, sets.offsets, sets.members, settings.items
    if isinstance(settings, Sentences) or corpus.sentences is None:
        return pairs.SENTENCES, corpus.documents, corpus.documents, 0
    return pairs.OVERLAP, corpus.sentences, corpus.documents, 0


def make_room(batch: int, span: int, width: int) -> pairs.Room:
    rows = 2 * batch
    return pairs.Room(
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
