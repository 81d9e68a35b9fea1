"""Rows unlike the labelled ones get a low confidence, and the class shares as their probabilities."""

import numpy as np
import pytest
from safetensors.numpy import load_file

import gemel
from gemel import Classifier
from gemel.classify import FeatureCache, HeadConfig, fit_head
from gemel.data import as_dataset

HEADS = pytest.mark.parametrize("finetune", [None, {"steps": 20}], ids=["linear", "fine-tuned"])


@pytest.fixture(scope="module")
def foreign(make_language):
    return [*make_language(seed=1).draw(40)[0], "asdf qwer", "1234 !!!", "雨が降る"]


@HEADS
def test_another_language_and_noise_get_the_shares_and_no_confidence(
    model, few, unseen, foreign, finetune, tmp_path
):
    texts, labels = few[0][:23], few[1][:23]
    Classifier(model, finetune=finetune, threads=1).fit(texts, labels).save(tmp_path)
    classifier = gemel.load(tmp_path)
    assert classifier.confidence(foreign).max() < 0.01
    np.testing.assert_allclose(classifier.predict_proba(foreign) - np.bincount(labels) / 23, 0, atol=0.02)
    assert np.array_equal(classifier.confidence(unseen[0]), classifier.predict_proba(unseen[0]).max(axis=1))
    assert classifier.explain(foreign[:1])[0].confidence == pytest.approx(
        classifier.confidence(foreign[:1])[0]
    )


@HEADS
def test_a_subject_of_the_pile_that_no_class_covers(make_language, finetune, tmp_path):
    language = make_language(topics=6)
    (texts, labels), pile, (new, truth) = (
        language.draw(count, count, on_topic=0.9) for count in (96, 600, 120)
    )
    known = np.flatnonzero(labels < 3)
    classifier = Classifier(language.model(), unlabelled=pile[0], finetune=finetune, threads=1)
    classifier.fit([texts[row] for row in known], labels[known]).save(tmp_path)
    (decision,) = gemel.load(tmp_path).decide(new)
    assert np.array_equal(decision.confidence, classifier.confidence(new))
    assert decision.confidence[truth >= 3].mean() < 0.15
    assert decision.familiarity[truth < 3].mean() > 0.9


def test_a_broad_class_takes_the_subjects_that_its_labels_lack(make_language):
    language = make_language(topics=16)
    (texts, labels), pile, new = (language.draw(count, count, on_topic=0.9) for count in (128, 800, 160))
    rows = [*np.flatnonzero(labels < 5), *range(5, 11)]
    classifier = Classifier(language.model(), unlabelled=pile[0], threads=1)
    classifier.fit([texts[row] for row in rows], labels[rows].clip(max=5))
    assert classifier.decide(new[0])[0].familiarity.min() > 0.9


def test_a_class_of_one_label_is_familiar(model, language, unlabelled):
    (texts, labels), (new, truth) = language.draw(60, on_topic=0.9), language.draw(90, seed=1, on_topic=0.9)
    rows = [*np.flatnonzero(labels < 2), 2]
    classifier = Classifier(model, unlabelled=unlabelled, threads=1).fit(
        [texts[row] for row in rows], labels[rows]
    )
    assert classifier.decide(new)[0].familiarity[truth == 2].mean() > 0.9


@pytest.mark.parametrize("has_pile", [False, True])
def test_one_label_a_class(model, few, unlabelled, unseen, foreign, has_pile):
    classifier = Classifier(model, unlabelled=unlabelled if has_pile else None).fit(few[0][:3], few[1][:3])
    assert classifier.confidence(foreign).max() < 0.01
    assert classifier.decide(unseen[0])[0].familiarity.mean() > 0.95


def test_a_class_of_unknown_words_is_familiar_once_it_has_labels(model, few, foreign):
    classifier = Classifier(model, threads=1).fit(few[0] + foreign[:2], [*few[1], 3, 3])
    assert classifier.decide(foreign[2:40])[0].familiarity.min() > 0.5


def test_sets_in_another_language(model, language, make_language):
    classifier = Classifier(model, threads=1).fit(*language.draw_sets(9))
    own, other = (each.draw_sets(6, seed=1, size=30)[0] for each in (language, make_language(seed=1)))
    assert classifier.confidence(other).max() < 0.01 < 0.3 < classifier.confidence(own).min()


def test_every_saved_centre_is_of_three_different_rows(model, few, unlabelled, tmp_path):
    """A class of three copies would have its one row as its centre."""
    texts, labels = [*few[0], *[unlabelled[0]] * 3], [*few[1], 3, 3, 3]
    classifier = Classifier(model, unlabelled=unlabelled, ngrams=False, threads=1).fit(texts, labels)
    classifier.save(tmp_path)
    (saved,) = map(load_file, tmp_path.glob("subject-*"))
    rows = classifier.head_.features.transform(classifier.as_dataset(texts + unlabelled))["vectors"]
    rows = (rows - saved["mean"]) / np.linalg.norm(rows - saved["mean"], axis=1, keepdims=True)
    assert (rows @ np.vstack([saved["centres"], saved["clusters"]]).T).max() < 0.99


def test_held_out_rows_are_judged_by_the_same_rule(model, few, unlabelled, foreign):
    data, held_out = as_dataset(few[0] + foreign[:3]), np.arange(21, 27)
    features = FeatureCache(model, data, as_dataset(unlabelled))
    head = fit_head(features, np.arange(27)[:, None] % 3, HeadConfig(), np.arange(21))
    (cached,), (anew,) = head.predict_cached(features, held_out), head.predict(data.take(held_out))
    assert cached.confidence == pytest.approx(anew.confidence, abs=1e-5)
    assert cached.confidence[3:].max() < 0.01


@HEADS
def test_noise_gains_no_tag(model, few, foreign, finetune):
    tags = [{"common", f"topic {label}"} if label else set() for label in few[1]]
    classifier = Classifier(model, finetune=finetune, threads=1).fit(few[0], tags)
    assert not any(classifier.predict(foreign))
    assert classifier.confidence(foreign).max() < 0.01
    assert any(classifier.predict(few[0]))


def test_suggestions_spend_no_label_on_noise(model, few, unseen, foreign):
    pile = [*unseen[0], *foreign]
    found = Classifier(model, threads=1).fit(*few).suggest(pile, 12)
    assert [each.item in foreign for each in found if each.drawn == "chosen"] == [False] * 8
