import numpy as np
import pytest

from gemel import GemelError
from gemel.data.conllu import Tagged
from gemel.recipes import Preparation
from gemel.text import pos_tagger
from gemel.text.corpus import prepare

# Only its neighbours tell what "run" is.
TREEBANK = [
    Tagged(("we", "run", "slowly"), ("PRON", "VERB", "ADV")),
    Tagged(("the", "run", "unheard"), ("DET", "NOUN", "ADJ")),
    Tagged(("we", "talk", "softly"), ("PRON", "VERB", "ADV")),
] * 20
TEXTS = ["the run", "we run slowly", "we talk softly", "we run boldly"]


def corpus_of(folder, sentences=False):
    return prepare(
        TEXTS, folder, Preparation(tokeniser="words", min_count=1), min_documents=1, sentences=sentences
    )


@pytest.mark.parametrize("sentences", [False, True])
def test_tags_follow_neighbours_and_endings(tmp_path, sentences):
    tags = pos_tagger.tag_corpus(corpus_of(tmp_path, sentences), TREEBANK)
    assert [tags.names[i] for i in tags.ids] == ["DET", "NOUN", *["PRON", "VERB", "ADV"] * 3]
    assert tags.ids.dtype == np.uint8
    assert tags.accuracy == 1


def test_blocks_change_nothing(tmp_path, monkeypatch):
    corpus = corpus_of(tmp_path)
    whole = pos_tagger.tag_corpus(corpus, TREEBANK).ids
    monkeypatch.setattr(pos_tagger, "BLOCK", 3)
    assert np.array_equal(pos_tagger.tag_corpus(corpus, TREEBANK).ids, whole)


def test_two_tags_are_enough(tmp_path):
    tags = pos_tagger.tag_corpus(corpus_of(tmp_path), [Tagged(("the", "run"), ("DET", "NOUN"))] * 20)
    assert [tags.names[i] for i in tags.ids[:2]] == ["DET", "NOUN"]


def test_a_treebank_of_another_language_is_refused(tmp_path):
    with pytest.raises(GemelError, match="in its language"):
        pos_tagger.tag_corpus(corpus_of(tmp_path), [Tagged(("el", "perro"), ("DET", "NOUN"))] * 20)
