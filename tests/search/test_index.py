import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gemel
from gemel import GemelError, GemelWarning, Index
from gemel.model import as_model

KINDS = [(name, False) for name in ("cosine", "euclidean", "jaccard", "weighted-jaccard")]
KINDS += [("jaccard", True), ("weighted-jaccard", True)]


@pytest.mark.parametrize(("similarity", "bits"), KINDS)
def test_hits_are_the_best_by_the_models_own_formula(model_of, texts, similarity, bits, monkeypatch):
    monkeypatch.setattr("gemel.search.exact.BLOCK_ROWS", 700)
    model = model_of(similarity, bits)
    scores = model.similarity("w1 w2 w3", texts)
    hits = Index(model, texts).search("w1 w2 w3", k=20)
    assert [hit.score for hit in hits] == pytest.approx(np.sort(scores)[::-1][:20], abs=1e-5)
    assert [hit.score for hit in hits] == pytest.approx([scores[hit.position] for hit in hits], abs=1e-5)
    assert [hit.text for hit in hits] == [texts[hit.position] for hit in hits]


def test_bits_are_stored_packed(model_of, texts):
    rows = Index(model_of("jaccard", bits=True), texts).to_bundle().arrays["rows"]
    assert (rows.dtype, rows.shape) == (np.uint64, (3000, 2))


@pytest.mark.parametrize(("similarity", "bits"), KINDS)
def test_adding_and_saving_change_no_answer(model_of, texts, similarity, bits, tmp_path):
    model = model_of(similarity, bits)
    grown = Index(model)
    assert grown.search("w1", by="both") == []
    grown.save(tmp_path)
    grown = gemel.load(tmp_path)
    for text in texts[:20]:
        grown.add([text])
    grown.save(tmp_path)
    grown = gemel.load(tmp_path)
    grown.add(text for text in texts[20:200])
    whole = Index(model, texts[:200])
    for by in ("vectors", "words", "both"):
        assert grown.search(texts[3], by=by) == whole.search(texts[3], by=by) != []
    assert np.array_equal(as_model(tmp_path).encode("w1"), model.encode("w1"))


def test_both_puts_first_what_both_ways_find(model):
    with pytest.warns(GemelWarning, match="1 of 4 texts"):
        index = Index(model, ["kitten", "zx81", "kitten sleeps zx81", "bank loan"])
    assert index.search("cat zx81", by="vectors")[0].text == "kitten"
    assert index.search("cat zx81", by="words")[0].text == "zx81"
    best = index.search("cat zx81", by="both")[0]
    assert (best.text, best.score) == ("kitten sleeps zx81", pytest.approx(61 / 62))


def test_nothing_known_is_never_a_hit_and_finds_nothing(model):
    with pytest.warns(GemelWarning, match="2 of 3 texts"):
        index = Index(model, ["", "ᚠᚢᚦ", "cat"])
    assert [(hit.position, hit.file, hit.line) for hit in index.search("bank", k=99)] == [(2, None, None)]
    with pytest.warns(GemelWarning, match="knows nothing in the query"):
        assert index.search("ᚠᚢᚦ") == []


def test_equal_texts_come_in_their_order(model_of):
    hits = Index(model_of("jaccard", bits=True), ["bank", *["cat"] * 50]).search("cat", k=3)
    assert [hit.position for hit in hits] == [1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"k": 0}, "k cannot be 0"), ({"by": "magic"}, "search by 'magic'"), ({"query": ["cat"]}, "one text")],
)
def test_bad_queries_are_refused(model, arguments, message):
    with pytest.raises(GemelError, match=message):
        Index(model, ["cat"]).search(**{"query": "cat", **arguments})


def test_a_failed_addition_adds_nothing(model):
    index = Index(model, ["cat"])
    with pytest.raises(GemelError, match="row 1"):
        index.add(["bank", float("nan")])
    assert [hit.text for hit in index.search("bank")] == ["cat"]


def test_threads_and_processes_can_share_an_index(model, texts):
    index = Index(model, texts, approximate=True, threads=1)
    copy = pickle.loads(pickle.dumps(index))
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda text: index.search(text, by="both"), texts[:32]))
    assert answers == [copy.search(text, by="both") for text in texts[:32]]


def test_loading_checks_the_kind_and_the_model(model, model_of, tmp_path):
    Index(model, ["cat"]).save(tmp_path / "index")
    model.save(tmp_path / "model")
    assert len(Index.load(tmp_path / "index", model=tmp_path / "model")) == 1
    with pytest.raises(GemelError, match="another model"):
        Index.load(tmp_path / "index", model=model_of("euclidean"))
    with pytest.raises(GemelError, match="holds a saved model"):
        Index.load(tmp_path / "model")
