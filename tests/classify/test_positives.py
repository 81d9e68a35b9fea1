"""Positives alone, with a pile, give a ranking."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import gemel
from gemel import Classifier, GemelError
from gemel.evaluation import Examples, assess
from gemel.evaluation.classifiers.fitted import score_classifier


@pytest.fixture(scope="module")
def positives(language):
    return language.draw(36, seed=5)[0][::3]


@pytest.mark.parametrize(
    ("label", "classes", "finetune"),
    [("pet", ["not pet", "pet"], None), (0, [0, 1], None), (True, [False, True], {"steps": 30})],
)
def test_the_labelled_class_ranks_first(label, classes, finetune, model, positives, unlabelled, unseen):
    classifier = Classifier(model, unlabelled=unlabelled[:150], finetune=finetune, threads=1)
    classifier.fit(positives, [label] * 12, groups=np.arange(12) // 2)
    assert classifier.classes_.tolist() == classes
    scores = classifier.predict_proba(unseen[0])[:, classes.index(label)]
    assert roc_auc_score(unseen[1] == 0, scores) > 0.8
    assert 0.1 < np.mean(classifier.predict(unseen[0]) == label) < 0.55  # a third truly are


def test_sets_are_ranked(model, language):
    (sets, _), (pile, _), (new, truth) = (language.draw_sets(n, seed) for seed, n in enumerate((18, 45, 30)))
    classifier = Classifier(model, unlabelled=pile, shares={"a": 0.3}, threads=1).fit(sets[::3], ["a"] * 6)
    assert roc_auc_score(truth == 0, classifier.predict_proba(new)[:, 0]) > 0.9


@pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
@pytest.mark.parametrize("size", [None, 2], ids=["images", "sets"])
def test_images_are_ranked(size):
    rng = np.random.default_rng(0)

    def draw(is_bright):
        images = [rng.integers(0, 128, (size or 1, 16, 16, 3), np.uint8) + 127 * each for each in is_bright]
        return [list(each) if size else each[0] for each in images]

    truth = [1, 0, 0, 0] * 6
    classifier = Classifier(unlabelled=draw(truth), steps=1, threads=1).fit(draw([1] * 5), ["bright"] * 5)
    assert roc_auc_score(truth, classifier.predict_proba(draw(truth))[:, 0]) > 0.9


def test_fit_says_what_was_scored(model, positives, unlabelled, unseen, tmp_path):
    rows = [*(f"{text},pet" for text in positives), *(f"{text}," for text in unlabelled[:60])]
    (tmp_path / "rows.csv").write_text("\n".join(["text,label", *rows]), "utf-8")
    assessment = gemel.fit(tmp_path / "rows.csv", tmp_path / "clf", model=model, threads=1)
    assert (assessment.scores, assessment.training_rows) == ({}, 12)
    page = (tmp_path / "clf" / "report.html").read_text("utf-8")
    assert all(words in page for words in ("AUROC of 0.", "precision were not scored", "probability_pet"))
    assert "At most about" in assessment.method and "for an estimate, label" in assessment.method
    assert (
        "probability_pet"
        in gemel.predict(tmp_path / "clf", tmp_path / "rows.csv", probabilities=True).columns
    )

    test = Examples.of(unseen[0], np.where(unseen[1], "other", "pet"))
    tested = assess(Classifier(model, unlabelled=unlabelled[:60]), Examples.of(positives, ["pet"] * 12), test)
    assert "On the 300 test rows, the classifier's AUROC is 0.9" in tested.method


def test_any_other_label_is_scored_as_the_opposite_class(model, positives, unlabelled, unseen):
    classifier = Classifier(model, unlabelled=unlabelled[:60], threads=1).fit(positives, ["pet"] * 12)
    labels = np.array(["pet", "food", "tool"])[unseen[1]]
    expected = np.mean((classifier.predict(unseen[0]) == "pet") == (labels == "pet"))
    assert classifier.score(unseen[0], labels) == pytest.approx(expected)
    found = score_classifier(classifier, Examples.of(unseen[0], labels))
    assert found.classifier.accuracy.value == pytest.approx(expected)


def test_what_cannot_be_ranked_is_refused(model, positives, unlabelled):
    for pile, rows, message in [
        (None, positives, "two classes or more"),
        (unlabelled[:5] + positives * 2, positives, "at least 20 unlabelled"),
        (iter(unlabelled), positives, "read twice"),
        (unlabelled, positives[:1] * 2, "only one example"),
    ]:
        with pytest.raises(GemelError, match=message):
            Classifier(model, unlabelled=pile).fit(rows, ["pet"] * len(rows))
