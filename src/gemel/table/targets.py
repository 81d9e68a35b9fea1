"""The targets that a kernel trains: from a target's settings and a corpus to the kernel's arguments."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.recipes.targets import Members, Sentences, SpanPairs, Words
from gemel.table.encoder import TableEncoder
from gemel.table.kernels import spans, words
from gemel.table.kernels.compiling import Offsets
from gemel.table.kernels.losses import LOSSES, Loss
from gemel.table.kernels.products import STRIP, TILE
from gemel.table.kernels.rows import CACHE_LINE
from gemel.table.kernels.similarities import SIMILARITIES, Block
from gemel.table.kernels.words import JOB_TOKENS, RUN
from gemel.table.parameters import aligned_zeros
from gemel.text.corpus import Corpus, Groups

JOBS_A_STEP, PAIRS_A_STEP = 64, 2048  # for words, and for spans
# However small the corpus, a token seen this often or less is never subsampled.
ALWAYS_KEPT = 30
UNIGRAM_ENTRIES_A_TOKEN = 8
# Where Adagrad's sums start: for words below any real gradient; for spans, if rows have a length of one.
WORD_ACCUMULATOR, SPAN_ACCUMULATOR = 1e-9, 1e-3
# A dot product grows with the width, so its rate is given for this width and scaled to others.
REFERENCE_WIDTH = 256


@dataclass(frozen=True)
class KernelTarget:
    """A kernel `train(table, inputs, buffers, counter, last_job, rate)` and what it needs."""

    train: Callable[..., None]
    inputs: Any
    make_buffers: Callable[[], Any]  # for one thread
    jobs_a_pass: float
    jobs_a_step: int
    initial_accumulator: float  # where Adagrad's sums start
    rate_unit: float


def build_target(
    settings: Words | SpanPairs, corpus: Corpus, encoder: TableEncoder, similarity: str, seed: int
) -> KernelTarget:
    """Return the kernel for a target's `settings`. `encoder` is the table as the stage finds it."""
    if isinstance(settings, Words):
        return _build_words(settings, corpus, encoder.width, similarity, seed)
    return _build_spans(settings, corpus, encoder, seed)


def _build_words(settings: Words, corpus: Corpus, width: int, similarity: str, seed: int) -> KernelTarget:
    stretches = math.ceil(len(corpus.ids) / JOB_TOKENS)
    pattern, keep = weigh_pairs(settings), keep_probabilities(corpus.counts, settings.sample)
    rows, by_sentence = len(pattern), settings.context == "sentence"
    # Two random words must be as frequent as those of positive pairs, or only frequency is learned.
    drawn = corpus.counts * keep if settings.negative_pairs == "random" else corpus.counts
    loss = map(np.float32, (settings.scale, settings.offset, settings.margin))
    inputs = words.Inputs(
        ids=corpus.ids,
        contexts=corpus.sentences if by_sentence and corpus.sentences is not None else corpus.documents,
        keep=keep,
        unigram_table=_make_unigram_table(drawn, settings.power),
        pattern=pattern,
        anchors=RUN if settings.negative_pairs == "anchor" else rows,
        moved=rows if settings.move_negatives else RUN,
        stride=_choose_stride(stretches),
        similarity=SIMILARITIES.index(similarity),
        loss=Loss(LOSSES.index(settings.loss), *loss),
        seed=seed,
    )

    def make_buffers() -> words.Buffers:
        return words.Buffers(
            block=make_block(pattern, width, inputs.moved),
            pairs=aligned_zeros(rows, rows),
            tokens=_unshared_zeros(2 * rows, np.int32).reshape(2, rows),
            contexts=_unshared_zeros(rows, np.int32),
            kept=np.zeros((2, JOB_TOKENS + RUN), np.int32),
            state=_unshared_zeros(1, np.uint64),
            totals=_unshared_zeros(3, np.float32),
        )

    unit = (REFERENCE_WIDTH / width) ** 0.5 if similarity == "dot" else 1.0
    jobs_a_step = min(stretches, JOBS_A_STEP)
    return KernelTarget(words.train, inputs, make_buffers, stretches, jobs_a_step, WORD_ACCUMULATOR, unit)


def weigh_pairs(settings: Words) -> NDArray[np.float32]:
    """Return the weight of each pair (i, j), i < j, in a block. Positives fade linearly with distance."""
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
    """Return one thread's arrays for scoring a block whose pairs have the weights `pattern`."""
    rows, paired = len(pattern), pattern != 0
    return Block(
        width,
        _find_ranges(paired),
        _find_ranges(paired | paired.T | np.eye(rows, dtype=bool))[: moved // TILE],
        *(_padded_zeros(rows, width) for _ in range(2)),
        *(_unshared_zeros(rows, np.float32) for _ in range(2)),
        *(aligned_zeros(rows, rows) for _ in range(3)),
    )


def _find_ranges(paired: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Return for each tile of rows the even ranges that hold its partners: running, then random tokens."""
    ranges = np.zeros((len(paired) // TILE, 2, 2), np.int32)
    for tile, rows in enumerate(paired.reshape(-1, TILE, len(paired))):
        columns = np.flatnonzero(rows.any(axis=0))
        for part, inside in enumerate([columns[columns < RUN], columns[columns >= RUN]]):
            if len(inside):
                ranges[tile, part] = inside[0] // 2 * 2, inside[-1] // 2 * 2 + 2
    return ranges


def keep_probabilities(counts: NDArray[np.int64], sample: float) -> NDArray[np.float32]:
    """Return each token's probability of being read, by the subsampling of Mikolov et al. (2013)."""
    if not sample:
        return np.ones(len(counts), np.float32)
    ratio = max(sample * counts.sum(), ALWAYS_KEPT) / np.maximum(counts, 1)
    keep: NDArray[np.float32] = np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)
    return keep


def _make_unigram_table(counts: NDArray[Any], power: float) -> NDArray[np.int32]:
    """Return ids, each repeated in proportion to its count to this `power`, to draw negatives from."""
    bounds = np.cumsum(counts**power * (counts > 0))
    entries = UNIGRAM_ENTRIES_A_TOKEN * len(counts)
    return np.asarray(np.searchsorted(bounds, (np.arange(entries) + 0.5) / entries * bounds[-1]), np.int32)


def _choose_stride(stretches: int) -> int:
    """Return a step near the golden section that visits every stretch once a pass, so sorted files mix."""
    stride = max(1, round(stretches * 0.618))
    while math.gcd(stride, stretches) > 1:
        stride += 1
    return stride


def _build_spans(settings: SpanPairs, corpus: Corpus, encoder: TableEncoder, seed: int) -> KernelTarget:
    # Skipping light tokens, and weighing the rest up to match, spares the rows that all threads fight over.
    keep = np.sqrt(encoder.weights)
    shortest, batch, rows = min(settings.shortest, settings.span), settings.batch, 2 * settings.batch
    temperature = np.float32(settings.temperature)
    reach = settings.reach if isinstance(settings, Sentences) else 0
    sampling = _choose_sampling(settings, corpus)
    inputs = spans.Inputs(
        corpus.ids, corpus.documents, keep, keep, reach, shortest, temperature, seed, *sampling
    )

    def make_buffers() -> spans.Buffers:
        return spans.Buffers(
            tokens=np.zeros((rows, settings.span), np.int32),
            lengths=_unshared_zeros(rows, np.int32),
            places=np.zeros((batch, 2), np.int64),
            ranges=np.array([[[batch, rows]], [[0, batch]]], np.int32),
            vectors=_padded_zeros(rows, encoder.width),
            gradients=_padded_zeros(rows, encoder.width),
            scales=_unshared_zeros(rows, np.float32),
            sums=_unshared_zeros(rows, np.float32),
            score_grads=_padded_zeros(rows, rows),
            state=_unshared_zeros(1, np.uint64),
            totals=_unshared_zeros(3, np.float32),
        )

    jobs_a_pass = len(corpus.ids) / (shortest + settings.span) / batch
    jobs_a_step = min(math.ceil(jobs_a_pass), math.ceil(PAIRS_A_STEP / batch))
    # Cosine ignores the table's scale, so the rate is measured in the size of its values.
    shares, squares = encoder.counts * encoder.weights, np.einsum("tw,tw->t", encoder.rows, encoder.rows)
    unit = float(np.sqrt(shares @ squares / shares.sum() / encoder.width))
    accumulator = SPAN_ACCUMULATOR / (unit * encoder.width) ** 2
    return KernelTarget(spans.train, inputs, make_buffers, jobs_a_pass, jobs_a_step, accumulator, unit)


def _choose_sampling(settings: SpanPairs, corpus: Corpus) -> tuple[int, Offsets, Offsets, int]:
    """Return the last fields of `spans.Inputs`. All arrays are read-only, so one compiled form serves."""
    if isinstance(settings, Members):
        sets = Groups.from_ids(corpus.sets, "sets")
        sets.offsets.flags.writeable = sets.members.flags.writeable = False
        return spans.SETS, sets.offsets, sets.members, settings.items
    if isinstance(settings, Sentences) or corpus.sentences is None:
        return spans.SENTENCES, corpus.documents, corpus.documents, 0
    return spans.OVERLAP, corpus.sentences, corpus.documents, 0


def _padded_zeros(rows: int, columns: int) -> NDArray[np.float32]:
    """Return rows of whole strips, in an odd number of cache lines, or they would evict one another."""
    lines = -(-columns // STRIP) * STRIP // CACHE_LINE
    return aligned_zeros(rows, (lines | 1) * CACHE_LINE)


def _unshared_zeros(count: int, dtype: type[np.generic]) -> NDArray[Any]:
    """Return zeros that a thread can write without taking a cache line from another."""
    return aligned_zeros(1, count * np.dtype(dtype).itemsize // 4).ravel().view(dtype)
