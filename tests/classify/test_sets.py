import random
from dataclasses import replace

import numpy as np
import pytest

import gemel
from gemel import Classifier, GemelError
from gemel.classify.features import stylometry, tfidf
from gemel.data import as_dataset
from gemel.evaluation import Examples, assess
from gemel.vectors.merges import MERGES


@pytest.fixture(scope="module")
def authors(language):
    return language.draw_sets(12)


@pytest.fixture(scope="module")
def others(language):
    return language.draw_sets(30, seed=1)


@pytest.fixture(scope="module")
def of_sets(model, authors):
    return Classifier(model, threads=1).fit(*authors)


def test_a_set_says_what_its_texts_alone_do_not(of_sets, others):
    sets, labels = others
    assert of_sets.score(sets, labels) > 0.9
    assert of_sets.score([texts[:1] for texts in sets], labels) < 0.8


def test_a_small_set_loses_confidence_and_its_reasons_weigh_less(of_sets, others, tmp_path):
    """Repeated, a text has the same features as alone, so only the set's size differs."""
    of_sets.save(tmp_path)
    alone, repeated = ([each[:1] * n for each in others[0]] for n in (1, 20))
    classifier = gemel.load(tmp_path)
    assert np.array_equal(classifier.predict(alone), classifier.predict(repeated))
    assert classifier.confidence(alone).mean() < classifier.confidence(repeated).mean() - 0.1

    def weigh_reasons():
        return sum(each.items[0].effect for each in classifier.explain(alone))

    shrunk, classifier.head_ = weigh_reasons(), replace(classifier.head_, reliability=0)
    assert 0 < shrunk < 0.6 * weigh_reasons()


def test_a_rare_class_stays_rare_among_small_sets(model, authors, others):
    classifier = Classifier(model, shares={0: 0.01}, threads=1).fit(*authors)
    ones = [texts[:1] for texts, label in zip(*others, strict=True) if label]
    assert classifier.predict_proba(ones)[:, 0].mean() < 0.02


def test_metadata_is_as_sure_beside_one_text_as_beside_many(language, model):
    sets, plans = language.draw_sets(24)[0], ["free", "paid"] * 12

    def table(sets):
        return [{"posts": texts, "plan": plan} for texts, plan in zip(sets, plans, strict=True)]

    classifier = Classifier(model, item="posts", meta="plan", threads=1).fit(table(sets), plans)
    alone, repeated = (classifier.predict_proba(table([each[:1] * n for each in sets])) for n in (1, 20))
    assert alone.max(axis=1).mean() > repeated.max(axis=1).mean() - 0.03


@pytest.mark.parametrize("merge", MERGES)
def test_every_merge_ignores_order_and_survives_saving(model, authors, others, merge, tmp_path):
    classifier = Classifier(model, merge=merge, threads=1).fit(*authors)
    assert classifier.hyperparameters_["1"].merge == merge
    classifier.save(tmp_path)
    sets = others[0][:4]
    backwards = gemel.load(tmp_path).predict_proba([texts[::-1] for texts in sets])
    assert backwards == pytest.approx(classifier.predict_proba(sets), abs=1e-4)


def test_auto_finds_a_label_that_only_the_spread_shows(tmp_path):
    """One kind of author swings between north and south, and the other between east and west."""
    (tmp_path / "vectors.txt").write_text("north 0 1 1\nsouth 0 -1 1\neast 1 0 1\nwest -1 0 1")
    model, labels = gemel.load(tmp_path / "vectors.txt"), np.arange(60) % 2
    words = (("north", "south"), ("east", "west"))
    sets = [[f"{word} {row}" for word in words[label]] for row, label in enumerate(labels)]
    classifier = Classifier(model, ngrams=False, threads=1).fit(sets[:40], labels[:40])
    assert classifier.hyperparameters_["1"].merge != "mean"
    assert classifier.score(sets[40:], labels[40:]) > 0.9


def test_accounts_that_repeat_themselves_are_told_from_the_others(language, model):
    """Each bot opens its posts with words of its own, so no n-gram carries over to a new bot."""
    draw, words = random.Random(0), list(language.words.flat)

    def account(is_bot):
        opening = draw.choices(words, k=2)
        openings = (opening if is_bot else draw.choices(words, k=2) for _ in range(15))
        return [" ".join([*each, *draw.choices(words, k=6)]) for each in openings]

    labels = np.arange(80) % 2
    sets = [account(label) for label in labels]
    classifier = Classifier(model, threads=1)
    scores = assess(
        classifier, Examples.of(sets[:40], labels[:40]), Examples.of(sets[40:], labels[40:])
    ).scores
    assert scores["gemel"].accuracy.value > 0.9 > 0.8 > scores["tfidf"].accuracy.value
    assert any("opening words" in each.name for each in classifier.explain([sets[-1]])[0].habits)


def test_habits_by_hand():
    posts = ["RT @ann: Hi! https://t.co/abcde", "RT @ann: Hi! https://t.co/fghij", "so 🙂", "#so be it."]
    habits = dict(zip(stylometry.NAMES, stylometry.measure_habits(as_dataset([posts]))[0], strict=True))
    assert habits["opening with RT"] == habits["ending with a link"] == 0.5
    assert habits["ending with emoji"] == habits["opening with hashtags"] == 0.25
    assert (habits["variety of texts"], habits["variety of mentions"]) == (0.75, 0.5)


def test_sets_of_one_text_of_blanks_and_of_many(language, of_sets, monkeypatch):
    many = language.draw_sets(3, size=600)[0][2]
    whole = of_sets.predict_proba([many[:1], ["", " "], many])
    assert whole[1] == pytest.approx(1 / 3)
    monkeypatch.setattr(tfidf, "PIECE_CHARACTERS", 8000)
    assert of_sets.predict_proba([many]).argmax() == whole[2].argmax() == 2


@pytest.mark.filterwarnings("ignore:.*too little to learn")
def test_with_no_model_sets_are_pretrained_on_as_authors(authors):
    model = Classifier(steps=4, ngrams=False, threads=1).fit(*authors).model_
    assert model.recipe.name == "authors"
    assert "sets" in model.history.stages[-1].targets
    assert model.table.normalise("RT 🙂") == "RT 🙂"


def test_several_label_columns(model, authors, others, tmp_path):
    def two(labels):
        return [{"topic": int(label), "first": "yes" if label == 0 else "no"} for label in labels]

    Classifier(model, threads=1).fit(authors[0], two(authors[1])).save(tmp_path)
    classifier = gemel.load(tmp_path)
    assert [each.tolist() for each in classifier.classes_] == [[0, 1, 2], ["no", "yes"]]
    assert [each.shape for each in classifier.predict_proba(others[0])] == [(30, 3), (30, 2)]
    assert classifier.predict(authors[0][:2]).tolist() == [[0, "yes"], [1, "no"]]
    assert classifier.score(others[0], two(others[1])) > 0.8
    assert classifier.explain(authors[0][:1], label="first")[0].prediction == "yes"
    with pytest.raises(GemelError, match="no label column 'third'"):
        classifier.explain(authors[0], label="third")


def test_models_given_together_are_separate_blocks(language, few, unseen, tmp_path):
    Classifier([language.model(signal=0.0, width=8), language.vectors()]).fit(*few).save(tmp_path)
    classifier = gemel.load(tmp_path)
    assert {"vectors", "vectors 2"} <= set(classifier.hyperparameters_["1"].weights)
    assert classifier.score(*unseen) > 0.8


def test_mistakes_are_named(model, fitted, authors):
    with pytest.raises(GemelError, match="fitted on single items"):
        fitted.predict(authors[0])
    with pytest.raises(GemelError, match="row 1 is empty"):
        Classifier(model).fit([["a b"], []], [0, 1])
    with pytest.raises(GemelError, match="merge cannot be 'sum'"):
        Classifier(model, merge="sum").fit(*authors)
    with pytest.raises(GemelError, match="12 sets but 2 labels"):
        Classifier(model).fit(authors[0], [0, 1])


@pytest.mark.filterwarnings("ignore:.*too little to learn")
def test_the_recipe_authors_is_chosen_only_where_its_target_can_draw(authors, others):
    sets = [authors[0][0], *([texts[0]] for texts in authors[0][1:])]
    assert Classifier(steps=0, ngrams=False, threads=1).fit(sets, authors[1]).model_.recipe.name == "fast"
    with_pile = Classifier(unlabelled=others[0], ngrams=False, threads=1)
    assert with_pile.set_params(steps=0).fit(sets, authors[1]).model_.recipe.name == "authors"


def test_a_merge_of_single_items_draws_a_warning(model, few):
    with pytest.warns(gemel.GemelWarning, match="merge attention has no effect"):
        Classifier(model, merge="attention").fit(*few)
