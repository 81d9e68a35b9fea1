import numpy as np
import pytest

from gemel import Classifier
from gemel.evaluation import Examples, assess
from gemel.evaluation.classifiers import cross_validation, wrong_labels

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")


@pytest.mark.parametrize("case", ["folds", "repeats", "test rows", "many rows", "shares"])
def test_wrong_labels_are_found_among_all_training_rows(case, pile, pile_model, monkeypatch):
    if case == "many rows":
        monkeypatch.setattr(cross_validation, "ENOUGH_ROWS", 10)
        monkeypatch.setattr(wrong_labels, "MOST_ROWS_FOR_ALL_FOLDS", 10)
    labels = np.arange(80) % 4
    labels[[5, 42, 79]] = 0, 1, 4  # the last is a class of one row, of which nothing can be told
    test = Examples.of(pile.texts[80:84], range(4)) if case == "test rows" else None
    classifier, repeats = Classifier(pile_model, ngrams=False, threads=1), 2 if case == "repeats" else None
    classifier.set_params(shares={0: 0.999} if case == "shares" else None)
    found = assess(classifier, Examples.of(pile.texts[:80], labels), test, repeats=repeats).wrong_labels
    assert {(row.place, row.text, row.label, row.prediction) for row in found} == {
        ("row 5", pile.texts[5], 0, 1),
        ("row 42", pile.texts[42], 1, 2),
    }
    assert found[0].probability <= found[1].probability


def test_a_class_that_is_never_recognised_is_not_called_wrong(pile):
    labels, probabilities = np.repeat([0, 1], [17, 3]), np.tile([0.95, 0.05], (20, 1))
    assert not wrong_labels.find_wrong_labels(
        Examples.of(pile.texts[:20], labels), "ab", labels, probabilities
    )
