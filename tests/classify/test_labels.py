"""Labels and texts as users have them: few, lopsided, empty, or wrong."""

import numpy as np
import pytest

import gemel
from gemel import Classifier, GemelError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::gemel.GemelWarning")


@pytest.mark.parametrize("labels", [["not spam", "007", "7"], [10, 2, 2], [True, False, True]])
def test_labels_keep_their_type_and_columns_follow_classes(labels, model, tmp_path):
    texts = ["good morning", "secret agent", "lucky number"]
    classifier = Classifier(model).fit(texts, labels)
    classifier.save(tmp_path)
    for each in (classifier, gemel.load(tmp_path)):
        assert repr(each.classes_.tolist()) == repr(sorted(set(labels)))
        assert repr(each.predict(texts).tolist()) == repr(labels)
        assert each.classes_[each.predict_proba(texts).argmax(axis=1)].tolist() == labels


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({}, (["cat", "car"], [1, "1"]), "mix types"),
        ({}, ([], []), "no labels"),
        ({}, (["cat", "car"], [0, 1, 1]), "2 texts but 3 labels"),
        ({}, (["cat", "car"], [0, 1], [7]), "2 texts but 1 groups"),
        ({}, (["cat", "car"], [0, 1], ["x", None]), "groups have a gap"),
        ({}, (["", " "], [0, 1]), "Every text is empty"),
        ({"ngrams": "yes"}, (["cat", "car"], [0, 1]), "ngrams cannot be"),
        ({"budget": "soon"}, (["cat", "car"], [0, 1]), "no length of time"),
        ({"threads": 0}, (["cat", "car"], [0, 1]), "threads cannot be"),
        ({"seed": None}, (["cat", "car"], [0, 1]), "seed cannot be"),
        ({"device": "abacus"}, (["cat", "car"], [0, 1]), "no device"),
    ],
)
def test_mistakes_are_refused_before_any_training(settings, arguments, message):
    pile = iter(["still unread"])
    with pytest.raises(GemelError, match=message):
        Classifier(unlabelled=pile, **settings).fit(*arguments)
    assert list(pile) == ["still unread"]


@pytest.mark.parametrize(("order", "given"), [(1, False), (-1, True)])
def test_a_rare_label_in_a_sorted_file(order, given, model):
    texts, labels = ["invoice paid"] * 95 + ["server down"] * 5, ["billing"] * 95 + ["outage"] * 5
    classifier = Classifier(model if given else None, steps=5).fit(texts[::order], labels[::order])
    assert classifier.predict(["server is down", "invoice is paid"]).tolist() == ["outage", "billing"]


@pytest.mark.parametrize("given", [False, True])
def test_one_example_a_class_fits_without_cross_validation(given, model):
    classifier = Classifier(model if given else None, steps=2).fit(["cat", "car"], ["animal", "vehicle"])
    assert classifier.predict(["cat", "car"]).tolist() == ["animal", "vehicle"]


def test_sixty_random_labels_over_thirty_nine_classes(make_language):
    language = make_language(topics=39, words=12)
    (texts, labels), unseen = language.draw(780, on_topic=0.7), language.draw(200, seed=1, on_topic=0.7)
    rows = [*range(39), *np.random.default_rng(0).integers(39, 780, 21)]
    assert np.median(np.bincount(labels[rows])) == 1
    classifier = Classifier(language.model(width=40), unlabelled=texts, threads=1)
    classifier.fit([texts[row] for row in rows], labels[rows])
    assert classifier.predict_proba(unseen[0]).shape == (200, 39)
    assert classifier.score(*unseen) > 0.85


def test_empty_and_unknown_texts(model, few, unseen, unlabelled):
    blanks = ["", "   ", "\u200b", "ᚠᚢᚦ", "\ud83d", "\x00"]
    classifier = Classifier(model, unlabelled=unlabelled).fit(few[0] + blanks, [*few[1], 0, 1, 2, 0, 1, 2])
    assert classifier.score(*unseen) > 0.85
    assert classifier.predict_proba(blanks).sum(axis=1) == pytest.approx(1)
    assert classifier.predict_proba([]).shape == (0, 3)
    assert classifier.predict([]).shape == (0,)


def test_a_text_with_nothing_known_gets_no_confidence(fitted):
    assert fitted.predict_proba(["", "ᚠᚢᚦ"]).max() < 0.5


def test_texts_of_which_the_model_knows_nothing_give_the_shares_of_the_labels(model):
    classifier = Classifier(model, ngrams=False).fit([f"ᚠ{n}" for n in range(40)], [0] * 30 + [1] * 10)
    assert classifier.predict_proba(["ᚠᚢᚦ"])[0] == pytest.approx([0.75, 0.25], abs=0.05)
