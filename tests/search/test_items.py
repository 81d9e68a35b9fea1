from pathlib import Path

import pytest

from gemel import GemelError, GemelWarning, Index, Reading

BOOK = "\r\nThe cat sleeps. It\r\nsleeps. It\r\nsleeps.\r\n\r\n\r\n  Rain falls.\r\n"


def list_items(index):
    """Every item, in order. The model knows a word of each."""
    return sorted(index.search("cat", k=len(index)), key=lambda hit: hit.position)


@pytest.mark.parametrize(
    ("document", "sentences", "expected"),
    [
        ("line", False, [(2, "The cat sleeps. It"), (3, "sleeps. It"), (4, "sleeps."), (7, "Rain falls.")]),
        ("paragraph", False, [(2, "The cat sleeps. It\nsleeps. It\nsleeps."), (7, "Rain falls.")]),
        ("file", False, [(2, BOOK.replace("\r", "").strip())]),
        ("file", True, [(2, "The cat sleeps."), (2, "It\nsleeps."), (3, "It\nsleeps."), (7, "Rain falls.")]),
    ],
)
def test_each_item_has_its_true_line(model, tmp_path, document, sentences, expected):
    (tmp_path / "book.txt").write_bytes(BOOK.encode())
    items = list_items(Index(model, str(tmp_path), reading=Reading(document=document), sentences=sentences))
    assert [(item.line, item.text) for item in items] == expected
    assert {item.file for item in items} == {str(tmp_path / "book.txt")}


def test_a_tables_sentences_have_their_rows_line(model, tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text('{"text": "A cat.\\n\\nA bank."}\n{"text": "Rain."}\n')
    items = list_items(Index(model, [path, "One cat. Two cat."], sentences=True))
    assert [item.text for item in items] == ["A cat.", "A bank.", "Rain.", "One cat.", "Two cat."]
    assert [item.line for item in items] == [1, 1, 2, None, None]


def test_mistakes_with_paths_are_pointed_out(model, tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path in paths:
        path.write_text("cat")
    with pytest.raises(GemelError, match=r"pathlib\.Path"):
        Index(model, [str(path) for path in paths])
    with pytest.raises(GemelError, match="no file or folder"):
        Index(model, "a cat")


def test_adding_a_folder_again_adds_only_what_is_new(model, tmp_path):
    (tmp_path / "a.txt").write_text("cat")
    index = Index(model, tmp_path)
    (tmp_path / "b.txt").write_text("cat")
    index.add(tmp_path)
    index.add(tmp_path)
    assert [Path(item.file).name for item in list_items(index)] == ["a.txt", "b.txt"]
    (tmp_path / "b.txt").write_text("rain")
    with pytest.warns(GemelWarning, match=r"b\.txt' already"):
        index.add(tmp_path)
    assert len(index) == 3


def test_a_text_that_has_moved_in_its_file_is_found_once_at_its_new_line(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("cat\nrain\n")
    Index(model, "a.txt").save("index")
    Path("a.txt").write_text("sleeps\ncat\nrain\ncat\n")
    index = Index.load("index")
    with pytest.warns(GemelWarning, match="already"):
        index.add("a.txt")
    index.add(tmp_path / "a.txt")
    found = [(item.text, item.line) for item in list_items(index)]
    assert found == [("cat", 2), ("rain", 3), ("sleeps", 1), ("cat", 4)]
