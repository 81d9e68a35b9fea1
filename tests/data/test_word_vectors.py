import gzip
import pickle
import struct

import numpy as np
import pytest

from gemel.data.word_vectors import read_word_vectors
from gemel.errors import GemelError, GemelWarning

WORDS, VECTORS = ["the", "año", "1984"], [[1.0, -2.5], [0.125, 3.0], [-4.0, 0.5]]
GLOVE = "the 1 -2.5\naño 1.25e-1 3.0\n1984 -4 .5\n".encode()


def binary(after=b""):
    rows = zip(WORDS, VECTORS, strict=True)
    return b"3 2\n" + b"".join(word.encode() + b" " + struct.pack("<2f", *row) + after for word, row in rows)


def read(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    return read_word_vectors(tmp_path / "vectors")


FORMS = {
    "glove": GLOVE,
    "word2vec": b"3 2\n" + GLOVE,
    "fasttext": b"3 2\n" + GLOVE.replace(b"\n", b" \n"),
    "windows": b"\xef\xbb\xbf" + (b"3 2\n" + GLOVE + b"\n").replace(b"\n", b"\r\n"),
    "tabs": GLOVE.replace(b" ", b"\t").rstrip(),
    "binary": binary(),
    "binary-with-newlines": binary(b"\n"),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same(tmp_path, form, pack):
    found = read(tmp_path, pack(FORMS[form]))
    assert (found.words, found.vectors.tolist()) == (WORDS, VECTORS)


@pytest.mark.parametrize("is_binary", [False, True])
def test_gensims_files_are_read_across_blocks(tmp_path, is_binary):
    KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors

    theirs = KeyedVectors(100)
    theirs.add_vectors([f"词{n}" for n in range(1500)], np.random.default_rng(0).standard_normal((1500, 100)))
    theirs.save_word2vec_format(tmp_path / "vectors", binary=is_binary)
    found = read_word_vectors(tmp_path / "vectors")
    assert found.words == theirs.index_to_key
    assert np.array_equal(found.vectors, theirs.vectors)


def test_words_may_hold_spaces(tmp_path):
    found = read(tmp_path, ". . . 1 2\nat name@example.com 3 4\nroute 66 5 6\na\xa0b 7 8\n".encode())
    assert found.words == [". . .", "at name@example.com", "route 66", "a\xa0b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"4 2\n" + GLOVE, "cut short, with 3 of its 4"),
        (b"3 2\n" + GLOVE[:-4], "line 4: expected a word and 2 numbers"),
        (b"3 5\n" + GLOVE, "line 2: expected a word and 5 numbers"),
        (GLOVE + b"cat 0.1 0.2 0.3\n", "line 4"),
        (GLOVE + b"cat 0,1 0,2\n", "line 4"),
        (GLOVE + b"cat nan 1\n", "vector 4, of 'cat', is not finite"),
        (binary()[:-3], "cut short inside vector 3"),
        (gzip.compress(GLOVE)[:-12], "check that it is complete"),
        (struct.pack("<2i", 793712314, 12), r"fastText's own format; give the \.vec"),
        (pickle.dumps({}), "save_word2vec_format"),
        (b"PK\x03\x04", "unpack it first"),
        (b"text,label\nhello,a\n", "holds no word vectors"),
        (b"0 300\n", "holds no word vectors"),
        (b"", "holds no word vectors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(tmp_path, content, message):
    with pytest.raises(GemelError, match=f"vectors.*{message}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"3 2\n" + GLOVE + b"cat 1 1\n", "holds 4"), (GLOVE + b"caf\xc3 1 1\n", "UTF-8")],
)
def test_oddities_are_read_and_reported(tmp_path, content, message):
    with pytest.warns(GemelWarning, match=message):
        assert len(read(tmp_path, content).words) == 4


@pytest.mark.parametrize("header", [b"", b"3 2\r"])
def test_lines_ended_by_cr_are_not_taken_for_one_word(tmp_path, header):
    with pytest.raises(GemelError, match="CR alone"):
        read(tmp_path, header + GLOVE.replace(b"\n", b"\r"))
