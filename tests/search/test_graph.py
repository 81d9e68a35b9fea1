import sys

import numpy as np
import pytest

import gemel
from gemel import GemelError, Index


@pytest.mark.parametrize("similarity", ["cosine", "euclidean", "jaccard", "weighted-jaccard"])
def test_the_graph_finds_nearly_all_with_exact_scores(model_of, texts, similarity, tmp_path):
    model = model_of(similarity)
    Index(model, texts[:2200], approximate=True, threads=1).save(tmp_path)
    index, exact = gemel.load(tmp_path), Index(model, texts[:2950])
    index.add(texts[2200:2950])
    assert "graph" in index.to_bundle().parts
    shares = []
    for query in texts[2980:]:
        truth = {hit.position: hit.score for hit in exact.search(query)}
        found = [hit for hit in index.search(query, effort=200) if hit.position in truth]
        assert [hit.score for hit in found] == pytest.approx([truth[hit.position] for hit in found], abs=1e-5)
        shares.append(len(found) / 10)
    assert np.mean(shares) > 0.95


def test_many_copies_are_all_found_and_hide_nothing(model, texts):
    index = Index(model, ["cat"] * 2000 + texts[:500], approximate=True, threads=1)
    index.add(["cat", "kitten"])
    assert index.search("kitten", effort=20)[0].position == 2501
    assert sorted(hit.position for hit in index.search("cat", k=2001)) == [*range(2000), 2500]


def test_a_small_index_gets_its_graph_as_it_grows(model, texts):
    index = Index(model, ["cat"], approximate=True)
    assert "graph" not in index.to_bundle().parts
    index.add(texts)
    assert "graph" in index.to_bundle().parts
    assert index.search("kitten", k=10**9)[0].text == "cat"


def test_a_graph_that_this_usearch_cannot_read_is_built_anew(model, texts):
    index = Index(model, texts, approximate=True, threads=1)
    bundle = index.to_bundle()
    nodes = bundle.parts["graph"].arrays["nodes"]
    nodes[nodes.tobytes().index(b"usearch") + len("usearch")] += 1  # its major version
    assert Index.from_bundle(bundle).search("kitten", 1) == index.search("kitten", 1)


def test_only_the_graph_needs_the_extra(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "usearch.index", None)
    assert Index(model, ["cat"]).search("cat")[0].score == pytest.approx(1)
    with pytest.raises(GemelError, match=r"pip install .*\[search\]"):
        Index(model, ["cat"], approximate=True)
