"""`gemel index`, `gemel search` and `gemel export`, on a file of word vectors."""

import json
from pathlib import Path

import pytest


@pytest.fixture
def run(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("glove.txt").write_text("cat 1 0 0\nkitten 4 3 0\nbank 0 0 1\nloan 0 3 4\n")
    Path("a.txt").write_text("A bank.\n\nThe loan. My \x1b[2J kitten.\n")
    Path("b.csv").write_text("id,text\n1,bank\n2,cat zx81\n")

    def run(line, status=0):
        result = command(*line.split())
        assert result.status == status, result.err
        return result.err if status else result.out

    return run


def test_index_add_and_search(run):
    assert run("index glove.txt a.txt -o index --sentences") == "Indexed 3 texts in index.\n"
    assert run("search index cat -k 1").splitlines()[1] == "0.800  a.txt:3  My \\u001b[2J kitten."
    assert "--force" in run("index glove.txt b.csv -o index", 2)
    assert json.loads(run("index glove.txt b.csv -o index --add --approximate --json"))["items"] == 5
    [hit] = json.loads(run("search index ZX81 --by words --json"))
    assert (hit["file"], hit["line"], hit["text"]) == ("b.csv", 3, "cat zx81")
    assert run("search index dog --json") == "[]\n"


def test_mistakes_get_a_remedy(run):
    Path("empty.txt").touch()
    Path("other.txt").write_text("cat 0 1 0\n")
    assert "leave out --add" in run("index glove.txt a.txt -o index --add", 2)
    assert "no text to index" in run("index glove.txt empty.txt -o index", 2)
    assert not Path("index").exists()
    run("index glove.txt a.txt -o index")
    assert "another model" in run("index other.txt b.csv -o index --add", 2)
    assert "now holds 4" in run("index index b.csv -o index --add")


def test_export(run):
    run("export glove.txt --format word2vec -o out.txt")
    assert Path("out.txt").read_text().startswith("4 3\ncat 1 0 0\n")
    assert "did not write" in run("export out.txt --format word2vec -o glove.txt --force", 2)
    assert "sentence-transformers" in run("export glove.txt --format pickle -o out", 2)
