import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from gemel.evaluation.sentences.logistic import logistic_predictions


@pytest.mark.parametrize("classes", [2, 4])
def test_every_subset_and_c_agrees_with_scikit_learn(classes):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=600) * (random.random(600) < 0.8)
    features = random.normal(size=(classes, 8))[labels] / 2 + random.normal(size=(600, 8)) + 3
    features = features * np.geomspace(0.03, 30, 8)
    features = np.c_[features, features[:, 0], np.ones(600)].astype(np.float32)  # a copy, and a constant
    fitted, grid = random.random((3, 600)) < 0.6, [0.001, 0.1, 8]
    for c, predictions in zip(grid, logistic_predictions(features, labels, fitted, grid), strict=True):
        for rows, predicted in zip(fitted, predictions, strict=True):
            reference = LogisticRegression(C=c, solver="newton-cg", tol=1e-8)
            reference.fit(features[rows].astype(float), labels[rows])
            assert np.mean(predicted == reference.predict(features)) > 0.995
