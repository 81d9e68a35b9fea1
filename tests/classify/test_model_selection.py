import numpy as np
import pytest

from gemel import Classifier
from gemel.text.ngrams import Ngrams


def test_a_useless_encoder_gets_no_weight(make_language):
    language = make_language(words=100)
    classifier = Classifier(language.model(signal=0), threads=1)
    classifier.fit(*language.draw(300, on_topic=0.35))
    assert classifier.hyperparameters_["1"].chosen_by == "cross-validation"
    assert classifier.hyperparameters_["1"].weights["vectors"] == 0
    assert "vectors" not in classifier.head_.features.transform(classifier.as_dataset(["a text"]))


def test_useless_ngrams_get_no_weight_unless_they_are_asked_for(make_language):
    language = make_language(words=3000)  # words seldom recur, so only the vectors tell the topic
    model, (texts, labels) = language.model(signal=2, width=4), language.draw(400, length=2, on_topic=0.7)
    noise = np.random.default_rng(0).integers(1000, 1200, (400, 8))
    rows = [" ".join([text, *map(str, numbers)]) for text, numbers in zip(texts, noise, strict=True)], labels
    chosen, kept = (Classifier(model, ngrams=each, threads=1).fit(*rows) for each in ("auto", np.True_))
    assert (
        chosen.hyperparameters_["1"].weights["words"]
        == chosen.hyperparameters_["1"].weights["characters"]
        == 0
    )
    assert list(chosen.head_.features.transform(chosen.as_dataset(["a text"]))) == ["vectors"]
    assert kept.hyperparameters_["1"].weights["words"] + kept.hyperparameters_["1"].weights["characters"] == 1


def test_without_ngrams_none_are_computed(model, few, unlabelled, unseen, monkeypatch):
    monkeypatch.delattr(Ngrams, "fit_transform")
    classifier = Classifier(model, unlabelled=unlabelled, ngrams=False).fit(*few)
    assert classifier.score(*unseen) > 0.85
    assert list(classifier.hyperparameters_["1"].weights) == ["vectors"]


@pytest.mark.parametrize(("on_topic", "pooled"), [(0.0, False), (0.5, False), (0.0, True), (0.2, True)])
def test_confidence_is_calibrated(on_topic, pooled, model, language):
    pile = language.draw(300, seed=2, on_topic=on_topic)[0] if pooled else None
    classifier = Classifier(model, unlabelled=pile, threads=1).fit(*language.draw(150, on_topic=on_topic))
    texts, labels = language.draw(1500, seed=1, on_topic=on_topic)
    chances = classifier.predict_proba(texts)
    confidence, right = chances.max(axis=1), chances.argmax(axis=1) == labels
    thirds = np.array_split(np.argsort(confidence), 3)
    assert np.mean([abs(confidence[rows].mean() - right[rows].mean()) for rows in thirds]) < 0.1


def test_groups_and_repeats_stop_a_memorised_label_from_earning_confidence(model, language):
    originals, labels = language.draw(45, on_topic=0)
    variants = [f"{text} {copy}" for copy in range(4) for text in originals]
    new = language.draw(200, seed=1, on_topic=0)[0]

    def confidence(texts, groups=None):
        classifier = Classifier(model, threads=1).fit(texts, np.tile(labels, 4), groups)
        (decision,) = classifier.decide(new)
        return np.mean(decision.confidence / decision.familiarity)

    assert confidence(variants) > 0.7
    assert confidence(variants, [f"author {n % 45}" for n in range(180)]) < 0.5
    assert confidence(originals * 4) < 0.5
    assert confidence(originals * 4, groups=range(180)) < 0.5  # groups do not untie the copies


def test_the_defaults_lean_on_the_labels_as_they_grow(fitted):
    few, many = (
        fitted.head_.features.default_hyperparameters(count, self_training=True) for count in (50, 400)
    )
    assert fitted.hyperparameters_["1"] == few and few.chosen_by == "defaults"
    assert many.weights == few.weights | {"vectors": few.weights["vectors"] / 4}
    assert (many.regularisation, many.self_training) == (few.regularisation / 4, few.self_training / 4)
