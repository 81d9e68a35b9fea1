import numpy as np
import pytest

from gemel import Classifier
from gemel.classify.choosing import _folds
from gemel.classify.mix import Mix
from gemel.text.ngrams import Ngrams


def test_few_labels_get_the_defaults(fitted):
    assert fitted.mixes_["1"] == Mix({"vectors": 0.3, "words": 0.5, "characters": 0.5}, 0.05, 1.5, "defaults")


def test_a_useless_encoder_gets_no_weight(make_language):
    language = make_language(words=100)
    classifier = Classifier(language.model(signal=0), threads=1)
    classifier.fit(*language.draw(300, on_topic=0.35))
    assert classifier.mixes_["1"].chosen_by == "cross-validation"
    assert classifier.mixes_["1"].weights["vectors"] == 0
    assert not classifier.predictor_.features.members


def test_useless_ngrams_get_no_weight_unless_they_are_asked_for(make_language):
    language = make_language(words=3000)  # words seldom recur, so only the vectors tell the topic
    model, (texts, labels) = language.model(signal=2, width=4), language.draw(600, length=2, on_topic=0.7)
    noise = np.random.default_rng(0).integers(1000, 1200, (600, 8))
    rows = [" ".join([text, *map(str, numbers)]) for text, numbers in zip(texts, noise, strict=True)], labels
    chosen, kept = (Classifier(model, ngrams=each, threads=1).fit(*rows) for each in ("auto", np.True_))
    assert chosen.mixes_["1"].weights["words"] == chosen.mixes_["1"].weights["characters"] == 0
    assert not chosen.predictor_.features.wording.ngrams
    assert kept.mixes_["1"].weights["words"] + kept.mixes_["1"].weights["characters"] == 1


def test_without_ngrams_only_the_baseline_computes_them(model, few, unlabelled, unseen, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(Ngrams, "learn")
        classifier = Classifier(model, unlabelled=unlabelled, ngrams=False)
        study = classifier.study(*few)
        assert classifier.fit_study(study).score(*unseen) > 0.85
        assert (
            list(classifier.mixes_["1"].weights)
            == list(study.fit("untrained").columns[0].mix.weights)
            == ["vectors"]
        )
    assert list(study.fit("tfidf").columns[0].head.weights) == ["words", "characters"]


@pytest.mark.parametrize("on_topic", [0.0, 0.2, 0.5])
@pytest.mark.parametrize("pooled", [False, True])
def test_confidence_is_calibrated(on_topic, pooled, model, language):
    pile = language.draw(300, seed=2, on_topic=on_topic)[0] if pooled else None
    classifier = Classifier(model, unlabelled=pile, threads=1).fit(*language.draw(150, on_topic=on_topic))
    texts, labels = language.draw(1500, seed=1, on_topic=on_topic)
    chances = classifier.predict_proba(texts)
    confidence, right = chances.max(axis=1), chances.argmax(axis=1) == labels
    thirds = np.array_split(np.argsort(confidence), 3)
    assert np.mean([abs(confidence[rows].mean() - right[rows].mean()) for rows in thirds]) < 0.1


def test_folds_keep_groups_whole_and_hold_each_row_out_once():
    groups = np.array(list("abcdefghijkl") * 4)
    folds = list(_folds(np.arange(48) % 2, groups, np.random.default_rng(0)))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(48))
    assert all(set(groups[train]).isdisjoint(groups[test]) for train, test in folds)


def test_groups_and_repeats_stop_a_memorised_label_from_earning_confidence(model, language):
    originals, labels = language.draw(45, on_topic=0)
    variants = [f"{text} {copy}" for copy in range(4) for text in originals]
    new = language.draw(200, seed=1, on_topic=0)[0]

    def confidence(texts, groups=None):
        classifier = Classifier(model, threads=1).fit(texts, np.tile(labels, 4), groups)
        return classifier.predict_proba(new).max(axis=1).mean()

    assert confidence(variants) > 0.7
    assert confidence(variants, [f"author {n % 45}" for n in range(180)]) < 0.5
    assert confidence(originals * 4) < 0.5


def test_the_defaults_lean_on_the_labels_as_they_grow():
    blocks = ("vectors", "words")
    few, many = (Mix.default(blocks, self_training=True, labels_a_class=count) for count in (50, 400))
    assert many.weights == {"vectors": few.weights["vectors"] / 4, "words": few.weights["words"]}
    assert (many.regularisation, many.self_training) == (few.regularisation / 4, few.self_training / 4)
