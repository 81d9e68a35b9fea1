"""Any number of tags a row, from Python."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import gemel
from gemel.classify import Hyperparameters
from gemel.classify.tags import solve_ridge
from gemel.evaluation import Examples, assess

NAMES = ("billing", "tech", "urgent")
TUNED = {"steps": 60}


def draw(language, count, seed=0, shares=(0.4, 0.4, 0.15)):
    """A text has some words of no topic, and some for each of its tags."""
    rng = np.random.default_rng(seed)
    topics = [np.flatnonzero(row) for row in rng.random((count, 3)) < shares]
    texts = [
        " ".join(rng.choice(language.words[at, :12], 6)[word] for at in (*row, 3) for word in range(6))
        for row in topics
    ]
    return texts, [{NAMES[at] for at in row} for row in topics]


@pytest.fixture(scope="module")
def tagged(language):
    return draw(language, 90)


@pytest.fixture(scope="module")
def new(language):
    return draw(language, 100, seed=1)


@pytest.fixture(scope="module", params=[None, TUNED], ids=["linear", "fine-tuned"])
def tagger(request, model, tagged):
    return gemel.Classifier(model, finetune=request.param, threads=1).fit(*tagged)


def test_predictions_are_sets_of_any_size(tagger, new):
    predicted = tagger.predict(new[0])
    assert {type(each) for each in predicted} == {set}
    assert {0, 1, 2} <= set(map(len, predicted))
    assert tagger.score(*new) == np.mean(predicted == np.array(new[1])) > 0.8
    assert tagger.classes_.tolist() == list(tagger.thresholds_) == list(NAMES)
    assert (tagger.predict_proba(new[0]).shape, tagger.predict([]).shape) == ((100, 3), (0,))


def test_a_saved_classifier_answers_alike(tagger, new, tmp_path):
    tagger.save(tmp_path / "saved")
    for twin in (gemel.load(tmp_path / "saved"), pickle.loads(pickle.dumps(tagger))):
        assert twin.thresholds_ == tagger.thresholds_
        assert twin.predict(new[0]).tolist() == tagger.predict(new[0]).tolist()


def test_each_tag_is_explained_by_its_own_words(tagger, language):
    text = " ".join(language.words[[0, 1, 3], :6].flat)
    both, none = tagger.explain([text, " ".join(language.words[3, :6])])
    assert (both.prediction, none.prediction, none.tags) == ({"billing", "tech"}, set(), {})
    for topic, tag in enumerate(NAMES[:2]):
        word = both.tags[tag].items[0].words[0].word
        assert np.diff(tagger.predict_proba([text, text.replace(word, "")])[:, topic]) < 0
        assert tagger.finetuning_ or word in language.words[topic]
    assert both.items[0].words
    (absent,) = tagger.explain([text], label="urgent")
    assert absent.prediction == "urgent" and absent.confidence < tagger.thresholds_["urgent"]
    with pytest.raises(gemel.GemelError, match="no tag 'sales'"):
        tagger.explain([text], label="sales")


def test_suggestions_carry_sets(tagger, new):
    assert [type(each.prediction) for each in tagger.suggest(new[0], 3)] == [set] * 3


def test_more_rows_with_a_tag_are_found(tagger, new):
    assert all("urgent" in new[1][each.row] for each in tagger.suggest(new[0], 5, like="urgent"))


def test_noise_gains_not_even_a_common_tag(model, language):
    tagger = gemel.Classifier(model, threads=1).fit(*draw(language, 90, shares=(0.8, 0.4, 0.2)))
    assert tagger.predict(["asdf qwer zxcv", "今天天气很好", ""]).tolist() == [set()] * 3


@pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
def test_sounds():
    rng, time, pitches = np.random.default_rng(0), np.arange(4000) / 8000, {"low": 300, "high": 2500}
    tags = [set(), {"low"}, {"high"}, {"low", "high"}] * 6
    waves = (sum(np.sin(2 * np.pi * pitches[tag] * time) for tag in each) for each in tags)
    sounds = [gemel.Sound(np.float32(0.3 * wave + rng.normal(0, 0.02, len(time))), 8000) for wave in waves]
    tagger = gemel.Classifier(steps=1, threads=1).fit(sounds[:16], tags[:16])
    assert tagger.predict(sounds[16:]).tolist() == tags[16:]


def test_thresholds_come_from_held_out_rows(model, language):
    """A tag that is given at random can be learned by heart, and would then look certain."""
    texts, tags = draw(language, 120)
    rng = np.random.default_rng(0)
    tags = [each | {"random"} if rng.random() < 0.2 else each for each in tags]
    thresholds = gemel.Classifier(model, threads=1).fit(texts, pd.Series(tags)).thresholds_
    assert thresholds["random"] < 0.35 < 0.45 < thresholds["billing"] <= 0.5


def test_many_rows_need_no_gram_matrix(model, tagged, new, monkeypatch):
    monkeypatch.setattr("gemel.classify.heads.linear_fitting.MOST_GRAM_ROWS", 60)
    assert gemel.Classifier(model, threads=1).fit(*tagged).score(*new) > 0.8


@pytest.mark.parametrize("as_function", [False, True])
def test_the_solver_agrees_with_scikit_learn(as_function):
    rng = np.random.default_rng(0)
    rows, labels, weights = rng.normal(size=(30, 5)), rng.random((30, 3)) < 0.3, 0.5 + rng.random(30)
    gram = np.float32(rows @ rows.T)
    dual = solve_ridge(gram.__matmul__ if as_function else gram, labels, weights, Hyperparameters({}, 2, 0))
    assert dual.T @ rows == pytest.approx(Ridge(2).fit(rows, labels, weights).coef_, abs=0.01)


def test_a_few_rows_with_numbers_for_tags(model, language):
    texts = [" ".join(language.words[topics, :5].flat) for topics in ([0], [1], [0, 1], [3])]
    tags = [{7}, {8}, {7, 8}, set()]
    assert gemel.Classifier(model).fit(texts, tags).predict(texts).tolist() == tags


@pytest.mark.parametrize("merge", ["auto", "attention"])
def test_sets_of_texts(model, language, merge):
    def as_sets(texts, tags):
        return [
            [" ".join(text.split()[at : at + 3]) for at in range(0, len(text.split()), 3)] for text in texts
        ], tags

    classifier = gemel.Classifier(model, merge=merge, threads=1).fit(*as_sets(*draw(language, 80)))
    assert classifier.score(*as_sets(*draw(language, 40, seed=1))) > 0.7


def test_scores_agree_with_scikit_learn(model, language):
    texts, tags = draw(language, 60)
    test, truth = draw(language, 50, seed=1)
    truth = [each ^ {"tech"} if row % 5 == 0 else each for row, each in enumerate(truth)]
    truth[0].add("unseen")
    classifier = gemel.Classifier(model, threads=1)
    with pytest.warns(gemel.GemelWarning):
        found = assess(classifier, Examples.of(texts, tags), Examples.of(test, truth))
    binarize = MultiLabelBinarizer().fit(truth).transform
    pair, score = (binarize(truth), binarize(classifier.predict(test))), found.scores["gemel"]
    assert score.micro_f1.value == pytest.approx(f1_score(*pair, average="micro"))
    assert score.macro_f1.value == pytest.approx(f1_score(*pair, average="macro"))
    assert [each.tag for each in found.tags][:2] == ["unseen", "tech"]
    gap = score.micro_f1.value - found.scores["majority"].micro_f1.value
    assert found.verdict.comparisons["majority"].gain == pytest.approx(gap, abs=1e-6)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([{"a"}, "b"], "give a set"),
        ([{"a"}, None], "give a set"),
        ([{"a"}, {1}], "mix types"),
        ([set(), set()], "Every row has the tags"),
        ([["a", "b"], ["a"]], "or a set of tags"),
        ([({"a"}, "x"), ({"b"}, "y")], "cannot share a classifier"),
    ],
)
def test_what_is_no_column_of_tags_is_refused(model, y, message):
    with pytest.raises(gemel.GemelError, match=message):
        gemel.Classifier(model).fit(["one text", "another"], y)


def test_rows_can_be_weighted_but_shares_are_refused(model, tagged, new):
    tagged = tagged[0] * 2, [*({"a"} for _ in tagged[0]), *({"b"} for _ in tagged[0])]
    weights = np.repeat([3, 1], len(tagged[0]) // 2)
    weighted = gemel.Classifier(model).fit(*tagged, sample_weight=weights)
    assert weighted.predict_proba(new[0]).mean(axis=0) == pytest.approx([0.75, 0.25], abs=0.02)
    with pytest.raises(gemel.GemelError, match="Shares are for classes"):
        gemel.Classifier(model, shares="equal").fit(*tagged)


def test_classes_and_tags_do_not_score_each_other(tagger, fitted):
    for classifier, y in ((tagger, ["tech"]), (fitted, [{0}])):
        with pytest.raises(gemel.GemelError, match="was fitted on"):
            classifier.score(["a text"], y)
