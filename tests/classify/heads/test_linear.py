"""The dual solution, held to scikit-learn's primal one, with Gram matrices and without."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

from gemel import Classifier
from gemel.classify import FeatureCache, HeadConfig, fit_head, model_selection
from gemel.classify.heads import linear_fitting
from gemel.data import as_dataset
from gemel.vectors.logistic import INTERCEPT

TRAIN, TEST = np.arange(29), np.arange(29, 50)


@pytest.mark.parametrize("most_gram_rows", [2500, 20])
def test_it_is_logistic_regression_on_the_weighted_blocks(most_gram_rows, model, unseen, monkeypatch):
    monkeypatch.setattr(linear_fitting, "MOST_GRAM_ROWS", most_gram_rows)
    monkeypatch.setattr(model_selection, "calibrate_confidence", lambda *_: 1)
    labels, weights = unseen[1][:50], np.linspace(0.5, 3, 50)
    features = FeatureCache(model, as_dataset(unseen[0][:50], sample_weight=weights))
    unshifted = HeadConfig(shares={0: np.full(3, np.nan)})
    head = fit_head(features, labels[:, None], unshifted, TRAIN)
    (chosen,), blocks = head.hyperparameters, features.transform(head.features, np.arange(50))
    X = sparse.hstack(
        [sparse.csr_array(blocks[name]) * w**0.5 for name, w in chosen.weights.items()]
    ).toarray()
    X = np.hstack([X - X[TRAIN].mean(axis=0), np.full((len(X), 1), INTERCEPT**0.5)])
    peer = LogisticRegression(C=1 / chosen.regularisation, fit_intercept=False)
    peer.fit(X[TRAIN], labels[TRAIN], weights[TRAIN])
    (decision,) = head.predict_cached(features, TEST)
    assert decision.probabilities == pytest.approx(peer.predict_proba(X[TEST]), abs=0.02)


def test_a_fold_gives_the_logits_of_a_head_that_lacks_its_rows(model, few, unlabelled, monkeypatch):
    """With self-training, whose discriminant the folds apply to points and the head to the blocks."""
    seen, train, test = [], np.arange(18), np.arange(18, 24)
    monkeypatch.setattr(model_selection, "calibrate_confidence", lambda logits, *_: seen.append(logits) or 1)
    monkeypatch.setattr(model_selection, "stratified_folds", lambda labels, *_: [(train, test % len(labels))])
    monkeypatch.setattr(linear_fitting, "weigh_blocks", lambda *_: ({"vectors": 1.0}, 0.04))
    features = FeatureCache(model, as_dataset(few[0]), as_dataset(unlabelled), ngrams=False)
    fit_head(features, few[1][:, None], HeadConfig())
    fit_head(features, np.r_[few[1][:18], (few[1][18:] + 1) % 3][:, None], HeadConfig())
    head = fit_head(features, few[1][:, None], HeadConfig(), train)
    assert head.hyperparameters[0].self_training > 0
    rows = as_dataset(few[0][18:])
    assert head.forward(rows, rows)[0][0] == pytest.approx(seen[0], abs=0.2)
    assert seen[1] == pytest.approx(seen[0], abs=0.05)  # whatever the held-out rows' labels


def test_a_large_problem_is_calibrated_and_learns_its_held_out_rows(make_language, monkeypatch):
    monkeypatch.setattr(linear_fitting, "MOST_CLASSES", 10)
    language = make_language(topics=30, words=12)
    rows, (texts, labels) = (language.draw(count, count, length=6, on_topic=0.3) for count in (900, 600))
    classifier = Classifier(language.model(signal=1), threads=1).fit(*rows)
    assert classifier.confidence(texts).mean() == pytest.approx(classifier.score(texts, labels), abs=0.1)
    assert classifier.score(*rows) > 0.97


def test_memory_grows_no_faster_than_the_rows(model, language, monkeypatch):
    monkeypatch.setattr(linear_fitting, "MOST_GRAM_ROWS", 20)
    monkeypatch.setattr(linear_fitting, "SAMPLED_ROWS", 20)
    texts, labels = language.draw(4000, length=4)
    features = FeatureCache(model, as_dataset(texts), ngrams=False)
    fit_head(
        features, labels[:, None], HeadConfig(), range(6)
    )  # computes the features, which would hide the rest

    def peak(rows):
        tracemalloc.start()
        try:
            fit_head(features, labels[:, None], HeadConfig(), range(rows))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(4000) < min(4.4 * peak(1000), 4000 * 4000)


def test_only_the_weights_in_use_are_saved(model, few, unlabelled):
    fitted = Classifier(model, unlabelled=unlabelled[:150], threads=1).fit(*few)  # too few to self-train
    saved = fitted.head_.to_bundle().parts["head0"].parts["words"].arrays
    assert len(saved["weights"]) == saved["used"].sum() < len(saved["used"]) / 2


@pytest.mark.parametrize(("threads", "during"), [(1, 1), (8, 2)])
def test_a_fit_may_lower_the_threads_of_blas_and_puts_them_back(threads, during, model, few, monkeypatch):
    def count():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    seen = []
    monkeypatch.setattr(model_selection, "calibrate_confidence", lambda *_: seen.append(count()) or 1)
    with threadpool_limits(2, "blas"):
        if count() != {2}:
            pytest.skip("this BLAS has no threads to limit")
        Classifier(model, ngrams=False, threads=threads).fit(*few)
        assert (seen, count()) == ([{during}], {2})
