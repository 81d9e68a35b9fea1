import numpy as np
import pytest

import gemel
from gemel import GemelError, GemelWarning

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin", "vectors.bin.gz"])
@pytest.mark.parametrize("recipe", ["fast", "words"])
def test_gensim_gives_our_vectors(trained, tmp_path, recipe, name):
    model = trained(recipe, ngrams=False)
    gemel.export(model, "word2vec", tmp_path / name)
    theirs = KeyedVectors.load_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    assert set(theirs.index_to_key) == set(model.words)
    assert theirs.index_to_key[0] == next(iter(model.words))
    ours = model.encode(theirs.index_to_key)
    assert np.vecdot(ours, theirs.get_normed_vectors()).min() > 0.999
    assert np.vecdot(ours, gemel.load(tmp_path / name).encode(theirs.index_to_key)).min() > 0.999


def test_imported_vectors_go_out_as_they_came(tmp_path):
    (tmp_path / "glove.txt").write_text(", 1 2\n. . . 3 4\ne-mail 5 -6\n")
    with pytest.warns(GemelWarning, match=r"'\. \. \.'"):
        gemel.export(tmp_path / "glove.txt", "word2vec", tmp_path / "out.txt")
    theirs = KeyedVectors.load_word2vec_format(tmp_path / "out.txt")
    assert theirs.index_to_key == [",", "e-mail"]
    assert theirs.vectors == pytest.approx(np.array([[1, 2], [5, -6]]))


@pytest.mark.parametrize(
    ("options", "lost"), [({"similarity": "euclidean"}, "assume cosine"), ({"ngrams": True}, "n-grams")]
)
def test_what_the_file_cannot_say_is_reported(trained, tmp_path, options, lost):
    model = trained("words", **options)
    with pytest.warns(GemelWarning) as caught:
        gemel.export(model, "word2vec", tmp_path / "out.txt")
    assert any(lost in str(warning.message) for warning in caught)
    theirs, ours = KeyedVectors.load_word2vec_format(tmp_path / "out.txt")["cat"], model.encode("cat")
    assert theirs / np.linalg.norm(theirs) == pytest.approx(ours / np.linalg.norm(ours), abs=1e-5)


def test_bits_are_refused(trained, tmp_path):
    with pytest.raises(GemelError, match="not bits"):
        model = trained("words", similarity="jaccard", activation="sigmoid", bits=True)
        gemel.export(model, "word2vec", tmp_path / "out.txt")
