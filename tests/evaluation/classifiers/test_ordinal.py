import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from gemel.evaluation import Examples
from gemel.evaluation.classifiers.metrics import score_predictions
from gemel.evaluation.classifiers.ordinal import add_ordinal_scores, is_ordered


def score(truth, predicted):
    data = Examples.of([f"text {row}" for row in range(len(truth))], truth)
    plain = score_predictions(data, truth, predicted)
    return add_ordinal_scores(plain, range(1, 6), truth, predicted, data.group_ids)


def test_short_scales_are_ordered_and_ids_are_not():
    scales = [1, 2, 5], "12345", ["-1", "0", "1"], ["1,5", "2.0", "2.5"], ["1 star", "2 stars", "3 stars"]
    assert all(map(is_ordered, (*scales, range(11))))
    ids = range(77), range(10), [200, 404, 500], ["01", "02", "03"]
    assert not any(map(is_ordered, (*ids, [0, 1], ["1", "2", "other"], ["1", "1.0", "2"])))


def test_the_scores_are_the_usual_ones():
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 6, 200)
    predicted = (truth + rng.integers(-2, 2, 200)).clip(1, 5)
    found, kappa = score(truth, predicted), cohen_kappa_score(truth, predicted, weights="quadratic")
    assert found.mean_error.value == pytest.approx(abs(truth - predicted).mean())
    assert found.weighted_kappa.value == pytest.approx(kappa)
    assert kappa - 0.1 < found.weighted_kappa.low < kappa < found.weighted_kappa.high < kappa + 0.1


def test_a_few_right_answers_leave_doubt():
    truth = np.arange(1, 6)
    assert score(truth, truth).mean_error.high > 0.4 and score(truth, truth).weighted_kappa.low < 0.9
    assert score(np.full(5, 3), np.full(5, 3)).weighted_kappa.value == 0
