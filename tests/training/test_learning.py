import math

import numpy as np
import pytest

import gemel
from gemel import GemelError, Recipe
from gemel.storage.bundle import load_bundle

pytestmark = pytest.mark.filterwarnings("error")
SIMILARITIES = ["dot", "cosine", "euclidean", "jaccard", "weighted-jaccard"]


def test_no_steps_give_the_untrained_model(pile, pile_model):
    model = pile.train(steps=0)
    assert pile.purity(model) < 0.45
    assert np.array_equal(model.encoder.rows, pile_model.untrained().encoder.rows)


def test_each_recipe_of_the_kernel_learns(pile, kernel_recipe):
    assert pile.purity(pile.train(recipe=kernel_recipe)) > 0.9


@pytest.mark.parametrize("loss", ["logistic", "pair", "triplet"])
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_each_similarity_and_loss_learns(pile, similarity, loss):
    model = pile.train({"similarity": similarity, "loss": loss}, recipe="words", steps=20)
    assert model.encoder.similarity == ("cosine" if similarity == "dot" else similarity)
    assert pile.purity(model) > 0.95


@pytest.mark.parametrize("targets", [["sentences"], ["words", "sentences"]])
def test_targets_learn_alone_and_in_one_stage(pile, targets):
    model = pile.train(recipe=Recipe(stages=[{"targets": {name: {} for name in targets}}]), threads=2)
    first, *_, last = model.history.stages[0].samples
    assert all(last.losses[name] < first.losses[name] for name in targets)
    assert pile.purity(model) > 0.95


def test_negatives_from_none_to_only(pile, tmp_path):
    def mean_cosine(negatives):
        options = {"negatives": negatives, "similarity": "cosine", "loss": "pair", "stop_on_collapse": False}
        pile.train({**options, "centre": False}, recipe="words", out=tmp_path, force=True)
        model = gemel.load(tmp_path)
        assert model.recipe.stages[0].targets.words.negatives == negatives
        vectors = model.encode(pile.topics[0])
        return np.mean(vectors @ vectors.T)

    cosines = [mean_cosine(negatives) for negatives in (0, 1, 20, math.inf)]
    assert cosines == sorted(cosines, reverse=True)
    assert cosines[0] > 0.95
    assert cosines[-1] < 0.1


def test_only_listed_words_are_trained(pile):
    listed = [word for topic in pile.topics for word in topic[:30]]
    model = pile.train({"only_words": [word.upper() for word in listed]}, recipe="words")
    assert set(model.word_vectors[0]) == set(listed)
    assert {each.word for each in model.similar(listed[0])} <= set(listed[:30])
    with pytest.raises(GemelError, match="No listed word"):
        pile.train({"only_words": ["unheard"]}, recipe="words")


def test_ngrams_put_a_misspelling_near_its_word(make_pile, tmp_path):
    pile = make_pile(topics=30, words=2)
    pile.texts = [
        " ".join(word + ("", "s", "ed", "ing")[i % 4] for i, word in enumerate(text.split()))
        for text in pile.texts
    ]
    model = pile.train({"ngrams": True}, recipe="words", out=tmp_path)
    for topic in pile.topics:
        typo = topic[0][:-1] + "0"
        assert model.similar(typo, 1)[0].word.startswith(tuple(topic))
        strangers = [word for other in pile.topics if other is not topic for word in other]
        assert model.similarity(typo, topic[0]) > model.similarity(typo, strangers).max()
    assert np.array_equal(gemel.load(tmp_path).encode(typo), model.encode(typo))


@pytest.mark.parametrize("similarity", ["jaccard", "weighted-jaccard"])
def test_bits_are_saved_packed(pile, similarity, tmp_path):
    model = pile.train({"similarity": similarity, "bits": True, "width": 61}, recipe="words", out=tmp_path)
    rows = load_bundle(tmp_path).parts["encoder"].arrays["rows"]
    assert (rows.dtype, rows.shape) == (np.uint8, (161, 8))
    texts = [*pile.topics[0], *pile.texts[:20]]
    assert set(model.encode(texts).ravel()) == {0, 1}
    assert np.array_equal(gemel.load(tmp_path).encode(texts), model.encode(texts))
    assert pile.purity(model) > 0.9
    with pytest.raises(GemelError, match="bits and joined models cannot be trained"):
        gemel.pretrain(pile.texts, start_from=tmp_path)


@pytest.mark.parametrize(
    ("recipe", "options"), [("fast", {}), ("words", {}), ("words", {"ngrams": True})], ids=str
)
def test_training_further_learns_new_words_and_keeps_old_ones(pile, make_pile, recipe, options):
    earlier, new = pile.train(options, recipe=recipe), make_pile(seed=1)
    before = earlier.encode(pile.texts[:5])
    later = gemel.pretrain(new.texts, start_from=earlier, steps=40, threads=1)
    assert new.purity(later) > 0.95
    assert pile.purity(later) > 0.95
    assert earlier.words.items() <= later.words.items()
    assert later.history.earlier == earlier.history
    assert np.array_equal(earlier.encode(pile.texts[:5]), before)


@pytest.mark.parametrize("change", [{"loss": "triplet"}, {"loss": "pair"}, {"similarity": "cosine"}], ids=str)
def test_training_further_with_a_changed_option(pile, make_pile, change):
    earlier, new = pile.train({"window": 4}, recipe="words"), make_pile(seed=1)
    later = new.train(change, start_from=earlier)
    fresh = Recipe.load("words").with_options({"window": 4, **change}).resolve()
    assert later.recipe.stages == fresh.stages
    assert min(new.purity(later), pile.purity(later)) > 0.95


def test_training_further_wakes_a_token_with_a_zero_row(pile, pile_model):
    encoder = pile_model.encoder
    token = encoder.tokeniser.token_to_id(pile.topics[0][0])
    rows = encoder.rows * (np.arange(len(encoder.rows)) != token)[:, None]
    blanked = encoder.from_rows(encoder.tokeniser, encoder.settings, "cosine", rows, encoder.counts)
    earlier = gemel.Model(blanked, pile_model.words, pile_model.recipe)
    later = pile.train(start_from=earlier, recipe=Recipe(stages=[{"targets": {"sentences": {}}}]))
    assert later.similar(pile.topics[0][0], 1)[0].word in pile.topics[0]


def test_training_further_keeps_the_width(pile, pile_model):
    with pytest.raises(GemelError, match="has width 24, not 32"):
        pile.train({"width": 32}, start_from=pile_model)
