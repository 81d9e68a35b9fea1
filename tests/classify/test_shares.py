"""Rare classes: the default, `shares` and `sample_weight`, under both heads."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import gemel
from gemel import Classifier, GemelError


@pytest.fixture(scope="module", params=[None, {"steps": 30}], ids=["linear", "fine-tuned"])
def make(language, request):
    model = language.model(signal=2.0)
    return lambda **more: Classifier(model, finetune=request.param, threads=1, **more)


@pytest.fixture(scope="module")
def skewed(language):
    """40, 20 and 4 rows of the three classes."""
    texts, labels = language.draw(120)
    rows = np.flatnonzero(np.arange(120) // 3 < np.array([40, 20, 4])[labels])
    return [texts[row] for row in rows], labels[rows]


def count(classifier, texts):
    return np.bincount(classifier.predict(texts), minlength=3)


def test_the_default_finds_more_of_a_rare_class_than_the_labels_shares_do(make, skewed, unseen):
    default, plain = (make(shares=each).fit(*skewed) for each in (None, {0: 40 / 64}))
    assert count(default, unseen[0])[2] > count(plain, unseen[0])[2]
    assert default.score(*unseen) >= plain.score(*unseen)
    assert np.array_equal(default.predict(unseen[0]), default.predict_proba(unseen[0]).argmax(axis=1))


def test_shares_follow_bayes_rule_and_are_saved(make, skewed, unseen, tmp_path):
    equal, rare = (make(shares=each).fit(*skewed) for each in ("equal", {np.int64(0): 0.04}))
    assert count(rare, unseen[0])[0] < count(equal, unseen[0])[0]
    blank = rare.predict_proba([""])[0]
    np.testing.assert_allclose(blank, [0.04, 0.8, 0.16], atol=0.03)  # the others divide the rest as 20 to 4
    np.testing.assert_allclose(equal.predict_proba([""])[0], 1 / 3, atol=1e-5)
    rows = rare.as_dataset(unseen[0])
    logits = [each.head_.forward(rows, rows)[0][0] for each in (rare, equal)]
    assert np.ptp(logits[0] - logits[1] - np.log(blank)) < 1e-3

    rare.save(tmp_path)
    loaded = gemel.load(tmp_path)
    assert np.array_equal(loaded.predict_proba(unseen[0]), rare.predict_proba(unseen[0]))
    np.testing.assert_allclose(clone(loaded).fit(*skewed).predict_proba([""])[0], blank, atol=1e-5)


def test_the_share_of_a_coarse_class_reaches_the_fine_column(make, few):
    labels = [{"type": "human" if at else "bot", "name": "xyz"[at]} for at in few[1]]
    coarse, fine = make(shares={"human": 0.9}).fit(few[0], labels).predict_proba([""])
    np.testing.assert_allclose(coarse[0], [0.1, 0.9], atol=1e-3)
    np.testing.assert_allclose(fine[0], [0.1, 0.45, 0.45], atol=1e-3)


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ("balanced", "cannot be 'balanced'"),
        ({7: 0.5}, "no class 7"),
        ({0: 3}, "between 0 and 1"),
        ({0: float("nan")}, "between 0 and 1"),
        ({0: 0.6, 1: 0.4}, "leave a share"),
        ({0: 0.2, 1: 0.2, 2: 0.2}, "add up to 0.6"),
    ],
)
def test_wrong_shares_are_refused_before_pretraining(shares, message, few):
    with pytest.raises(GemelError, match=message):
        Classifier(shares=shares, recipe="nowhere").fit(*few)


def test_a_weight_of_one_changes_nothing_and_zero_leaves_a_row_out(make, few, unseen):
    texts, labels = [*few[0], *unseen[0][:9]], [*few[1], *[5] * 9]
    weighted = make().fit(texts, labels, sample_weight=[1] * 24 + [0] * 9)
    assert np.array_equal(weighted.predict_proba(unseen[0]), make().fit(*few).predict_proba(unseen[0]))


def test_the_heavier_of_two_contradicting_labels_wins_in_a_pipeline(make, language, unseen):
    texts, labels = language.draw(60)
    both, weights = (texts * 2, [*labels, *(labels + 1) % 3]), np.repeat([9, 1], 60)
    right, wrong = (
        make_pipeline(make()).fit(*both, classifier__sample_weight=each) for each in (weights, weights[::-1])
    )
    assert right.score(*unseen) > 0.7 > 0.3 > wrong.score(*unseen)


def test_a_heavier_class_is_predicted_more(make, few, unseen):
    plain, heavy = (make().fit(*few, sample_weight=np.where(few[1] == 2, each, 1)) for each in (1, 30))
    assert count(heavy, unseen[0])[2] > count(plain, unseen[0])[2]


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, 2], "24 numbers"), (["a"] * 24, "24 numbers"), ([1] * 23 + [-1], "row 23"), ([0] * 24, "zero")],
)
def test_wrong_weights_are_refused(weights, message, model, few):
    with pytest.raises(GemelError, match=message):
        Classifier(model).fit(*few, sample_weight=weights)
