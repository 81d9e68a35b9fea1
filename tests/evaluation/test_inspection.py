import numpy as np
import pytest

import gemel
from gemel.evaluation import inspect, measure_feature_use


def test_effective_rank_counts_directions_not_features():
    signs = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]], np.float32)
    vectors = np.hstack([signs, signs, np.full((4, 1), 0.5, np.float32)])
    use = measure_feature_use(np.vstack([vectors, np.zeros((3, 5), np.float32)]))
    assert (use.items, use.unused) == (4, 1)
    assert use.effective_rank == pytest.approx(2)
    assert use.means.tolist() == [0.5, 0, 0, 0, 0]


def test_collapsed_vectors_use_nothing():
    use = measure_feature_use(np.ones((5, 3), np.float32))
    assert (use.unused, use.effective_rank) == (3, 0)


def test_nearest_sentences_keep_to_the_topic(pile, pile_model):
    query = " ".join(pile.topics[1][:3])
    models = {"trained": pile_model, "untrained": pile_model.untrained()}
    trained, untrained = inspect(models, on=pile.texts[:80], queries=[query, "Ж"], k=4).subjects
    assert [pile.texts.index(near.text) % 4 for near in trained.nearest[query]] == [1] * 4
    assert trained.nearest["Ж"] == ()
    assert trained.features.effective_rank < untrained.features.effective_rank


def test_a_path_is_opened_as_what_it_holds(pile_model, tmp_path):
    gemel.Index(pile_model, ["abc", "def"]).save(tmp_path / "index")
    (subject,) = inspect(tmp_path / "index").subjects
    assert (subject.facts["kind"], subject.facts["holds"]) == ("index", "2 items")
