"""Class names and descriptions as evidence."""

import numpy as np
import pytest

import gemel
from gemel import Classifier, GemelError
from gemel.classify.descriptions import spell_name
from gemel.evaluation import Examples, assess

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::gemel.GemelWarning")

NAMES = np.array(["first", "second", "third"])


@pytest.fixture(scope="module")
def descriptions(language):
    return {name: " ".join(words[:12]) for name, words in zip(NAMES.tolist(), language.words, strict=False)}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("card_arrival", "card arrival"),
        ("LostCard", "Lost Card"),
        ("ATMLimit", "ATM Limit"),
        ("PDFs", "PDFs"),
        ("rec.sport.hockey", "rec sport hockey"),
        ("Rückgabe/Umtausch", "Rückgabe Umtausch"),
    ],
)
def test_a_name_is_read_as_words(name, words):
    assert spell_name(name) == words


def test_telling_names_help_and_misleading_ones_change_nothing(make_language):
    language = make_language(topics=12, words=10)
    model, names = language.model(signal=1), np.array(["_".join(words[:5]) for words in language.words[:12]])
    (texts, topics), (unseen, truth) = (language.draw(n, n, length=4, on_topic=0.7) for n in (36, 300))

    def score(labels):
        return Classifier(model, threads=1).fit(texts, labels[topics]).score(unseen, labels[truth])

    plain = score(np.arange(12))
    assert score(names) > plain + 0.05
    assert score(np.roll(names, 1)) == pytest.approx(plain, abs=0.01)
    assert score(np.char.add("label_", np.arange(12).astype(str))) == pytest.approx(plain, abs=0.01)


@pytest.mark.parametrize("labelled", [(0, 1), (1,)])
def test_a_described_class_needs_no_row(labelled, descriptions, model, few, unlabelled, unseen, tmp_path):
    texts, labels = (np.array(each)[np.isin(few[1], labelled)] for each in few)
    shouted = {name.upper() if name == "second" else name: text for name, text in descriptions.items()}
    classifier = Classifier(model, unlabelled=unlabelled, descriptions=shouted, threads=1)
    classifier.fit(texts, NAMES[labels]).save(tmp_path)
    predicted = gemel.load(tmp_path).predict(unseen[0])
    assert classifier.classes_.tolist() == NAMES.tolist()
    assert np.mean(predicted[unseen[1] == 2] == "third") > 0.6
    assert np.mean(predicted == NAMES[unseen[1]]) > 0.8
    saved = b"".join(path.read_bytes() for path in tmp_path.glob("classifier*"))
    assert saved and descriptions["third"].encode() not in saved


def test_descriptions_alone_give_a_classifier(descriptions, model, unlabelled, unseen):
    for pile in (unlabelled, []):
        classifier = Classifier(model, descriptions=descriptions, threads=1).fit(pile)
        assert classifier.score(unseen[0], NAMES[unseen[1]]) > 0.8


def test_without_labels_telling_names_give_confidence_and_noise_has_none(make_language):
    language = make_language(topics=20, words=10)
    (pile, _), (unseen, truth) = (language.draw(n, n, length=6, on_topic=0.7) for n in (600, 200))
    names = np.array([" ".join(words[:2]) for words in language.words[:20]])
    for rows in (pile, pile[:100]):
        classifier = Classifier(language.model(), descriptions=names.tolist(), threads=1).fit(rows)
        assert min(classifier.confidence(unseen).mean(), classifier.score(unseen, names[truth])) > 0.55
        assert classifier.confidence(make_language(seed=1).draw(40)[0]).max() < 0.01


def test_without_labels_a_description_in_common_words_takes_no_more_rows(
    descriptions, model, language, unlabelled, unseen
):
    wordy = descriptions | {"first": " ".join([descriptions["first"], *language.draw(3, on_topic=0)[0]])}
    predicted = Classifier(model, descriptions=wordy, threads=1).fit(unlabelled).predict(unseen[0])
    assert np.mean(predicted == "first") == pytest.approx(1 / 3, abs=0.06)


@pytest.mark.parametrize("rowless", [0, 2])
def test_the_scores_are_those_of_labelled_rows_alone(rowless, descriptions, model, few, unlabelled):
    texts, labels = (np.array(each)[few[1] != rowless] for each in few)
    classifier = Classifier(model, unlabelled=unlabelled, descriptions=descriptions, threads=1)
    found = assess(classifier, Examples.of(texts, NAMES[labels]))
    assert (found.training_rows, found.held_out) == (16, 16)
    assert any(NAMES[rowless] in note and "description alone" in note for note in found.notes)


def test_numbers_keep_their_type(descriptions, model, few):
    texts, labels = (np.array(each)[few[1] < 2] for each in few)
    by_number = dict(zip("012", descriptions.values(), strict=True))
    assert Classifier(model, descriptions=by_number).fit(texts, labels).classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("given", "X", "y", "problem"),
    [
        ("first", ["a", "b"], ["x", "y"], "give a dict"),
        ({"x": 3}, ["a", "b"], ["x", "y"], "is no text"),
        ({"x": "", "X": ""}, ["a", "b"], ["x", "y"], "described twice"),
        (["billing", "tech"], ["a", "b"], ["0", "1"], "spell them as the labels do"),
        ({"z": ""}, ["a", "b"], [0, 1], "no class 'z'"),
        ({"x": ""}, [["a"], ["b"]], ["x", "y"], "single texts"),
        ({"x": ""}, ["a", "b"], [{"x"}, {"y"}], "single texts"),
        (["x"], ["a", "b"], None, "two or more"),
    ],
)
def test_bad_descriptions_are_refused(given, X, y, problem, model):
    with pytest.raises(GemelError, match=problem):
        Classifier(model, descriptions=given).fit(X, y)
