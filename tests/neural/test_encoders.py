import pickle

import numpy as np
import pytest
import torch

import gemel
from gemel.vectors import MERGES, merge_sets

SHAPES = [
    ("gru", {"output": "last", "reverse": True}),
    ("gru", {"output": "last", "bidirectional": True, "layers": 2, "dense": 8}),
    ("lstm", {"output": "all", "bidirectional": True, "attend": True}),
    ("conv", {"output": "max", "layers": 2, "window": 4, "beside": 0.5}),
    ("lstm", {"output": "early-rms", "bottleneck": 8, "beside": 0.3, "whiten": 10}),
    ("attention", {"output": "sum", "width": 8}),
    ("table", {"output": "minmax"}),
]


@pytest.fixture(scope="module", params=SHAPES, ids=str)
def model(request, train):
    encoder, network = request.param
    return train(encoder, network=network, steps=25)


def with_unknown_words(text):
    first, *rest = text.split()
    return " ".join(["qqq zzz", first, "xxx", *rest])


def test_training_learns_the_topics(model, pile):
    vectors = model.encode([" ".join(topic[i : i + 5]) for topic in pile.topics for i in (0, 20)])
    scores = vectors @ vectors.T - 9 * np.eye(8)
    assert (scores.argmax(axis=1) // 2 == np.arange(8) // 2).sum() >= 7


def test_a_vector_does_not_depend_on_its_batch(model, articles):
    texts = [articles[0][:30], "", "ᚠᚢᚦ", " ".join(articles[:30]), articles[1]]
    with pytest.warns(gemel.GemelWarning, match="2 of 5"):
        together = model.encode(texts)
    assert together.dtype == np.float32
    assert not together[1:3].any()
    for i in (0, 3, 4):
        np.testing.assert_allclose(model.encode(texts[i]), together[i], atol=1e-5)


def test_the_end_of_a_long_text_counts(model, pile):
    first, second = (" ".join(topic * 20) for topic in pile.topics[:2])
    assert model.similarity(f"{first} {second}", second) > model.similarity(first, second) + 0.01


def test_saving_and_pickling_keep_the_vectors(model, articles, tmp_path, monkeypatch):
    copy = pickle.loads(pickle.dumps(model))
    model.save(tmp_path / "model")
    monkeypatch.setattr(torch, "load", None)
    for other in (copy, gemel.load(tmp_path / "model")):
        np.testing.assert_array_equal(other.encode(articles[:5]), model.encode(articles[:5]))
        assert other.recipe == model.recipe


@pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
def test_onnxruntime_gives_the_same_vectors(model, articles, in_onnxruntime):
    texts = [articles[0], articles[1][:20], "ᚠᚢᚦ", articles[2], with_unknown_words(articles[0])]
    np.testing.assert_allclose(in_onnxruntime(model, texts), model.encode(texts), atol=1e-4)


def test_a_plain_table_goes_to_onnx_too(pile_model, pile, in_onnxruntime):
    texts = [pile.texts[0][:20], " ".join(pile.texts[:50])]
    np.testing.assert_allclose(in_onnxruntime(pile_model, texts), pile_model.encode(texts), atol=1e-4)


@pytest.mark.parametrize("merge", MERGES)
def test_an_output_is_the_fixed_merge_of_the_parts(train, articles, merge):
    model = train("gru", network={"output": merge}, steps=0)
    parts = model.encode_parts(articles[0])
    assert articles[0][parts.starts[1] : parts.ends[1]] == parts.tokens[1]
    expected = merge_sets(merge, parts.vectors, [0, len(parts.vectors)])[0]
    np.testing.assert_allclose(model.encode(articles[:9])[0], expected / np.linalg.norm(expected), atol=1e-5)


def test_early_rms_stands_beside_the_strongest_directions_of_the_table(train, articles):
    model = train("lstm", network={"output": "early-rms", "beside": 0.75, "whiten": 5}, steps=0)
    parts, vector = model.encode_parts(articles[0]).vectors, model.encode(articles[:9])[0]
    early = np.average(parts, axis=0, weights=1 / np.arange(1, len(parts) + 1))
    expected = np.concatenate([early, np.sqrt(np.mean(parts**2, axis=0))])
    np.testing.assert_allclose(vector[:-5], 0.5 * expected / np.linalg.norm(expected), atol=1e-5)


def test_reversed_input_reads_the_text_backwards(train, pile):
    words = pile.topics[0][:6]
    forwards, backwards = (
        train("gru", network={"output": "last", "reverse": each}, steps=0) for each in (False, True)
    )
    np.testing.assert_allclose(
        backwards.encode(" ".join(words)), forwards.encode(" ".join(words[::-1])), atol=1e-6
    )


def test_an_unknown_word_is_its_ngrams_doubled(train, pile):
    model = train("table", table={"ngrams": True, "centre": False}, network={"output": "max"}, steps=3)
    unknown = pile.topics[0][0] + "x"
    vectors = model.encode_parts(f"{pile.topics[1][0]} {unknown}").vectors
    assert vectors[1].any()
    np.testing.assert_allclose(vectors[1], 2 * model.table.unknown_rows(unknown)[0], atol=1e-6)


def test_untrained_layers_can_keep_the_table(train, articles):
    model = train(steps=10)
    layers, whole = model.untrained(keep_table=True), model.untrained()
    np.testing.assert_array_equal(layers.table.rows, model.table.rows)
    assert not np.allclose(whole.table.rows, model.table.rows)
    assert not np.allclose(layers.encode(articles[0]), model.encode(articles[0]), atol=0.01)


def test_a_learned_similarity_is_kept_and_ranks_a_search(train, articles, tmp_path):
    train(similarity="learned", network={"distance": True}, steps=50, out=tmp_path / "model")
    model = gemel.load(tmp_path / "model")
    assert model.similarity(articles[0], articles[4]) > model.similarity(articles[0], articles[1])
    hits = gemel.Index(model, articles[:40]).search(articles[0], k=3)
    np.testing.assert_allclose(
        [hit.score for hit in hits], np.sort(model.similarity(articles[0], articles[:40]))[:-4:-1], atol=1e-5
    )


@pytest.mark.parametrize("format", ["word2vec", "sentence-transformers"])
def test_formats_for_tables_refuse_layers(train, format, tmp_path):
    with pytest.raises(gemel.GemelError, match="onnx"):
        gemel.export(train(steps=0), format, tmp_path / "out")


@pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
def test_unknown_words_are_passed_over_as_in_training(model, articles):
    texts = [articles[0], with_unknown_words(articles[0])]
    assert np.allclose(*model.encode(texts), atol=1e-5)
    plain, mixed = map(model.encode_parts, texts)
    assert np.allclose(np.delete(mixed.vectors, [0, 1, 3], axis=0), plain.vectors, atol=1e-5)
