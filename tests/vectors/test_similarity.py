import numpy as np
import pytest

from gemel.vectors import FORMULAS, l2_normalise, score_matrix, score_pairs


@pytest.mark.parametrize(
    ("similarity", "a", "b", "score"),
    [
        ("dot", (1, 2), (3, 4), 11),
        ("cosine", (1, 1), (1, 0), 0.5**0.5),
        ("cosine", (2, 0), (-3, 0), -1),
        ("euclidean", (0, 1), (1, 0), 0),
        ("euclidean", (1, 1), (1, 0), 1 - 0.5**0.5),
        ("euclidean", (0.3, 1), (0.3, 1), 1),
        ("jaccard", (1, 1), (1, 0), 0.75),
        ("jaccard", (0, 1), (1, 0), 0),
        ("weighted-jaccard", (1, 1), (1, 0), 0.5),
        ("weighted-jaccard", (0.2, 0.8), (0.4, 0.4), 0.6 / 1.2),
    ],
)
def test_known_values(similarity, a, b, score):
    assert score_pairs(similarity, np.array(a, float), np.array(b, float)) == pytest.approx(score, abs=1e-7)


@pytest.mark.parametrize("similarity", FORMULAS)
def test_a_matrix_scores_every_pair(similarity):
    a, b = np.split(np.random.default_rng(0).random((8, 7)), [3])
    assert np.allclose(score_matrix(similarity, a, b), score_pairs(similarity, a[:, None], b[None]))
    assert score_matrix(similarity, a[:0], b).shape == (0, 5)


@pytest.mark.parametrize("similarity", FORMULAS)
def test_a_zero_vector_scores_zero(similarity):
    vectors = np.array([[0, 0], [0.2, 0.9]], np.float32)
    scores = score_matrix(similarity, vectors, vectors)
    assert scores.dtype == np.float32
    assert (scores[0, 0], scores[0, 1], scores[1, 0]) == (0, 0, 0)


def test_normalising_keeps_zero():
    assert np.allclose(l2_normalise(np.array([[3, 4], [0, 0]], np.float32)), [[0.6, 0.8], [0, 0]])
