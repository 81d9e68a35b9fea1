import io
from pathlib import Path

import pytest

from gemel.data import read_rows
from gemel.errors import GemelError


def test_every_row_comes_with_its_line(write):
    rows = read_rows([write("a.csv", 'id,text\n007,"two\nlines"\n\n024e7871,\n3,null\n')])
    assert (rows.columns, rows.text_columns) == (("id", "text"), ("text",))
    assert [(row.cells["id"], row.text, row.line) for row in rows] == [
        ("007", "two\nlines", 2),
        ("024e7871", "", 5),
        ("3", "null", 6),
    ]


def test_plain_text_lines_up_with_the_file(write):
    path = write("a.txt", "one\n\nthree\n\n")
    assert [row.cells for row in read_rows([path])] == [
        {"file": str(path), "line": line, "text": text} for line, text in enumerate(["one", "", "three"], 1)
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv", "a.json", "a.jsonl"])
@pytest.mark.parametrize("content", ["", "\ufeff", "\r\n\r\n"])
def test_an_empty_file_has_no_rows(write, name, content):
    assert list(read_rows([write(name, content)])) == []


def test_json_values_stay_exact_and_files_share_their_columns(write):
    first = write("a.jsonl", '{"id": 12345678901234567890, "text": "cut \\ud83d", "tags": [1, null]}\n')
    rows = read_rows([first, write("b.csv", "body,id\nb,007\n")])
    assert [row.cells for row in rows] == [
        {"id": 12345678901234567890, "text": "cut \ud83d", "tags": [1, None], "body": None},
        {"id": "007", "text": None, "tags": None, "body": "b"},
    ]
    assert [row.text for row in rows] == ["cut \ufffd", "b"]


def test_remembered_columns_are_preferred_and_named_ones_required(write, reading):
    path = write("a.csv", "Subject,text,details\ns,t,d\n")
    assert [row.text for row in read_rows([path], reading(usual_text=("subject", "details")))] == ["s\n\nd"]
    assert [row.text for row in read_rows([path], reading(usual_text=("subject", "gone")))] == ["t"]
    with pytest.raises(GemelError, match=r"no column 'gone'.*--text.*'Subject'"):
        read_rows([path], reading(text=("gone",)))


def test_standard_input_is_read_once(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"id,text\n1,one\n")))
    assert [(row.file, row.text) for row in read_rows([Path("-")])] == [("standard input", "one")]


def test_a_notice_is_given_once(write, reading, notices):
    list(read_rows([write("a.csv", "text\ncafé\n", "cp1252")], reading()))
    assert len(notices) == 1
