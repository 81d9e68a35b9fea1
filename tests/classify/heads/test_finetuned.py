import pickle
import sys

import numpy as np
import pytest
from sklearn.base import clone

import gemel
from gemel import Classifier, GemelError
from gemel.cli import main
from gemel.evaluation import Examples, assess
from gemel.report import write_report

QUICK = {"steps": 40, "head_rate": 0.01}


def fit(model, X, y, finetune=QUICK, **settings):
    return Classifier(model, finetune=finetune, threads=1, **settings).fit(X, y)


@pytest.fixture(scope="module")
def tuned(pile_model, people):
    return fit(pile_model, people[0][:60], people[1][:60])


@pytest.mark.parametrize("merge", ["minmax", "recurrent", "attention"])
def test_it_learns_sets_from_an_untrained_encoder(pile_model, people, merge):
    sets, labels = people
    model = pile_model.untrained()
    classifier = fit(model, sets[:60], labels[:60], QUICK | {"steps": 60, "encoder_pace": 3}, merge=merge)
    assert classifier.score(sets[60:], labels[60:]) >= 0.8
    assert not np.array_equal(classifier.head_.encoder.rows, model.encoder.rows)
    assert classifier.model_ is model


def test_a_trained_merge_alone_leaves_the_encoder_frozen(pile_model, people, tmp_path):
    sets, labels = people
    classifier = fit(pile_model, sets[:60], labels[:60], None, merge="attention")
    assert classifier.head_.encoder is pile_model.encoder
    classifier.save(tmp_path / "frozen")
    assert gemel.load(tmp_path / "frozen").score(sets[60:], labels[60:]) == 1


def test_only_the_recurrent_merge_can_learn_an_order(pile, pile_model):
    pairs = list(zip(pile.texts[0:320:4], pile.texts[1:320:4], strict=True))
    sets, labels = [pair[:: 1 - row % 2 * 2] for row, pair in enumerate(pairs)], np.arange(80) % 2
    scores = [
        fit(pile_model, sets[:60], labels[:60], merge=merge).score(sets[60:], labels[60:])
        for merge in ("recurrent", "attention")
    ]
    assert scores[0] == 1 and scores[1] < 0.8


def test_the_pan_system_has_a_recurrent_merge_and_a_head_a_column(pan_model, people, tmp_path):
    sets, labels = people
    both = [(label == "a", label) for label in labels]
    classifier = fit(pan_model, sets, both)
    assert (classifier.finetuning_.settings.merge, classifier.finetuning_.settings.head_layers) == (
        "recurrent",
        1,
    )
    assert classifier.score(sets, both) > 0.8
    classifier.save(tmp_path / "pan")
    chances = gemel.load(tmp_path / "pan").predict_proba(sets)
    assert [each.shape for each in chances] == [(80, 2), (80, 3)]
    assert np.array_equal(chances[1], classifier.predict_proba(sets)[1])


def test_a_published_encoder_learns_single_texts(tiny_bert, pile, tmp_path):
    texts, labels = pile.texts[:160], np.arange(160) % 4
    fit(tiny_bert, texts[:120], labels[:120], QUICK | {"encoder_pace": 300}).save(tmp_path / "bert")
    assert gemel.load(tmp_path / "bert").score(texts[120:], labels[120:]) > 0.9


def test_steps_repeat_exactly_and_survive_cloning_and_pickling(tuned, people):
    sets, labels = people
    again = pickle.loads(pickle.dumps(clone(tuned).fit(sets[:60], labels[:60])))
    assert np.array_equal(again.predict_proba(sets), tuned.predict_proba(sets))
    assert tuned.predict_proba([]).shape == (0, 3)
    assert np.allclose(tuned.predict_proba([["", "§ §"]]), 1 / 3, atol=0.03)


def test_random_labels_stop_it_early_and_leave_it_unsure(pile, pile_model):
    labels = np.random.default_rng(0).integers(2, size=300)
    classifier = fit(pile_model, pile.texts[:300], labels, {"steps": 5000, "patience": 3})
    assert classifier.finetuning_.best_step < classifier.finetuning_.history.steps < 300
    assert classifier.predict_proba(pile.texts[300:]).max(axis=1).mean() < 0.65


def test_it_names_the_deciding_item_and_its_word(tuned, pile):
    common, word = pile.topics[3], pile.topics[1][0]
    row = [common[0], "", f"{common[1]} {word.upper()} {word}", common[2]]
    (found,) = tuned.explain([row], k=2)
    reason, (before, after) = found.items[0], tuned.predict_proba([row, row[:2] + row[3:]])[:, 1]
    assert (found.prediction, reason.index, reason.words[0].word) == ("b", 2, word)
    assert found.confidence == pytest.approx(before, abs=1e-5)
    assert reason.effect == pytest.approx(np.log(before / (1 - before) * (1 - after) / after), abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"finetune": "soon"}, "no length of time"),
        ({"finetune": {"subsets": 3}}, "no such setting; give budget"),
        ({"finetune": {"subset": 0}}, "at subset"),
        ({"finetune": {"budget": "1m", "steps": 5}}, "give one of them"),
        ({"merge": "attention", "ngrams": True}, "no n-grams"),
    ],
)
def test_bad_settings_are_refused_before_the_pile_is_read(people, settings, message):
    with pytest.raises(GemelError, match=message):
        Classifier(unlabelled="no such pile", **settings).fit(*people)


def test_the_report_tells_of_the_fine_tuning(pile_model, people, tmp_path):
    assessment = assess(
        Classifier(pile_model, finetune=QUICK | {"steps": 10, "validation": 0.5}, threads=1),
        Examples.of(people[0][:18], people[1][:18]),
    )
    assert len(assessment.rows) == 18 and assessment.explained
    page = write_report(assessment, tmp_path).read_text("utf-8")
    assert "the merge mean-var" in page and "Loss: validation" in page


def test_without_pytorch_the_extra_is_named(monkeypatch, people):
    for name in [name for name in sys.modules if name.startswith("gemel.neural")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(GemelError, match=r"gemel\[neural\]"):
        Classifier(finetune="5m").fit(*people)


def test_the_commands_fine_tune_and_answer_in_pans_layout(pan_model, people, tmp_path):
    folder, truth = tmp_path / "en", {"a": "bot:::bot", "b": "human:::female", "c": "human:::male"}
    folder.mkdir()
    for row, texts in enumerate(people[0][:12]):
        documents = "".join(f"<document>{text}</document>" for text in texts)
        (folder / f"p{row}.xml").write_text(f'<author lang="en"><documents>{documents}</documents></author>')
    (folder / "truth.txt").write_text(
        "".join(f"p{row}:::{truth[y]}\n" for row, y in enumerate(people[1][:12]))
    )
    pan_model.save(tmp_path / "model")
    clf, answers = str(tmp_path / "clf"), str(tmp_path / "answers")
    fitting = ["fit", str(folder), "--model", str(tmp_path / "model"), "--finetune", "0.2s", "--threads", "1"]
    for command in ([*fitting, "-o", clf], ["predict", clf, str(folder), "-o", answers]):
        with pytest.raises(SystemExit, match="0"):
            main(command)
    assert gemel.load(clf).finetuning_.settings.merge == "recurrent"
    assert [len(each) for each in gemel.load(clf).classes_] == [2, 3]
    assert len(list((tmp_path / "answers").rglob("p*.xml"))) == 12


def test_numpy_numbers_in_the_settings_are_saved(pile_model, people, tmp_path):
    fit(pile_model, *people, {"steps": np.int64(2), "subset": np.int32(3)}).save(tmp_path)
    assert gemel.load(tmp_path).finetune == {"steps": 2, "subset": 3}
