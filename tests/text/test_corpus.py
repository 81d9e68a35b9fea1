from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from gemel.recipes import Preparation
from gemel.text import shards
from gemel.text.corpus import prepare
from gemel.text.tokeniser import UNKNOWN_ID, batches, blank_tokeniser, tokenise

AWKWARD = [
    *" \n\t\r\x0b\x1c\x85\xa0\u2003\u2028\u3000\u180e\u200b\u200d\xad\u0301'’.!?。¨ﬁİΣ",
    *[
        "e\u0301",
        "é",
        "don't",
        "雨が降る",
        "กิน",
        "👍🏽",
        "👩\u200d🔬",
        "[UNK]",
        "x" * 70,
        "The ",
        "cat",
        ". ",
    ],
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.characters(exclude_categories=["Cs", "Cn"]), max_size=25).map(
    "".join
)


def spans(corpus, offsets):
    return [corpus.ids[start:stop].tolist() for start, stop in pairwise(offsets)]


@settings(max_examples=30, deadline=None, database=None, derandomize=True)
@given(st.lists(TEXTS, max_size=6), st.booleans(), st.booleans(), st.booleans(), st.sampled_from([1, 2, 100]))
@example(["\u200b", "", "cafe\u0301\xa0café"], True, True, False, 1)
def test_the_corpus_has_the_tokenisers_own_ids(
    tmp_path_factory, texts, subwords, lowercase, punctuation, documents_a_shard
):
    texts = [
        *(f"{text}{end}" for text in texts for end in ("", " cat", " cat cat")),
        "cat",
        "cat cat",
        "cat cat cat",
    ]
    tokeniser = "subwords" if subwords else "words"
    settings = Preparation(tokeniser=tokeniser, min_count=2, lowercase=lowercase, punctuation=punctuation)
    with patch.object(shards, "SHARD_DOCUMENTS", documents_a_shard):
        corpus = prepare(texts, tmp_path_factory.mktemp("corpus"), settings)
    expected = [[i for i in corpus.tokeniser.encode(text).ids if i != UNKNOWN_ID] for text in texts]
    assert spans(corpus, corpus.documents) == expected
    assert np.array_equal(corpus.counts, np.bincount(corpus.ids, minlength=len(corpus.counts)))


@settings(max_examples=100, deadline=None, database=None, derandomize=True)
@given(TEXTS)
def test_splitting_sentences_loses_nothing(text):
    assume(text.strip())
    assert "".join("".join(shards.split_sentences(text)).split()) == "".join(text.split())


@pytest.mark.parametrize("documents_a_shard", [1, 100])
def test_sentences_and_counts(tmp_path, monkeypatch, documents_a_shard):
    monkeypatch.setattr(shards, "SHARD_DOCUMENTS", documents_a_shard)
    texts = ["Dr. Cat sat. The cat left!", "雨。雪。", "cat"]
    corpus = prepare(
        texts,
        tmp_path,
        Preparation(tokeniser="words", min_count=1, punctuation=False),
        min_documents=1,
        sentences=True,
    )
    found = [" ".join(map(corpus.tokeniser.id_to_token, ids)) for ids in spans(corpus, corpus.sentences)]
    assert found == ["dr cat sat", "the cat left", "雨", "雪", "cat"]
    assert corpus.documents.tolist() == [0, 6, 8, 9]
    assert next(iter(corpus.words.items())) == ("cat", 3)


def test_marks_stay_with_their_letters_and_emoji_whole():
    blank = blank_tokeniser(lowercase=True, punctuation=True)
    text = blank.normalizer.normalize_str("An\u0303o\xa0กิน don’t co\xadop 👍🏽👩\u200d🔬")
    words = [word for word, _ in blank.pre_tokenizer.pre_tokenize_str(text)]
    assert words == ["año", "กิน", "don't", "coop", "👍🏽", "👩\u200d🔬"]


def test_a_long_text_is_tokenised_as_if_whole(pile, pile_model):
    tokeniser, texts = pile_model.encoder.tokeniser, ["", " ".join(pile.texts), "cat"]
    tokens = tokenise(tokeniser, texts)
    assert spans(tokens, tokens.offsets) == [tokeniser.encode(text).ids for text in texts]


def test_batches_end_at_either_limit():
    assert list(batches(["aaaa", "b", "c", "d", "e"], 4, 3)) == [["aaaa"], ["b", "c", "d"], ["e"]]
