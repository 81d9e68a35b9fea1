import numpy as np
import pytest

from gemel import Classifier
from gemel.classify.features import stylometry


def log_odds(classifier, sets):
    return np.log(classifier.predict_proba(sets)) @ [-1, 1]


@pytest.fixture(autouse=True)
def _without_habits(monkeypatch):
    """They belong to no one item, and in a made-up language they are only noise."""
    monkeypatch.setattr(stylometry, "WEIGHT", 0)


@pytest.fixture(scope="module")
def neutral(language):
    """`neutral(count)` gives texts whose words belong to no topic."""
    rng = np.random.default_rng(0)
    return lambda count: [" ".join(rng.choice(language.words[-1], 6)) for _ in range(count)]


@pytest.fixture(scope="module")
def two_topics(language):
    sets, labels = language.draw_sets(42)
    return [each for each, label in zip(sets, labels, strict=True) if label < 2], labels[labels < 2]


@pytest.mark.parametrize("merge", ["mean", "minmax", "all"])
def test_the_telling_text_and_its_words_are_named(language, model, two_topics, merge):
    telling = language.words[1, :8].tolist()
    texts = [" ".join(language.words[:, at]) for at in range(10, 13)]  # a word of each topic
    texts.insert(2, " ".join(telling))
    classifier = Classifier(model, merge=merge, threads=1).fit(*two_topics)
    (found,) = classifier.explain([texts], 3)
    assert (found.prediction, len(found.items)) == (1, 3)
    assert found.confidence == pytest.approx(classifier.predict_proba([texts]).max())
    assert (found.items[0].index, found.items[0].item) == (2, texts[2])
    assert found.items[0].words[0].word in telling


def test_effects_are_about_what_removing_an_item_does(model, two_topics):
    classifier, texts = Classifier(model, threads=1).fit(*two_topics), two_topics[0][1]
    (found,) = classifier.explain([texts], len(texts))
    left = [texts[: reason.index] + texts[reason.index + 1 :] for reason in found.items]
    falls = log_odds(classifier, [texts]) - log_odds(classifier, left)
    assert np.corrcoef(falls, [reason.effect for reason in found.items])[0, 1] > 0.9


def test_a_large_set_is_looked_at_in_parts(language, model, two_topics, neutral):
    texts = [*neutral(300), *[" ".join(language.words[0, :8])] * 40]
    (found,) = Classifier(model, threads=1).fit(*two_topics).explain([texts])
    assert found.prediction == 0
    assert all(reason.index >= 300 for reason in found.items)


def test_a_single_text_is_explained_by_its_words(language, fitted, neutral):
    telling = language.words[2, :3].tolist()
    told, blank = fitted.explain([" ".join([*neutral(1), *telling]).upper(), ""])
    assert told.prediction == 2
    assert told.items[0].words[0].word in telling
    assert blank.items[0].words == ()


@pytest.mark.parametrize("as_sets", [False, True])
def test_a_row_is_explained_alike_in_any_batch(language, model, fitted, two_topics, neutral, as_sets):
    texts = ["", "?", *neutral(2), *(" ".join(language.words[topic, :4]) for topic in (0, 1))]
    rows = [texts[1:2], texts[:4], texts[3:]] if as_sets else texts
    classifier = Classifier(model, threads=1).fit(*two_topics) if as_sets else fitted
    for row, together in zip(rows, classifier.explain(rows), strict=True):
        (alone,) = classifier.explain([row])
        assert alone.prediction == together.prediction
        for one, other in zip(alone.items, together.items, strict=True):
            effects = [{w.word: w.effect for w in each.words if w.effect > 1e-3} for each in (one, other)]
            assert (one.index, effects[0]) == (other.index, pytest.approx(effects[1], abs=1e-4))
