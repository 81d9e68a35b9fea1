import numpy as np
import pytest
from model2vec import StaticModel
from sentence_transformers import SentenceTransformer

import gemel
from gemel import GemelError

LONG = "cat " * 2500 + "loan " * 2000
TEXTS = ["The Kitten’s milk!", "cat qwxz ᚠᚢᚦ bank [UNK]", "AÑO 今日は雨", "an e-mail, a cat", LONG, "", "ᚠᚢᚦ"]


def check(model, out):
    gemel.export(model, "sentence-transformers", out)
    ours = model.encoder.encode(TEXTS)
    for opened in (SentenceTransformer(str(out), device="cpu"), StaticModel.from_pretrained(out)):
        theirs = opened.encode(TEXTS)
        assert np.vecdot(ours, theirs)[:-2].min() > 0.999
        assert theirs == pytest.approx(ours, abs=1e-3)
        assert not theirs[-2:].any()


@pytest.mark.parametrize(
    ("recipe", "options"),
    [("fast", {}), ("fast", {"ngrams": True}), ("words", {"ngrams": False})],
)
def test_both_libraries_give_our_vectors(trained, tmp_path, recipe, options):
    model = trained(recipe, **options)
    assert model.similarity(LONG, "cat") < 0.99  # so a reader that cut the text short would differ
    check(model, tmp_path / "export")


def test_imported_vectors_can_be_exported(tmp_path):
    rows = "cat 1 0 0\nloan 0 2 0\nmilk 1 1 0\naño 0 0 3\ne-mail 0 1 1\n"
    (tmp_path / "glove.txt").write_bytes(rows.encode())
    check(gemel.load(tmp_path / "glove.txt"), tmp_path / "export")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"similarity": "euclidean"}, "this model by euclidean"),
        ({"similarity": "jaccard", "activation": "sigmoid", "bits": True}, "bits"),
        ({"ngrams": True}, "n-grams"),
    ],
)
def test_what_the_format_cannot_express_is_refused(trained, tmp_path, options, reason):
    with pytest.raises(GemelError, match=reason):
        gemel.export(trained("words", **options), "sentence-transformers", tmp_path / "export")
    assert not list(tmp_path.iterdir())
