import gzip

import pytest

from gemel import GemelError, GemelWarning
from gemel.evaluation import read_word_pairs

LAYOUTS = {
    "plain.tsv": "word_a\tword_b\tscore\ntiger\tcat\t7.5\nnull\tnan\t1\n",
    "combined.csv": "\ufeffWord 1,Word 2,Human (mean)\r\ntiger,cat,7.5\r\n\r\nnull,nan,1\r\n",
    "set1.tab": "Word 1\tWord 2\tHuman (mean)\t1\t2\ntiger\tcat\t7.5\t9\t6\nnull\tnan\t1\t0\t2\n",
    "comments.txt": "# The set, as published\n# Word 1\tWord 2\tHuman\ntiger\tcat\t7.5\nnull\tnan\t1\n",
    "spaces.txt": "tiger cat  7.500000\nnull nan 1.000000\n",
    "semicolons.csv": "tiger;cat;7,5\nnull;nan;1,0\n",
    "frame.csv": ',similarity,word1,word2\n0,7.5,"tiger",cat\n1,1,null,nan\n',
    "own.csv": "first,second,rating\ntiger,cat,7.5\nnull,nan,1\n",
    "own.jsonl": '{"x": "tiger", "y": "cat", "score": 7.5}\n{"x": "null", "y": "nan", "score": 1}\n',
}


def read(tmp_path, content, name="pairs.txt"):
    (tmp_path / name).write_bytes(content.encode())
    (words,) = read_word_pairs(tmp_path / name)
    return words.pairs


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts_give_the_same_pairs(tmp_path, name):
    pairs = read(tmp_path, LAYOUTS[name], name)
    assert [(p.a, p.b, p.score) for p in pairs] == [("tiger", "cat", 7.5), ("null", "nan", 1)]


@pytest.mark.parametrize(
    "content",
    [
        "sun-n bright-j 40.0\nrun-v walk-v 30.0\n",
        "word_a\tword_b\tscore\tpos_a\tpos_b\nsun\tbright\t40\tn\tj\nrun\twalk\t30\tv\tv\n",
    ],
)
def test_parts_of_speech_of_men(tmp_path, content):
    found = [(p.a, p.b, p.parts_of_speech) for p in read(tmp_path, content)]
    assert found == [("sun", "bright", {"nouns", "adjectives"}), ("run", "walk", {"verbs"})]


def test_simlex_as_published(tmp_path):
    (pair,) = read(tmp_path, "word1\tword2\tPOS\tSimLex999\tconc(w1)\nold\tnew\tA\t1.58\t2.72\n")
    assert (pair.score, pair.parts_of_speech) == (1.58, {"adjectives"})


def test_hashtags_phrases_and_hyphens_are_words(tmp_path):
    pairs = read(tmp_path, "#win\tice cream\t3\ntype-n\tmp-3\t1\n")
    assert [(p.a, p.b) for p in pairs] == [("#win", "ice cream"), ("type-n", "mp-3")]


@pytest.mark.parametrize("line", ["c\td", "c\td\thigh", "c\td\tnan", "\td\t1"])
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(GemelError, match=r"pairs\.txt, line 3"):
        read(tmp_path, f"a\tb\t1\ne\tf\t2\n{line}\n")


@pytest.mark.parametrize("content", ["", "word_a,word_b,score\n", "id,text,label\nx,good,1\ny,bad,0\n"])
def test_other_files_are_refused(tmp_path, content):
    with pytest.raises(GemelError, match="no word pairs"):
        read(tmp_path, content)


def test_a_folder_names_its_lists_and_what_it_skipped(tmp_path):
    (tmp_path / "b.tsv.gz").write_bytes(gzip.compress(b"a\tb\t1\n"))
    (tmp_path / "a.txt").write_text("a b 1\n")
    (tmp_path / "README").write_text("This is version 2.\nPlease cite us.\n")
    with pytest.warns(GemelWarning, match="README"):
        assert [words.name for words in read_word_pairs(tmp_path)] == ["a", "b"]


def test_the_score_does_not_stand_in_for_a_missing_word(tmp_path):
    with pytest.raises(GemelError, match="no word pairs"):
        read(tmp_path, "word_a,score,pos\nsun,50,n\ncat,49,n\n")
