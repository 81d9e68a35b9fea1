import numpy as np
import pytest

import gemel
from gemel import GemelError, GemelWarning


def load(tmp_path, words):
    vectors = np.random.default_rng(0).standard_normal((len(words), 8), np.float32) + 1
    lines = (" ".join([word, *map(str, vector)]) for word, vector in zip(words, vectors, strict=True))
    (tmp_path / "vectors.txt").write_bytes("\n".join(lines).encode())
    return gemel.load(tmp_path / "vectors.txt"), vectors


def test_words_keep_direction_and_length_also_once_saved(tmp_path):
    words = [",", "e", "mail", "e-mail", "new_york", "u.s.", ". . .", "n't", *(f"w{n}" for n in range(99))]
    loaded, vectors = load(tmp_path, words)
    loaded.save(tmp_path / "model")
    for model in (loaded, gemel.load(tmp_path / "model")):
        assert model.recipe is None
        assert list(model.words) == words
        assert model.words[","] == 2 * model.words["e"] + 1
        assert np.array_equal(model.encoder.rows[1:], vectors)
        assert model.encode(words) == pytest.approx(
            vectors / np.linalg.norm(vectors, axis=1)[:, None], abs=1e-6
        )
        assert model.encode_parts("E-mail, w1-w2 e-mails").tokens[:3] == ("e-mail", ",", "w1")


def test_a_cased_vocabulary_keeps_its_case(tmp_path):
    model, vectors = load(tmp_path, ["apple", "Apple"])
    cosine = vectors[0] @ vectors[1] / np.linalg.norm(vectors, axis=1).prod()
    assert model.similarity("apple", "Apple") == pytest.approx(cosine)
    assert [neighbour.word for neighbour in model.similar("Apple")] == ["apple"]


def test_a_marker_does_not_make_a_vocabulary_cased(tmp_path):
    model, _ = load(tmp_path, ["<UNK>", "cat", *(f"w{n}" for n in range(200))])
    assert model.similarity("cat", "CAT") == pytest.approx(1)


def test_of_repeated_words_the_first_is_kept(tmp_path):
    with pytest.warns(GemelWarning, match=r"'fin', 'ﬁn', '\[UNK\]', ''"):
        model, vectors = load(tmp_path, ["fin", "fin", "ﬁn", "[UNK]", "", "cat"])
    assert np.array_equal(model.encoder.rows[1:], vectors[[0, 5]])
    assert list(model.words) == ["fin", "cat"]


def test_a_width_that_no_table_has_is_refused(tmp_path):
    (tmp_path / "thin.vec").write_text("1 1\ncat 0.5\n")
    with pytest.raises(GemelError, match="width 1"):
        gemel.load(tmp_path / "thin.vec")
