"""Several label columns, of which one may determine another."""

import numpy as np
import pytest

import gemel
from gemel import Classifier, GemelError
from gemel.classify.decision import LabelHierarchy, find_hierarchies


def traits(labels):
    return [{"type": "human" if at else "bot", "gender": ("bot", "female", "male")[at]} for at in labels]


@pytest.fixture(scope="module", params=[None, {"steps": 20}], ids=["linear", "fine-tuned"])
def both(model, few, request):
    return Classifier(model, finetune=request.param, threads=1).fit(few[0], traits(few[1]))


def test_only_a_determined_column_is_coarse():
    labels = np.array([[0, 0, 0, 2], [1, 1, 0, 1], [1, 2, 1, 0], [1, 2, 0, 0]])
    assert find_hierarchies(labels, np.arange(4)) == {
        0: LabelHierarchy(1, [0, 1, 1], 2),
        3: LabelHierarchy(1, [2, 1, 0], 3),
    }


def test_probabilities_are_summed_and_levelled_where_the_sum_would_contradict():
    proba = LabelHierarchy(0, [0, 1, 1], 2).marginalise(
        np.array([[0.2, 0.5, 0.3], [0.6, 0.3, 0.1], [0.4, 0.3, 0.3]])
    )
    np.testing.assert_allclose(proba, [[0.2, 0.8], [0.6, 0.4], [0.5, 0.5]])
    assert proba.argmax(axis=1).tolist() == [1, 0, 0]


def test_the_columns_agree_even_on_noise_and_after_saving(both, language, tmp_path):
    texts = [*language.draw(200, seed=3, on_topic=0)[0], ""]
    both.save(tmp_path)
    loaded = gemel.load(tmp_path)
    assert np.array_equal(loaded.predict(texts), both.predict(texts))
    assert set(map(tuple, loaded.predict(texts))) == {("bot", "bot"), ("human", "female"), ("human", "male")}
    assert [each.shape for each in loaded.predict_proba([])] == [(0, 2), (0, 3)]


def test_a_coarse_answer_is_explained_by_words_of_its_fine_classes(both, language):
    words = language.words
    (found,) = both.explain([" ".join([*words[2, :5], words[0, 0]])], label="type")
    assert found.prediction == "human"
    assert found.items[0].words[0].word in words[2]


def test_score_matches_columns_by_name(both, unseen):
    texts, labels = unseen[0], traits(unseen[1])
    backwards = [dict(reversed(each.items())) for each in labels]
    unnamed = [tuple(each.values()) for each in labels]
    assert both.score(texts, backwards) == both.score(texts, unnamed) > 0.7
    with pytest.raises(GemelError, match="label columns 'type'"):
        both.score(texts, [{"gender": "bot", "kind": "bot"}] * len(texts))
