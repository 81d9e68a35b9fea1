import pytest

from gemel import GemelError, GemelWarning, Index, Reading
from gemel.search.items import read_items

BOOK = "\r\nThe cat sleeps. It\r\ndreams. It\r\ndreams.\r\n\r\n\r\n  Rain falls.\r\n"


@pytest.mark.parametrize(
    ("document", "sentences", "expected"),
    [
        ("line", False, [(2, "The cat sleeps. It"), (3, "dreams. It"), (4, "dreams."), (7, "Rain falls.")]),
        ("paragraph", False, [(2, "The cat sleeps. It\ndreams. It\ndreams."), (7, "Rain falls.")]),
        ("file", False, [(2, BOOK.replace("\r", "").strip())]),
        ("file", True, [(2, "The cat sleeps."), (2, "It\ndreams."), (3, "It\ndreams."), (7, "Rain falls.")]),
    ],
)
def test_each_item_has_its_true_line(tmp_path, document, sentences, expected):
    (tmp_path / "book.txt").write_bytes(BOOK.encode())
    items = read_items(str(tmp_path), Reading(document=document), sentences=sentences)
    assert list(zip(items.lines, items.texts, strict=True)) == expected
    assert set(items.files) == {str(tmp_path / "book.txt")}


def test_a_tables_sentences_have_their_rows_line(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text('{"text": "A cat.\\n\\nA bank."}\n{"text": "Rain."}\n')
    items = read_items([path, "One. Two."], Reading(), sentences=True)
    assert items.texts == ["A cat.", "A bank.", "Rain.", "One.", "Two."]
    assert items.lines == [1, 1, 2, None, None]


def test_mistakes_with_paths_are_pointed_out(model, tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path in paths:
        path.write_text("cat")
    with pytest.raises(GemelError, match=r"pathlib\.Path"):
        Index(model, [str(path) for path in paths])
    with pytest.raises(GemelError, match="no file or folder"):
        Index(model, "a cat")
    with pytest.warns(GemelWarning, match=r"b\.txt' already"):
        Index(model, paths).add(paths[1])
