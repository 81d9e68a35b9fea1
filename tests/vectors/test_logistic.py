import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from gemel.vectors import logistic
from gemel.vectors.logistic import fit_logistic, gram_matrix, softmax


def problem(rows, columns, classes):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % classes
    X = rng.standard_normal((rows, columns)) + 0.5 * rng.standard_normal((classes, columns))[labels]
    return (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32), labels


def fit(X, labels, regularisation, offsets=None, **options):
    offsets = np.zeros((len(X), labels.max() + 1), np.float32) if offsets is None else offsets
    return fit_logistic(lambda a: a @ X @ X.T, labels, offsets.T.copy(), regularisation, **options).T


@pytest.mark.parametrize("shape", [(30, 200, 3), (200, 10, 5), (60, 40, 2)])
@pytest.mark.parametrize("regularisation", [0.05, 1.0])
@pytest.mark.parametrize(("tolerance", "gap"), [(logistic.TOLERANCE, 0.02), (1e-5, 1e-3)])
def test_it_is_scikit_learns_model(shape, regularisation, tolerance, gap, monkeypatch):
    monkeypatch.setattr(logistic, "TOLERANCE", tolerance)
    X, labels = problem(*shape)
    copies = 2 if shape[2] == 2 else 1  # for two classes scikit-learn keeps one weight vector, not two
    peer = LogisticRegression(C=copies / regularisation, fit_intercept=False, tol=1e-9, max_iter=2000)
    peer.fit(X.astype(float), labels)
    coefficients = fit(X, labels, regularisation)
    assert coefficients.dtype == np.float32
    assert softmax(X @ (X.T @ coefficients)) == pytest.approx(peer.predict_proba(X), abs=gap)


def test_with_offsets_the_gradient_vanishes():
    X, labels = problem(50, 20, 4)
    offsets = np.random.default_rng(1).standard_normal((50, 4), np.float32)
    weights = X.T @ fit(X, labels, 0.3, offsets)
    gradient = X.T @ (softmax(offsets + X @ weights) - np.eye(4)[labels]) + 0.3 * weights
    assert np.abs(gradient).max() < 0.02 < np.abs(weights).mean()


def test_it_goes_on_from_a_start():
    X, labels = problem(50, 20, 4)
    best = fit(X, labels, 0.05)
    warm, cold = (fit(X, labels, 0.05, start=start, iterations=1) for start in (best.T, None))
    assert np.abs(X.T @ (warm - best)).max() < 0.05 < 1 < np.abs(X.T @ (cold - best)).max()


def test_folds_that_are_fitted_at_once_are_those_fitted_apart():
    X, labels = problem(50, 20, 4)
    weights = np.float32([np.ones(50), np.arange(50) < 30])
    offsets = np.zeros((2, 4, 50), np.float32)
    whole, part = fit_logistic(lambda a: a @ X @ X.T, labels, offsets, 0.3, sample_weight=weights)
    assert whole @ X == pytest.approx(fit(X, labels, 0.3).T @ X, abs=0.03)
    assert part @ X == pytest.approx(fit(X[:30], labels[:30], 0.3).T @ X[:30], abs=0.03)


def test_rows_that_say_nothing_give_no_weights():
    assert not fit(np.zeros((4, 3), np.float32), np.array([0, 1, 0, 1]), 0.05).any()


def test_equal_rows_with_other_labels_give_their_shares():
    X = np.ones((4, 1), np.float32)
    chances = softmax(X @ (X.T @ fit(X, np.array([0, 0, 0, 1]), 1e-4)))
    assert chances[0] == pytest.approx([0.75, 0.25], abs=0.01)


def test_softmax_takes_large_scores():
    assert softmax(np.array([[1e4, 1e4, -1e4]], np.float32)).tolist() == [[0.5, 0.5, 0]]


def test_the_gram_matrix_of_common_and_rare_sparse_columns(monkeypatch):
    monkeypatch.setattr(logistic, "DENSE_COLUMNS", 100)
    rng = np.random.default_rng(0)
    X = rng.random((80, 400), np.float32) * (rng.random((80, 400)) < np.linspace(0, 0.2, 400))
    assert gram_matrix(sparse.csr_array(X)) == pytest.approx(X @ X.T, abs=1e-4)
