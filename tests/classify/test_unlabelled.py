import numpy as np
import pytest

from gemel import Classifier, GemelError, GemelWarning, Vectorizer
from gemel.evaluation import Examples, assess

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_a_path_a_list_and_a_generator_are_the_same(model, few, unlabelled, tmp_path):
    (path := tmp_path / "pile.txt").write_text("\n".join(unlabelled), "utf-8")
    first, *others = (
        Classifier(model, unlabelled=pile, ngrams=False, threads=1).fit(*few)
        for pile in (unlabelled, path, str(path), iter(unlabelled))
    )
    assert first.hyperparameters_["1"].self_training > 0
    assert all(np.array_equal(each.predict_proba(few[0]), first.predict_proba(few[0])) for each in others)


def test_a_missing_path_is_refused(model, few):
    with pytest.raises(GemelError, match="nowhere"):
        Classifier(model, unlabelled="nowhere").fit(*few)


def test_an_empty_pile_or_a_spent_generator_is_pointed_out(model, few, unlabelled):
    with pytest.warns(GemelWarning, match="holds no text"):
        empty = Classifier(model, unlabelled=["", " "]).fit(*few)
    assert np.array_equal(empty.predict_proba(few[0]), Classifier(model).fit(*few).predict_proba(few[0]))
    classifier = Classifier(model, unlabelled=iter(unlabelled[:5])).fit(*few)
    with pytest.warns(GemelWarning, match="generator"):
        classifier.fit(*few)


@pytest.mark.parametrize(
    "pile", [["one text"], ["the same"] * 500, [f"text {n}" for n in range(150)]], ids=["one", "same", "few"]
)
def test_a_tiny_pile_is_not_trained_on(pile, model, few, unseen):
    classifier = Classifier(model, unlabelled=pile).fit(*few)
    assert classifier.hyperparameters_["1"].self_training == 0
    assert classifier.score(*unseen) > 0.8


@pytest.mark.parametrize(
    ("kind", "labels"), [("other language", 24), ("other topic", 60), ("numbers", 24), ("one topic", 24)]
)
def test_an_unrelated_pile_does_little_harm(kind, labels, model, language, make_language, unseen):
    rng = np.random.default_rng(0)
    pile = {
        "other language": make_language(seed=9).draw(300)[0],
        "other topic": [" ".join(words) for words in rng.choice(language.words[-1], (300, 10))],
        "numbers": [f"order {n}" for n in range(300)],
        "one topic": language.draw(900, seed=3)[0][::3],
    }[kind]
    draws = [language.draw(labels, seed) for seed in (0, 4, 5)]
    alone, beside = (
        np.mean([Classifier(model, unlabelled=each, threads=1).fit(*rows).score(*unseen) for rows in draws])
        for each in (None, pile)
    )
    assert beside > alone - (0.07 if kind == "one topic" else 0.03)


def test_self_training_helps(language):
    model, pile = language.model(signal=2.5, width=48), language.draw(600, seed=2, on_topic=0.6)[0]
    unseen, gains = language.draw(500, seed=1, on_topic=0.6), []
    for seed in (3, 4):
        rows = language.draw(6, seed, on_topic=0.6)
        alone, helped = (Classifier(model, unlabelled=each, threads=1).fit(*rows) for each in (None, pile))
        gains.append(helped.score(*unseen) - alone.score(*unseen))
    assert np.mean(gains) > 0.1


@pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
def test_with_no_model_it_pretrains_on_the_pile_and_its_own_texts(few, unlabelled, unseen):
    classifier = Classifier(unlabelled=iter(unlabelled + few[0]), budget=0.3, threads=1).fit(*few)
    assert classifier.model is None
    assert (classifier.model_.history.documents, classifier.model_.history.budget) == (324, 0.3)
    assert classifier.hyperparameters_["1"].self_training > 0
    assert classifier.score(*unseen) > 0.7


@pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
def test_a_second_fit_takes_its_corpus_from_the_cache(few, unlabelled, tmp_path):
    (pile := tmp_path / "pile.txt").write_text("\n".join(unlabelled), "utf-8")

    def fit(rows):
        told, classifier = [], Classifier(unlabelled=pile, steps=2, ngrams=False, threads=1)
        train, test = (Examples.of(few[0][part], few[1][part]) for part in (slice(rows), slice(rows, None)))
        assess(classifier, train, test, progress=told.append)
        return any("from the cache" in each.message for each in told), classifier.predict_proba(few[0])

    (first, expected), (second, again), (other_rows, _) = fit(12), fit(12), fit(15)
    assert (first, second, other_rows) == (False, True, False)
    assert np.array_equal(again, expected)


@pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
def test_a_vectorizer_with_no_model_pretrains(unlabelled):
    vectorizer = Vectorizer(budget=0.1, threads=1)
    vectors = vectorizer.fit_transform(iter(unlabelled))
    assert vectorizer.model_.history.documents == 300
    assert np.array_equal(vectors, vectorizer.model_.encode(unlabelled))


def test_an_encoder_of_a_few_labelled_texts_alone_is_left_out(few, unlabelled, unseen):
    def fit(**parameters):
        classifier = Classifier(steps=20, threads=1, **parameters)
        return classifier, assess(classifier, Examples.of(*few))

    classifier, found = fit()
    assert set(found.hyperparameters.weights) == {"words", "characters"}
    assert "Pretraining is not used" in found.verdict.sentence
    assert classifier.explain(unseen[0][:1])[0].items
    assert len(classifier.suggest(unseen[0], 6)) == 6
    for parameters in ({"unlabelled": unlabelled}, {"recipe": "fast"}, {"ngrams": False}):
        assert "vectors" in fit(**parameters)[1].hyperparameters.weights
