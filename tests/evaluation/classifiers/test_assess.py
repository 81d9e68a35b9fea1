"""What `assess` holds out, and what it keeps away from training."""

import numpy as np
import pytest

from gemel import Classifier, GemelError, Reading
from gemel.classify.heads import finetuned
from gemel.data import load_dataset
from gemel.evaluation import Examples, assess
from gemel.evaluation.classifiers.cross_validation import make_folds
from gemel.history import StageHistory

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")


@pytest.fixture
def classifier(pile_model):
    return Classifier(pile_model, ngrams=False, threads=1)


def test_copies_and_groups_are_held_out_together(classifier, pile):
    """The labels are random, so only a copy or the same author's text on the other side could tell them."""
    labels = np.random.default_rng(0).integers(2, size=30)
    texts = [
        *pile.texts[:30],
        *(text.upper() for text in pile.texts[:30]),
        *(f"{text} !" for text in pile.texts[:30]),
    ]
    found = assess(classifier, Examples.of(texts, np.tile(labels, 3), [*range(60), *range(30)]))
    assert found.held_out == 90 and not any("near-duplicates" in note for note in found.notes)
    assert found.scores["tfidf"].accuracy.value < 0.75


def test_near_duplicates_across_folds_are_pointed_out(classifier, pile):
    texts = [f"{text} {ending}" for text in pile.texts[:10] for ending in "ab"]
    assert "near-duplicates" in assess(classifier, Examples.of(texts, np.arange(20) // 2 % 2)).notes[0]


def test_many_rows_get_one_held_out_share():
    folds = make_folds(np.arange(5000) % 2, np.arange(5000), seed=0, repeats=1)
    assert [len(test) for _, test in folds] == [1000]


def test_copies_of_test_texts_stay_only_where_a_class_needs_them(classifier):
    training = Examples.of(["a", "b", "c"], [0, 0, 1], ["x", "x", "y"])
    dropped = assess(classifier, training, Examples.of(["A"], ["0"]))
    assert (dropped.training_rows, dropped.rows[0].label) == (2, 0) and "left out" in dropped.notes[0]
    kept = assess(classifier, training, Examples.of(["c"], [1], ["y"]))
    assert kept.training_rows == 3 and all("too high" in note for note in kept.notes[:2])


@pytest.mark.parametrize(
    ("test", "settings", "message"),
    [
        (([], []), {}, "no test rows"),
        ((["c"], [(0, 1)]), {}, "2 label column"),
        (([["c", "d e"]], [0]), {}, "give both in one form"),
        ((["c"], [0]), {"repeats": 2}, "cannot be repeated"),
        ((["c"], [0]), {"positive": 7}, "no class 7"),
    ],
)
def test_mistakes_are_named(classifier, test, settings, message):
    with pytest.raises(GemelError, match=message):
        assess(classifier, Examples.of(["a", "b"], [0, 1]), Examples.of(*test), **settings)


def test_test_sets_are_kept_out_of_pretraining_by_name(make_pile, tmp_path):
    def write(name, people, labels):
        rows = (f"{person},{texts.pop()},{label}" for person, label in zip(people, labels, strict=True))
        (tmp_path / name).write_text("\n".join(["user,text,label", *rows]))
        return tmp_path / name

    texts = make_pile(texts=8).texts
    train = write("train.csv", ["ann", "bo", "cy", "di"], ["x", "y", "", ""])
    data = load_dataset(train, reading=Reading(set="user"), test=write("test.csv", ["ann", "cy"], "xy"))
    unlabelled = write("pile.csv", ["cy", "ed"], ["", ""])
    found = assess(Classifier(unlabelled=unlabelled, steps=0, ngrams=False), data)
    assert found.history.documents == 4  # of ann, bo, di and ed
    assert any("Some sets (1) are in both" in note for note in found.notes)
    assert any("belong to the test sets" in note for note in found.notes)


@pytest.mark.parametrize(("tested", "repeats", "fits"), [(False, 1, 3), (True, 1, 2), (False, 2, 21)])
def test_all_fits_together_keep_to_the_time_for_fine_tuning(
    classifier, pile, monkeypatch, tested, repeats, fits
):
    allowed = []

    def spend_it_all(stage, budget, listener):
        allowed.append(budget.seconds)
        return StageHistory(targets=(), seconds=budget.seconds)

    monkeypatch.setattr(finetuned, "_train", spend_it_all)
    data = Examples.of(pile.texts[:14], np.arange(14) % 2)
    parts = (data.take(range(10)), data.take(range(10, 14))) if tested else (data,)
    assess(classifier.set_params(finetune={"budget": "1m", "encoder_pace": 0}), *parts, repeats=repeats)
    assert allowed == pytest.approx([60 / fits] * fits)


def test_thresholds_have_intervals_and_rest_on_enough_rows(classifier, pile):
    labels = np.where(np.arange(60) % 4 < 2, np.arange(60) % 4, np.arange(60) // 4 % 2)  # half are noise
    found = assess(classifier, Examples.of(pile.texts[:60], labels))
    assert len(found.thresholds) > 1
    assert vars(found.thresholds[0].accuracy) == pytest.approx(vars(found.scores["gemel"].accuracy))
    for each in found.thresholds:
        answered = [row for row in found.rows if row.answer.confidence >= each.confidence]
        accuracy = np.mean([row.label == row.answer.prediction for row in answered])
        assert each.rows == len(answered) >= 20
        assert each.accuracy.low < each.accuracy.value == pytest.approx(accuracy)
