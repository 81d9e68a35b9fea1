import copy
import dataclasses
import json
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gemel
from gemel import GemelError, GemelWarning
from gemel.data import DataSource
from gemel.model import as_model
from gemel.storage.bundle import Bundle, save_bundle


@pytest.fixture
def saved(pile_model, tmp_path):
    pile_model.save(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture(scope="module", params=["cosine", "euclidean", "jaccard", "weighted-jaccard"])
def any_model(request, pile):
    return pile.train({"similarity": request.param, "tokeniser": "subwords"}, recipe="words", steps=10)


def test_every_public_name_opens():
    assert all(getattr(gemel, name).__name__ == name for name in gemel.__all__)


def test_a_bare_string_is_one_text(pile, pile_model):
    vector = pile_model.encode(pile.texts[0])
    assert vector.shape == (24,)
    assert np.array_equal(vector, pile_model.encode(iter(pile.texts[:2]))[0])
    assert pile_model.encode([]).shape == (0, 24)


def test_a_source_gives_a_vector_for_each_named_set(pile, pile_model):
    rows = [{"text": text, "user": "ab"[number % 2]} for number, text in enumerate(pile.texts[:4])]
    vectors = pile_model.encode(DataSource.of(rows, gemel.Reading(set="user")), merge="minmax")
    assert np.array_equal(vectors, pile_model.encode([pile.texts[0:4:2], pile.texts[1:4:2]], merge="minmax"))


def test_frames_and_gaps(pile_model):
    series = pytest.importorskip("pandas").Series(["a", "b"], index=[5, 9])
    assert np.array_equal(pile_model.encode(series), pile_model.encode(["a", "b"]))
    assert pile_model.encode(["NA", "null"]).any(axis=1).all()
    with pytest.raises(GemelError, match="row 1"):
        pile_model.encode(["a", float("nan")])


def test_unknown_text_gives_zero_vectors_and_is_counted(any_model):
    texts = ["", "   ", "\u200b", "ᚠᚢᚦ", "cat"]
    with pytest.warns(GemelWarning, match="4 of 5 texts"):
        vectors, scores = any_model.encode(texts), any_model.similarity(texts, "cat")
    assert (vectors.dtype, vectors.shape) == (np.float32, (5, 24))
    assert np.isfinite(vectors).all()
    assert vectors.any(axis=1).tolist() == [False] * 4 + [True]
    assert scores[:4].tolist() == [0] * 4


def test_a_vector_does_not_depend_on_its_batch(pile, any_model):
    alone = any_model.encode("red fox")
    for words in (500, 6000):
        beside = any_model.encode([f"{pile.topics[0][0]} " * words, "red fox"])[1]
        assert np.allclose(alone, beside, rtol=0, atol=1e-6)
    assert np.array_equal(any_model.encode(pile.texts[:9]), any_model.encode(pile.texts[8::-1])[::-1])


def test_parts_add_up_to_the_vector(pile, pile_model):
    text = f"{pile.topics[0][0].upper()}  {pile.topics[1][0]}"
    parts = pile_model.encode_parts(text)
    assert [text[start:end] for start, end in zip(parts.starts, parts.ends, strict=True)] == text.split()
    total = parts.vectors.sum(axis=0)
    assert np.allclose(total / np.linalg.norm(total), pile_model.encode(text), atol=1e-6)


def test_similar_words(pile, pile_model):
    word = pile.topics[0][0]
    found = pile_model.similar(word.upper(), 5)
    others = [other for topic in pile.topics for other in topic if other != word]
    scores, nearest = zip(
        *sorted(zip(pile_model.similarity(word, others), others, strict=True), reverse=True)[:5], strict=True
    )
    assert tuple(each.word for each in found) == nearest
    assert [each.score for each in found] == pytest.approx(scores, abs=1e-6)
    assert min(each.count for each in pile_model.similar(word, min_count=120)) >= 120
    with pytest.raises(GemelError, match="does not know"):
        pile_model.similar("ᚠᚢᚦ")
    with pytest.raises(GemelError, match="2 texts cannot be paired with 3"):
        pile_model.similarity(pile.texts[:2], pile.texts[:3])


@pytest.mark.parametrize("way", ["trained", "loaded", "pickled", "copied"])
def test_a_model_is_the_same_and_immutable_however_it_came(pile, pile_model, saved, way):
    model = {
        "trained": lambda: pile_model,
        "loaded": lambda: gemel.load(saved),
        "pickled": lambda: pickle.loads(pickle.dumps(pile_model)),
        "copied": lambda: copy.deepcopy(pile_model),
    }[way]()
    assert np.array_equal(model.encode(pile.texts), pile_model.encode(pile.texts))
    assert list(model.words.items()) == list(pile_model.words.items())
    assert (model.recipe, model.history) == (pile_model.recipe, pile_model.history)
    encoder = model.encoder
    arrays = [encoder.rows, encoder.counts, encoder.weights, encoder.centre, encoder.weighted_rows]
    assert not any(array.flags.writeable for array in [*arrays, encoder.ngram_rows, model.word_vectors[1]])
    with pytest.raises(TypeError):
        model.words["new"] = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        model.words = {}
    assert model.__sklearn_clone__() is model


def test_a_later_format_is_one_clear_error(saved):
    manifest = json.loads((saved / "manifest.json").read_text())
    (saved / "manifest.json").write_text(json.dumps({**manifest, "version": 999}))
    with pytest.raises(GemelError, match=r"format version 999.*upgrade gemel"):
        gemel.load(saved)


def test_halved_weights_are_one_clear_error(saved):
    (weights,) = saved.glob("*.safetensors")
    weights.write_bytes(weights.read_bytes()[: weights.stat().st_size // 2])
    with pytest.raises(GemelError, match=f"is damaged .{weights.name}"):
        gemel.load(saved)


def test_what_is_no_model_is_refused(tmp_path):
    with pytest.raises(GemelError, match=r"folder no.such.dir does not exist"):
        gemel.load("no/such/dir")
    save_bundle(Bundle("map"), tmp_path)
    for opener in (gemel.load, as_model):
        with pytest.raises(GemelError, match="map"):
            opener(tmp_path)


def test_loading_needs_no_pickle_and_writes_nothing(saved, monkeypatch):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in [saved, *saved.iterdir()]}

    before = stamps()
    with monkeypatch.context() as patch:
        for name in ("load", "loads", "Unpickler"):
            patch.setattr(pickle, name, None)
        assert gemel.load(saved).encode("hello").any()
    assert stamps() == before


def test_encoding_imports_neither_torch_nor_numba(saved):
    script = "import sys, gemel; gemel.load(sys.argv[1]).encode('hello'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, saved], text=True).split()
    assert "gemel.model" in modules
    assert not {"torch", "numba", "sklearn"} & set(modules)


def test_eight_threads_get_the_same_answers(pile, pile_model, saved):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(gemel.load(saved).encode, [pile.texts[:50]] * 32))
    assert (np.array(answers) == pile_model.encode(pile.texts[:50])).all()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_gets_the_same_answers(pile, pile_model):
    expected = pile_model.encode(pile.texts)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(pile_model.encode(pile.texts), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_saving_over_an_open_model(pile_model, saved):
    opened, other = gemel.load(saved), pile_model.untrained()
    with next(saved.glob("*.safetensors")).open("rb"):
        other.save(saved)
    assert np.array_equal(opened.encode("hello"), pile_model.encode("hello"))
    assert np.array_equal(gemel.load(saved).encode("hello"), other.encode("hello"))


def test_joined_models_keep_their_tables_when_asked(pile_model):
    joined, texts = as_model([pile_model, pile_model]), list(pile_model.words)[:5]
    assert np.array_equal(joined.untrained(keep_table=True).encode(texts), joined.encode(texts))
    assert not np.allclose(joined.untrained().encode(texts), joined.encode(texts))
