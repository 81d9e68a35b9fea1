import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from gemel import Classifier
from gemel.classify import fitting, head
from gemel.classify.blocks import take
from gemel.classify.choosing import Problem, _held_out_scores
from gemel.classify.head import INTERCEPT, Head, head_of, inner_products
from gemel.classify.mix import Mix
from gemel.classify.self_training import Pool
from gemel.vectors.logistic import softmax

TRAIN, TEST, POOL = np.arange(29), np.arange(29, 50), np.arange(50, 300)


@pytest.fixture(scope="module")
def blocks(model, unseen):
    return Classifier(model).study(*unseen).view("gemel").blocks


def problem_of(blocks, labels, pool):
    blocks = take(blocks, np.arange(POOL[0]))
    products = {name: inner_products(block) for name, block in blocks.items()}
    return Problem(products, labels[: POOL[0]], pool, pool.project(blocks), None)


@pytest.mark.parametrize("self_training", [False, True])
def test_the_head_scores_as_the_inner_products_do(blocks, unseen, self_training):
    pool, mix = Pool.of(take(blocks, POOL)), Mix.default(blocks, self_training=self_training)
    problem = problem_of(blocks, unseen[1], pool)
    part = problem.part(TRAIN)
    fitted = head_of(take(blocks, TRAIN), mix, part.fit(mix))
    fitted = fitted.plus(pool.head(part.discriminant), mix.self_training)
    expected = _held_out_scores(problem, problem.mixed(mix), mix, TRAIN, TEST, part)
    assert expected.std() > 0.5
    assert fitted.scores(take(blocks, TEST)) == pytest.approx(expected, abs=1e-4)


def test_the_many_rows_path_is_logistic_regression_on_the_weighted_blocks(blocks, unseen):
    mix, labels = Mix.default(blocks, self_training=False), unseen[1][TRAIN]
    X = sparse.hstack([sparse.csr_array(blocks[name]) * w**0.5 for name, w in mix.weights.items()]).toarray()
    X = np.hstack([X - X[TRAIN].mean(axis=0), np.full((len(X), 1), INTERCEPT**0.5)])
    peer = LogisticRegression(C=1 / mix.regularisation, fit_intercept=False, tol=1e-7).fit(X[TRAIN], labels)
    scores = fitting._fit_many(take(blocks, TRAIN), labels, mix).scores(take(blocks, TEST))
    assert softmax(scores) == pytest.approx(peer.predict_proba(X[TEST]), abs=0.01)


def test_many_rows_give_the_head_that_inner_products_give(model, few, unseen, monkeypatch):
    paired = Classifier(model).fit(*few).predictor_.columns[0].head
    monkeypatch.setattr(fitting, "MOST_PAIRED_ROWS", 20)
    many = Classifier(model).fit(*few).predictor_.columns[0].head
    temperatures = np.linalg.norm(paired.weights["words"]) / np.linalg.norm(many.weights["words"])
    for name, weights in paired.over(temperatures).weights.items():
        assert many.weights[name] == pytest.approx(weights, abs=0.01 * float(np.abs(weights).max()))


def test_inner_products_of_common_and_rare_columns(blocks, monkeypatch):
    monkeypatch.setattr(head, "DENSE_COLUMNS", 100)
    block = blocks["characters"][:80]
    assert inner_products(block) == pytest.approx((block @ block.T).toarray(), abs=1e-5)


def test_only_the_rows_in_use_are_saved():
    weights = np.array([[0, 0], [1, -1], [0, 0]], np.float32)
    bundle = Head({"words": weights}, np.ones(2, np.float32)).to_bundle()
    assert bundle.parts["words"].arrays["weights"].tolist() == [[1, -1]]
    assert np.array_equal(Head.from_bundle(bundle).weights["words"], weights)
