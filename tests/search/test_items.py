import json
from pathlib import Path
from unittest.mock import Mock

import pytest

from gemel import GemelError, GemelWarning, Index, Reading

BOOK = "\r\nThe cat sleeps. It\r\nsleeps. It\r\nsleeps.\r\n\r\n\r\n  Rain falls.\r\n"
OTHERS = ("cat", "rain", "sleeps")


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


def places(index):
    return [(item.text, item.line) for item in list_items(index)]


def add_in_turn(model, path, *versions, **options):
    index = Index(model)
    for version in versions:
        path.write_text(version)
        index.add(path, **options)
    return index


def test_adding_a_folder_again_adds_what_is_new_and_replaces_what_was_edited(model, tmp_path):
    (tmp_path / "a.txt").write_text("cat zx81")
    index = Index(model, tmp_path)
    (tmp_path / "b.txt").write_text("cat zx81")
    assert [index.add(tmp_path), index.add(tmp_path)] == [1, 0]
    assert len(index.search("zx81", by="words")) == 2
    (tmp_path / "a.txt").write_text("rain")
    index.add(tmp_path)
    assert [(Path(item.file).name, item.text) for item in list_items(index)] == [
        ("b.txt", "cat zx81"),
        ("a.txt", "rain"),
    ]
    assert [hit.position for hit in index.search("zx81", by="words")] == [0]
    assert index.search("rain")[0].text == "rain"


def test_an_edited_files_lines_are_followed_under_either_of_its_names(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("cat\nbank\nrain\n")
    Index(model, "a.txt").save("index")
    Path("a.txt").write_text("cat\nsleeps\nrain\ncat\n")
    index = Index.load("index")
    index.add(tmp_path / "a.txt")
    assert places(index) == [("cat", 1), ("rain", 3), ("sleeps", 2), ("cat", 4)]
    assert {item.file for item in list_items(index)} == {"a.txt"}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("text\ncat\nbank\nrain", "text\ncat\nsleeps\nrain", [("cat", 2), ("rain", 4), ("sleeps", 3)]),
        ("id,text\n7,cat\n8,bank\n9,w1", "id,text\n8,w2\n9,w1\n7,cat", [("cat", 4), ("w1", 3), ("w2", 2)]),
    ],
)
def test_an_edited_row_is_replaced(model, tmp_path, before, after, expected):
    assert places(add_in_turn(model, tmp_path / "a.csv", before, after)) == expected


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("batch.txt", "bank\ncat", "rain\nsleeps"),
        ("one.txt", "bank", "cat\nrain\nsleeps"),
        ("latest.txt", "bank\ncat\nrain", "cat\nrain\nsleeps"),
        ("stock.csv", "text\ncat\nbank", "text\ncat\nrain\nsleeps"),
        ("one.mbox", "From a\nSubject: bank\n", "".join(f"From a\nSubject: {each}\n" for each in OTHERS)),
        ("batch.csv", "text\nbank\ncat", "text\nrain\nsleeps"),
        ("numbered.csv", "id,text\n1,bank\n2,cat", "id,text\n1,rain\n2,sleeps"),
        ("latest.csv", "id,text\n1,bank\n2,cat", "id,text\n2,cat\n3,rain\n4,sleeps"),
        ("open.csv", "text\ncat\nbank\nrain", "text\ncat\nrain\nsleeps"),
    ],
)
def test_rows_that_may_be_of_an_earlier_batch_stay(model, tmp_path, name, before, after):
    with pytest.warns(GemelWarning, match="earlier batch.*--force") as warned:
        index = add_in_turn(model, tmp_path / name, before, after, after)
    assert len(warned) == 1
    assert sorted(dict(places(index))) == ["bank", *OTHERS]
    assert len(index) == 4 and dict(places(index))["bank"] is None


def test_another_folders_file_of_the_same_name_is_kept_apart(model, tmp_path, monkeypatch):
    for month, text in {"may": "cat", "june": "rain"}.items():
        (tmp_path / month).mkdir()
        (tmp_path / month / "a.txt").write_text(text)
    monkeypatch.chdir(tmp_path / "may")
    index = Index(model, ".")
    monkeypatch.chdir(tmp_path / "june")
    with pytest.warns(GemelWarning, match="or folder"):
        index.add(".")
    Path("a.txt").write_text("bank")
    index.add(".")
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(Path("may").rename("moved"))
    with pytest.warns(GemelWarning, match="has 1 more"):
        index.add(".")
    assert [(item.file, item.text) for item in list_items(index)] == [("a.txt", "cat"), ("a.txt", "bank")]


def test_another_column_of_a_table_replaces_nothing(model, tmp_path):
    (tmp_path / "a.csv").write_text("id,a,b\n1,cat,cat\n2,rain,bank\n")
    index = Index(model, tmp_path / "a.csv", reading=Reading(text="a"))
    with pytest.warns(GemelWarning, match="keeps"):
        index.add(tmp_path / "a.csv", reading=Reading(text="b"))
    assert places(index) == [("cat", 2), ("rain", 3), ("cat", 2), ("bank", 3)]


def test_an_addition_that_is_stopped_leaves_the_index_as_it_was(model, tmp_path, monkeypatch):
    index = add_in_turn(model, tmp_path / "a.txt", "cat\nrain")
    (tmp_path / "a.txt").write_text("bank\ncat\nrain")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(model.encoder), "encode", Mock(side_effect=KeyboardInterrupt))
        index.add(tmp_path / "a.txt")
    assert places(index) == [("cat", 1), ("rain", 2)]


def test_an_index_of_format_1_learns_its_files_and_then_follows_their_edits(tmp_path, monkeypatch):
    index = Index.load(Path(__file__).parents[1] / "fixtures" / "version-1" / "index")
    query = " ".join(json.loads(index.to_bundle().parts["items"].documents["texts"]))
    lines = [hit.text for hit in index.search(query, 99, by="words") if hit.file]
    monkeypatch.chdir(tmp_path)
    Path("play.txt").write_text("\n".join(lines))
    assert (index.add("play.txt"), len(index)) == (0, 36)
    Path("play.txt").write_text("\n".join([lines[1] + " again", *lines[1:]]))
    assert (index.add("play.txt"), len(index)) == (1, 36)
    assert lines[0] not in [hit.text for hit in index.search(lines[0], 99, by="both") if hit.file]
