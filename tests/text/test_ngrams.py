import pickle
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import regex
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer

from gemel.text import ngrams
from gemel.text.ngrams import Ngrams

TEXTS = [
    "The cat sat; the CAT didn’t.",
    "",
    "the cat\r\ndidn't\tsit at all, at all",
    "   ",
    "a",
    "今日は雨が降る",
    "明日は雨 iPhone手机",
    "แมวกินปลา",
    "हिन्दी में एक वाक्य",
    "مرحبا بالعالم",
    "고양이가 앉았다",
    "Ｔｈｅ ﬁn, an\u0303o año 42",
    "ᚠᚢᚦ 👍👍 ok👍 \x00",
    "la " * 300,
]
LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Thai}\p{Hiragana}\p{Katakana}\p{Han}]]"

kinds = pytest.mark.parametrize("kind", ["words", "characters"])


def slow_counts(kind, text):
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    if kind == "words":
        words = regex.findall(rf"(?V1){LETTER}+|\S", text)
        return Counter([*words, *pairwise(words)])
    padded = [f" {word} " for word in text.split() or [""]]
    return Counter(word[i : i + n] for word in padded for n in range(2, 6) for i in range(len(word) - n + 1))


@kinds
@pytest.mark.parametrize("min_texts", [1, 2])
def test_it_matches_a_slow_reference(kind, min_texts):
    named = [{repr(ngram): n for ngram, n in slow_counts(kind, text).items()} for text in TEXTS]
    counts = DictVectorizer(sparse=False).fit_transform(named)
    counts = counts[:, (counts > 0).sum(axis=0) >= min_texts]
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    rows = Ngrams.fit_transform(kind, TEXTS, min_texts)[1].toarray()
    assert rows.dtype == np.float32
    assert np.sort(rows) == pytest.approx(np.sort(expected), abs=1e-6)
    assert rows @ rows.T == pytest.approx(expected @ expected.T, abs=1e-5)


@kinds
def test_a_row_does_not_depend_on_its_batch(kind, monkeypatch):
    learned, rows = Ngrams.fit_transform(kind, TEXTS, 1)
    assert np.array_equal(np.vstack([learned.transform([text]).toarray() for text in TEXTS]), rows.toarray())
    monkeypatch.setattr(ngrams, "BATCH_TEXTS", 3)
    assert np.array_equal(learned.transform(TEXTS[::-1]).toarray(), rows.toarray()[::-1])


@kinds
def test_nothing_known_gives_a_zero_row(kind):
    learned, _ = Ngrams.fit_transform(kind, ["red fox"], 1)
    rows = learned.transform(["", "ᚠᚢᚦ", "red ᚠᚢᚦ", "\u200b", " "]).toarray()
    assert np.linalg.norm(rows, axis=1) == pytest.approx([0, 0, 1, 0, 0])
    assert learned.transform([]).shape == (0, len(learned.buckets))


@kinds
@pytest.mark.parametrize("texts", [[], [""], ["red", "fox"]])
def test_there_may_be_nothing_to_keep(kind, texts):
    learned, rows = Ngrams.fit_transform(kind, texts, 2)
    assert rows.shape == (len(texts), 0)
    assert learned.transform(["red"]).shape == (1, 0)


@pytest.mark.parametrize(
    ("kind", "text", "buckets"),
    [
        ("words", "Red fox", [796561, 1906352, 2858274]),
        ("words", "雨👍", [1137112, 1154592, 1629758]),
        (
            "characters",
            "fox",
            [183044, 487294, 516783, 891018, 1474726, 1646342, 2253272, 3589102, 3856281, 3955118],
        ),
        ("characters", "雨", [260138, 2795714, 3276821]),
    ],
)
def test_the_buckets_that_saved_classifiers_depend_on(kind, text, buckets):
    assert Ngrams.fit_transform(kind, [text], 1)[0].buckets.tolist() == buckets


def test_a_pickle_is_small():
    learned, rows = Ngrams.fit_transform("words", TEXTS, 1)
    pickled = pickle.dumps(learned)
    assert len(pickled) < 10_000
    assert np.array_equal(pickle.loads(pickled).transform(TEXTS).toarray(), rows.toarray())
