"""The kernels beside slow references in float64.

Each test has a kernel take one job of one block, at a step size of one, so that the rows move by
their gradient. That uses the compiled code that training uses, and compiles nothing more.
"""

import random

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from gemel import Recipe
from gemel.table import TableEncoder
from gemel.table.kernels.rows import ACTIVATIONS, TableArrays
from gemel.table.kernels.words import RUN
from gemel.table.ngrams import average_ngrams
from gemel.table.targets import build_target
from gemel.text.corpus import prepare
from gemel.text.tokeniser import list_tokens
from gemel.vectors import score_matrix, score_pairs

WORDS = [stem + ending for stem in ("walk", "talk", "jump", "sing") for ending in ("", "s", "ed", "ing")]
ACTIVATE = {"none": lambda rows: rows, "tanh": np.tanh, "sigmoid": expit}
KINDS = [
    *((similarity, activation) for similarity in ("dot", "cosine", "euclidean") for activation in ACTIVATE),
    ("jaccard", "sigmoid"),
    ("weighted-jaccard", "sigmoid"),
]
HUGE = 2.0**20  # Adagrad sums of its square swallow whatever is added to them


class Job:
    def __init__(self, folder, lengths, recipe, options):
        draw = random.Random(0)
        texts = [" ".join(draw.choices(WORDS, k=length)) for length in lengths]
        recipe = Recipe.load(recipe).with_options({"tokeniser": "words", "min_count": 1, **options}).resolve()
        (self.settings,) = recipe.stages[-1].targets.named().values()
        self.similarity, self.activation = recipe.stages[-1].similarity, recipe.table.activation
        self.corpus = prepare(texts, folder, recipe.preparation, min_documents=1)
        encoder = TableEncoder.random(
            self.corpus.tokeniser, self.corpus.counts, recipe.table, recipe.similarity, 0
        )
        means = average_ngrams(list_tokens(encoder.tokeniser), encoder.ngram_numbers)
        self.means, tokens = means.toarray(), len(encoder.rows)
        self.uses = self.means * np.diff(means.indptr)[:, None]
        rows = np.random.default_rng(0).normal(0, 0.4, (sum(means.shape), encoder.width)).astype(np.float32)
        self.rows = rows.astype(np.float64)
        table = TableArrays(
            rows,
            np.full(len(rows), HUGE**2, np.float32),
            np.ones(len(rows), np.float32),
            (means.indices + tokens).astype(np.int32),
            means.indptr.astype(np.int64),
            ACTIVATIONS.index(self.activation),
        )
        target = build_target(self.settings, self.corpus, encoder, self.similarity, 1)
        self.inputs, self.buffers = target.inputs, target.make_buffers()
        target.train(table, self.inputs, self.buffers, np.zeros(1, np.int64), 1, np.float32(HUGE))
        self.moves, self.ngram_moves = np.split(self.rows - rows, [tokens])

    def token_vectors(self):
        own, ngram_rows = np.split(self.rows, [len(self.means)])
        return own + self.means @ ngram_rows

    def check(self, loss):
        """The loss and the moves are those of `loss`, a function of the tokens' unactivated vectors."""
        vectors, step = self.token_vectors(), 1e-6
        gradient = np.zeros_like(vectors)
        for place in np.ndindex(vectors.shape):
            nudge = np.zeros_like(vectors)
            nudge[place] = step
            gradient[place] = (loss(vectors + nudge) - loss(vectors - nudge)) / (2 * step)
        largest = np.abs(gradient).max()
        assert largest > 0.001
        assert self.buffers.totals[0] == pytest.approx(loss(vectors), rel=1e-3)
        np.testing.assert_allclose(self.moves, gradient, atol=2e-3 * largest)
        # As in fastText, each n-gram row takes the whole gradient of its tokens, not its share.
        np.testing.assert_allclose(self.ngram_moves, self.uses.T @ gradient, atol=8e-3 * largest)


def words_job(folder, lengths=(12, 17), **options):
    return Job(folder, lengths, "words", {"sample": 0, "width": 5, "move_negatives": True, **options})


def every_pair(similarity, block):
    """`score_matrix` takes a call a row for weighted Jaccard."""
    if similarity == "weighted-jaccard":
        return score_pairs(similarity, block[:, None], block)
    return score_matrix(similarity, block, block)


def words_loss(job):
    settings, tokens, pairs = job.settings, job.buffers.tokens[0], job.buffers.pairs.astype(np.float64)
    pulls, pushes = np.maximum(pairs, 0), np.maximum(-pairs, 0)
    anchors, positives = np.nonzero(pulls)
    fixed = job.token_vectors()

    def loss(vectors):
        block = vectors[tokens]
        if not settings.move_negatives:
            block[RUN:] = fixed[tokens[RUN:]]
        block = ACTIVATE[job.activation](block)
        values = settings.scale * every_pair(job.similarity, block) - settings.offset
        if settings.loss == "pair":
            return np.sum(pulls * (values - 1) ** 2 + pushes * values**2)
        if settings.loss == "logistic":
            return np.sum(pulls * np.logaddexp(0, -values) + pushes * np.logaddexp(0, values))
        excess = np.maximum(values[anchors] - values[anchors, positives, None] + settings.margin, 0)
        return pulls[anchors, positives] @ np.average(excess, axis=1, weights=pushes[anchors])

    return loss


@pytest.mark.parametrize("loss", ["logistic", "pair", "triplet"])
@pytest.mark.parametrize(("similarity", "activation"), KINDS)
def test_word_gradients(tmp_path, similarity, activation, loss):
    # An offset near the scores keeps the logistic loss off its flat ends.
    scaling = {"scale": 2, "offset": 0.7}
    job = words_job(tmp_path, similarity=similarity, activation=activation, loss=loss, **scaling)
    job.check(words_loss(job))


# The three paths through a block: the product itself, a formula of the product, and of L1 distances.
@pytest.mark.parametrize("similarity", ["dot", "cosine", "weighted-jaccard"])
@pytest.mark.parametrize(
    "options",
    [
        {"ngrams": True},
        {"width": 37, "window": 31, "shared": 4},
        {"width": 16, "window": 1, "move_negatives": False},
        {"negative_pairs": "random"},
        {"negatives": 0},
        {"negatives": np.inf},
    ],
    ids=str,
)
def test_word_gradients_under_other_settings(tmp_path, similarity, options):
    job = words_job(tmp_path, similarity=similarity, **options)
    assert len(job.ngram_moves) or "ngrams" not in options
    job.check(words_loss(job))


def test_positives_are_different_tokens_within_a_window_and_a_document(tmp_path):
    job = words_job(tmp_path, window=3)
    ids = job.corpus.ids
    expected = [
        [i, j] for i in range(29) for j in range(i + 1, min(i + 4, 12 if i < 12 else 29)) if ids[i] != ids[j]
    ]
    assert np.argwhere(job.buffers.pairs > 0).tolist() == expected


@pytest.mark.parametrize("negatives", [0, 0.5, 7])
def test_negatives_weigh_in_the_ratio_asked_for(tmp_path, negatives):
    pattern = words_job(tmp_path, negatives=negatives).inputs.pattern
    assert -pattern[pattern < 0].sum() / pattern[pattern > 0].sum() == pytest.approx(negatives, rel=1e-5)


@pytest.mark.parametrize(
    "options",
    [{"width": 5, "batch": 4}, {"width": 37, "batch": 20, "temperature": 0.1}, {"width": 16, "ngrams": True}],
    ids=str,
)
def test_contrastive_gradients(tmp_path, options):
    job = Job(tmp_path, [20, 1, 9, 30] * 4, "fast", {"batch": 12, "span": 10, "smoothing": 0.3, **options})
    buffers, batch = job.buffers, job.settings.batch
    bags = np.zeros((2 * batch, len(job.means)))
    for bag, tokens, length in zip(bags, buffers.tokens, buffers.lengths, strict=True):
        np.add.at(bag, tokens[:length], job.inputs.weights[tokens[:length]])
    starts, stops = buffers.places.T
    rivals = (starts[:, None] >= stops) | (stops[:, None] <= starts) | np.eye(batch, dtype=bool)
    whole = buffers.lengths.reshape(2, batch).all(axis=0)

    def loss(vectors):
        logits = score_matrix("cosine", *np.split(bags @ vectors, 2)) / job.settings.temperature
        both = logsumexp(logits, axis=0, b=rivals) + logsumexp(logits, axis=1, b=rivals)
        return np.sum((both / 2 - logits.diagonal())[whole])

    job.check(loss)
