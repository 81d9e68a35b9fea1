"""Intervals and paired comparisons, against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score, roc_auc_score

from gemel.classify import Decision
from gemel.evaluation import Examples
from gemel.evaluation.classifiers.metrics import diagnose, score_predictions
from gemel.evaluation.classifiers.verdict import compare, give_verdict


def examples(count, groups=None):
    return Examples.of([f"text {row}" for row in range(count)], [0] * count, groups)


def paired(wins, losses, ties):
    counts = (wins, losses, ties)
    return np.repeat([True, False, True], counts), np.repeat([False, True, True], counts)


def test_scores_match_scikit_learn():
    truth, predicted = np.random.default_rng(0).integers((4, 5), size=(200, 2)).T
    scored = score_predictions(examples(200), truth, predicted)
    assert scored.accuracy.value == np.mean(truth == predicted)
    assert scored.macro_f1.value == pytest.approx(
        f1_score(truth, predicted, labels=range(4), average="macro")
    )
    assert scored.macro_f1.low < scored.macro_f1.value < scored.macro_f1.high


def test_ten_right_answers_leave_doubt():
    truth = np.arange(10) % 2
    wilson = binomtest(10, 10).proportion_ci(method="wilson")
    assert score_predictions(examples(10), truth, truth).accuracy.low == pytest.approx(wilson.low, abs=1e-4)


def test_groups_widen_the_interval():
    truth, groups = np.zeros(400, int), np.arange(400) % 10
    apart, together = (
        score_predictions(examples(400, each), truth, groups % 2).accuracy for each in (None, groups)
    )
    assert apart.low == pytest.approx(0.45, abs=0.01)
    assert together.low < 0.3


@pytest.mark.parametrize(
    ("wins", "losses", "ties", "outcome"),
    [(15, 3, 50, "better"), (3, 15, 50, "worse"), (5, 0, 20, "unclear"), (20, 22, 2000, "level")],
)
def test_the_comparison_is_mcnemars(wins, losses, ties, outcome):
    comparison = compare(*paired(wins, losses, ties), np.arange(wins + losses + ties))
    assert comparison.outcome == outcome
    assert comparison.p_value == pytest.approx(binomtest(wins, wins + losses).pvalue, abs=0.005)


def test_neither_one_group_nor_a_few_agreements_prove_anything():
    assert compare(*paired(30, 0, 30), np.arange(60) // 30).outcome == "unclear"
    assert compare(*paired(0, 0, 30), np.arange(30)).outcome == "unclear"


def test_the_sentence_owns_up():
    rows = np.arange(100)
    right = {"gemel": rows < 50, "untrained": rows < 70, "tfidf": rows < 80, "majority": rows < 50}
    sentence = give_verdict(right, rows).sentence
    assert sentence.startswith("Pretraining hurt: accuracy is 20.0 points lower")
    assert "TF-IDF alone beats the classifier by 30.0 points" in sentence
    assert "majority class" in sentence


@pytest.mark.parametrize(("untrained", "ending"), [(80, "it is 20.0 points ahead."), (60, "by 30.0 points.")])
def test_pretraining_is_not_credited_with_the_untrained_encoders_lead(untrained, ending):
    rows = np.arange(100)
    right = {"gemel": rows < 90, "untrained": rows < untrained, "tfidf": rows < 60, "majority": rows < 50}
    assert give_verdict(right, rows).sentence.endswith(ending)


def test_auroc_is_scikit_learns_within_each_fold():
    rng = np.random.default_rng(0)
    truth, folds = np.arange(80) % 2, np.arange(80) // 40
    proba = (0.2 * truth + 0.8 * rng.random(80)).round(1)
    found = diagnose(Decision.from_probabilities(np.c_[1 - proba, proba]), truth, 1, np.arange(80), folds)
    assert found.auroc.value == pytest.approx(
        np.mean([roc_auc_score(truth[folds == f], proba[folds == f]) for f in (0, 1)])
    )
    assert found.sensitivity.value == np.mean(proba[truth == 1] > 0.5)
    assert found.specificity.value == np.mean(proba[truth == 0] <= 0.5)
    assert found.auroc.low < found.auroc.value < found.auroc.high
