"""Heads that are fitted from one cache, and a featurizer of one's own."""

import numpy as np
import pytest

import gemel
from gemel import Classifier
from gemel.classify import FEATURIZERS, FeatureCache, Featurizer, HeadConfig, fit_head
from gemel.data import as_dataset

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::gemel.GemelWarning")

TRAIN, TEST = np.arange(18), np.arange(18, 24)


@pytest.fixture(scope="module")
def features(model, few, unlabelled):
    return FeatureCache(model, as_dataset(*few), as_dataset(unlabelled))


def fit(features, labels, rows):
    return fit_head(features, np.array(labels)[:, None], HeadConfig(), rows)


@pytest.mark.parametrize("names", [("embeddings", "tfidf"), ("untrained",)])
def test_held_out_rows_are_answered_as_new_texts_and_their_labels_are_unseen(names, features, few):
    (texts, labels), view = few, features.select(names)
    head, relabelled = fit(view, labels, TRAIN), fit(view, [*labels[:18], *[0] * 6], TRAIN)
    (cached,), (anew,) = head.predict_cached(view, TEST), head.predict(as_dataset(texts[18:]))
    assert cached.probabilities == pytest.approx(anew.probabilities, abs=1e-5)
    assert np.array_equal(relabelled.predict_cached(view, TEST)[0].probabilities, cached.probabilities)
    assert not features.data.labels


def test_a_refit_encodes_nothing(features, few, model, monkeypatch):
    fit(features, few[1], TRAIN)
    monkeypatch.delattr(type(model.encoder), "encode")
    (decision,) = fit(features, 2 - few[1], np.arange(24)).predict_cached(features, TEST)
    assert decision.predicted.tolist() == (2 - few[1][TEST]).tolist()


def test_classes_missing_from_the_rows_get_no_probability(features, few):
    for rows in ([1], [1, 4, 7]):
        (decision,) = fit(features, few[1], rows).predict_cached(features, TEST[:2])
        assert decision.probabilities.tolist() == [[0, 1, 0]] * 2
    (decision,) = fit(features, few[1], np.flatnonzero(few[1] != 1)).predict(as_dataset([*few[0], ""]))
    assert not decision.probabilities[:, 1].any()
    assert decision.predicted[:-1][few[1] == 2].tolist() == [2] * 8


class CapitalFeatures(Featurizer):
    """Whether a text is in capitals, which the other featurizers fold away."""

    default_weights = {"capitals": 1.0}  # noqa: RUF012

    @classmethod
    def applies(cls, data, config):
        return data.kind == "text" and not data.is_sets

    def transform(self, raw, clean):
        return {"capitals": np.float32([[text.isupper()] for text in raw.items])}


def test_a_new_featurizer_needs_one_line_in_the_table(model, unseen, monkeypatch, tmp_path):
    labels = np.arange(80) % 2
    texts = [text.upper() if label else text for text, label in zip(unseen[0], labels, strict=False)]
    assert Classifier(model).fit(texts[:20], labels[:20]).score(texts[20:], labels[20:]) < 0.7
    monkeypatch.setitem(FEATURIZERS, "capitals", CapitalFeatures)
    Classifier(model).fit(texts[:40], labels[:40]).save(tmp_path)
    loaded = gemel.load(tmp_path)
    assert loaded.score(texts[40:], labels[40:]) == 1
    assert loaded.explain(texts[41:42])[0].prediction == 1


@pytest.mark.parametrize(
    "options",
    [{"similarity": "euclidean"}, {"similarity": "jaccard", "bits": True}],
    ids=["euclidean", "bits"],
)
def test_models_of_other_similarities(options, language, tmp_path):
    pile, unseen = language.draw(1500, seed=2, on_topic=0.9)[0], language.draw(200, seed=1, on_topic=0.9)
    model = gemel.pretrain(pile, recipe="words", options={"width": 32, **options}, steps=20, threads=1)
    classifier = Classifier(model, ngrams=False).fit(*language.draw(24, on_topic=0.9))
    assert classifier.score(*unseen) > 0.8
    classifier.save(tmp_path)
    assert np.array_equal(gemel.load(tmp_path).predict_proba(unseen[0]), classifier.predict_proba(unseen[0]))


def test_a_cache_of_the_pile_takes_more_rows_and_still_self_trains(model, few, unlabelled):
    pile = FeatureCache.of_pile(model, as_dataset(unlabelled))
    grown, added = pile.extend(as_dataset(few[0])), len(unlabelled) + np.arange(24)
    head = fit(grown, [*[0] * len(unlabelled), *few[1]], added[TRAIN])
    (cached,), (anew,) = head.predict_cached(grown, added[TEST]), head.predict(as_dataset(few[0][18:]))
    assert cached.probabilities == pytest.approx(anew.probabilities, abs=1e-5)
    assert np.mean(head.predict_cached(grown, np.arange(300))[0].predicted == np.arange(300) % 3) > 0.8
    assert grown.self_training().points.shape[1] == len(pile.data) == len(unlabelled)
