import io

import pytest

from gemel.data import Dataset, Schema, read_batches
from gemel.errors import GemelError


def read(*arguments):
    return Dataset.concat(list(read_batches(*arguments)))


def cells(rows):
    return [dict(zip(rows.columns, rows.row_cells(row), strict=True)) for row in range(len(rows))]


def test_every_row_comes_with_its_line(write):
    path = write("a.csv", 'id,text\n007,"two\nlines"\n\n024e7871,\n3,null\n')
    rows = read(path)
    assert (rows.columns, rows.items) == (("id", "text"), ["two\nlines", "", "null"])
    assert [each["id"] for each in cells(rows)] == ["007", "024e7871", "3"]
    assert rows.locations == [f"{path}:{line}" for line in (2, 5, 6)]


def test_plain_text_lines_up_with_the_file(write):
    path = write("a.txt", "one\n\nthree\n\n")
    assert cells(read(path)) == [
        {"file": str(path), "line": line, "text": text} for line, text in enumerate(["one", "", "three"], 1)
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv", "a.json", "a.jsonl"])
@pytest.mark.parametrize("content", ["", "\ufeff", "\r\n\r\n"])
def test_an_empty_file_has_no_rows(write, name, content):
    assert len(read(write(name, content))) == 0


def test_a_long_file_comes_in_batches(write):
    batches = list(read_batches(write("a.txt", "\n".join(map(str, range(5000))))))
    assert len(batches) > 1
    assert [text for batch in batches for text in batch.items] == list(map(str, range(5000)))


def test_json_values_stay_exact_and_files_share_their_columns(write):
    first = write("a.jsonl", '{"id": 12345678901234567890, "text": "cut \\ud83d", "tags": [1, null]}\n')
    rows = read([first, write("b.csv", "body,id\nb,007\n")])
    assert cells(rows) == [
        {"id": 12345678901234567890, "text": "cut \ud83d", "tags": [1, None], "body": None},
        {"id": "007", "text": None, "tags": None, "body": "b"},
    ]
    assert rows.items == ["cut \ufffd", "b"]


def test_remembered_columns_are_preferred_and_named_ones_required(write, reading):
    path = write("a.csv", "Subject,text,details\ns,t,d\n")
    assert read(path, reading(remembered=Schema(("subject", "details")))).items == ["s\n\nd"]
    assert read(path, reading(remembered=Schema(("subject", "gone")))).items == ["t"]
    with pytest.raises(GemelError, match=r"no column 'gone'.*--text.*'Subject'"):
        read_batches(path, reading(text=("gone",)))


def test_a_set_keeps_the_columns_on_which_its_rows_agree(write, reading):
    path = write("a.csv", "user,text,town,day\nann,a b,,1\nbo,c d,Ulm,2\nann,e f,Rom,3\n")
    assert cells(read(path, reading(set="user"))) == [
        {"user": "ann", "town": "Rom"},
        {"user": "bo", "town": "Ulm"},
    ]


def test_standard_input_is_read_once(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"id,text\n1,one\n")))
    rows = read("-")
    assert (rows.locations, rows.items) == (["standard input:2"], ["one"])


def test_a_notice_is_given_once(write, reading, notices):
    read(write("a.csv", "text\ncafé\n", "cp1252"), reading())
    assert len(notices) == 1
