import gzip

import pytest

from gemel.data.conllu import Tagged, read_conllu
from gemel.errors import GemelError

TEXT = """# text = I don't know
1\tI\tI\tPRON\t_
2-3\tdon't\t_\t_\t_
2\tdo\tdo\tAUX\t_
3\tn't\tnot\tPART\t_
3.1\treally\t_\t_\t_
4\tknow\tknow\tVERB\t_


1\t#\t#\tSYM\t_
2\tcafé\tcafé\tNOUN\t_"""
EXPECTED = [Tagged(("I", "don't", "know"), ("PRON", "AUX", "VERB")), Tagged(("#", "café"), ("SYM", "NOUN"))]


@pytest.mark.parametrize(
    "content",
    [TEXT.encode(), gzip.compress(TEXT.encode(), mtime=0), TEXT.replace("\n", "\r\n").encode("utf-16")],
    ids=["plain", "gzip", "windows"],
)
def test_words_are_read_as_they_are_written(tmp_path, content):
    (tmp_path / "a.conllu").write_bytes(content)
    assert read_conllu(tmp_path / "a.conllu") == EXPECTED


def test_a_treebanks_other_files_are_passed_over(tmp_path):
    (tmp_path / "README.md").write_text("A treebank")
    with pytest.raises(GemelError, match="no tagged sentences"):
        read_conllu(tmp_path)
    (tmp_path / "a.conllu").write_bytes(TEXT.encode())
    (tmp_path / "b.conllu.gz").write_bytes(gzip.compress(TEXT.encode()))
    assert read_conllu(tmp_path) == EXPECTED * 2


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("2 dogs dog NOUN", "line 2 is not CoNLL-U"),
        ("2\tdogs\tdog\t_", "line 2: 'dogs' has no tag"),
        ("2-3\tdog's\t_\t_", "line 3: the sentence ends before"),
    ],
)
def test_a_mistake_names_its_line(tmp_path, line, problem):
    (tmp_path / "a.conllu").write_text(f"1\tThe\tthe\tDET\n{line}\n")
    with pytest.raises(GemelError, match=rf"a\.conllu, {problem}"):
        read_conllu(tmp_path / "a.conllu")
