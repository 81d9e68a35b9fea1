import numpy as np
import pytest

from gemel import Classifier
from gemel.classify.hyperparameters import Prior, weigh_blocks
from gemel.text.ngrams import Ngrams
from gemel.vectors.similarity import l2_normalise


def test_a_useless_encoder_loses_its_weight(make_language):
    language = make_language(words=100)
    classifier = Classifier(language.model(signal=0), threads=1)
    classifier.fit(*language.draw(300, on_topic=0.35))
    assert classifier.hyperparameters_["1"].chosen_by == "evidence"
    assert classifier.hyperparameters_["1"].weights["vectors"] < 0.1


def weigh(blocks, labels, weights=None, groups=None):
    """Return the weights of these blocks, all of which have the same prior."""
    blocks = {name: l2_normalise(np.float32(each)) for name, each in blocks.items()}
    grams, priors = {name: each @ each.T for name, each in blocks.items()}, dict.fromkeys(blocks, Prior(1))
    weights = np.ones(len(labels), np.float32) if weights is None else np.float32(weights)
    groups = np.arange(len(labels)) if groups is None else groups
    return weigh_blocks(grams, priors, labels, weights, groups, np.random.default_rng(0))[0]


def telling(labels, seed, signal=1.0):
    rng = np.random.default_rng(seed)
    means = signal * rng.standard_normal((labels.max() + 1, 30))
    return means[labels] + rng.standard_normal((len(labels), 30))


@pytest.mark.parametrize(("rows", "classes"), [(16, 2), (400, 100)])
def test_the_block_that_tells_the_classes_earns_the_weight(rows, classes):
    labels = np.arange(rows) % classes
    weights = weigh({"telling": telling(labels, 0), "noise": telling(labels, 1, signal=0)}, labels)
    assert weights["telling"] > 0.8


def test_a_block_that_only_knows_the_groups_earns_none():
    groups = np.arange(200) % 40
    blocks = {"classes": telling(groups % 2, 0, signal=0.3), "groups": telling(groups, 1, signal=3)}
    unaware, aware = (weigh(blocks, groups % 2, groups=each)["groups"] for each in (None, groups))
    assert aware < unaware / 2


def test_rows_of_little_weight_say_little():
    labels, is_early = np.arange(120) % 2, np.arange(120) < 60
    blocks = {
        name: np.where(rows[:, None], telling(labels, seed), telling(labels, seed, signal=0))
        for seed, (name, rows) in enumerate({"early": is_early, "late": ~is_early}.items())
    }
    assert weigh(blocks, labels, np.where(is_early, 1, 0.01))["early"] > 0.7
    assert weigh(blocks, labels, np.where(is_early, 0.01, 1))["late"] > 0.7


def test_useless_ngrams_get_no_weight_unless_they_are_asked_for(make_language):
    language = make_language(words=3000)  # words seldom recur, so only the vectors tell the topic
    model, (texts, labels) = language.model(signal=8, width=4), language.draw(400, length=2, on_topic=1)
    noise = np.random.default_rng(0).integers(1000, 1200, (400, 8))
    rows = [" ".join([text, *map(str, numbers)]) for text, numbers in zip(texts, noise, strict=True)], labels
    chosen, kept = (Classifier(model, ngrams=each, threads=1).fit(*rows) for each in ("auto", np.True_))
    assert (
        chosen.hyperparameters_["1"].weights["words"]
        == chosen.hyperparameters_["1"].weights["characters"]
        == 0
    )
    assert list(chosen.head_.features.transform(chosen.as_dataset(["a text"]))) == ["vectors"]
    assert all(kept.hyperparameters_["1"].weights.values())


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
