import io
import json
from datetime import date

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gemel.data import read_table
from gemel.errors import GemelError
from gemel.storage.tables import write_table


def test_csv_has_a_mark_and_no_formulas(tmp_path):
    rows = [("=1+1", -1), ("@é", np.float64(0.5)), ("'=x", None), ("it's", ["a"])]
    assert write_table(tmp_path / "a.csv", ["text", "+n"], iter(rows)) == 4
    expected = "\ufefftext,'+n\r\n'=1+1,-1\r\n'@é,0.5\r\n''=x,\r\nit's,\"[\"\"a\"\"]\"\r\n"
    assert (tmp_path / "a.csv").read_bytes() == expected.encode()


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl"])
@pytest.mark.parametrize("columns", [["id", "text"], ["text", "id"]])
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(texts=st.lists(st.text("=+-@'\",;|\t\n aé", max_size=6), min_size=1, max_size=5))
def test_reading_gives_back_what_was_written(tmp_path_factory, name, columns, texts):
    # A cell with both can make a quoted TSV file look exactly like one without quoting.
    assume(name != "a.tsv" or not any("\t" in text and "\n" in text for text in texts))
    path = tmp_path_factory.getbasetemp() / name
    rows = [{"id": "007", "text": text} for text in texts]
    write_table(path, columns, ([row[column] for column in columns] for row in rows))
    assert [record.cells for record in read_table(path)] == rows


def test_json_lines_are_exact(tmp_path):
    row = ["=1\r\n\ud83d", 2**70, np.int64(3), float("nan"), date(2024, 2, 1)]
    write_table(tmp_path / "a.jsonl", list("abcde"), [row])
    written = json.loads((tmp_path / "a.jsonl").read_bytes())
    assert list(written.values()) == ["=1\r\n\ud83d", 2**70, 3, None, "2024-02-01"]


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    def rows():
        yield ["new"]
        raise KeyboardInterrupt

    (path := tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["text"], rows())
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.csv", "old")]


@pytest.mark.parametrize("name", ["a.xlsx", "file/a.csv"])
def test_a_bad_path_is_refused_before_any_row_is_drawn(tmp_path, name):
    (tmp_path / "file").touch()
    rows = iter([["a"]])
    with pytest.raises(GemelError, match=r"a\.(xlsx|csv)"):
        write_table(tmp_path / name, ["text"], rows)
    assert list(rows) == [["a"]]


@pytest.mark.parametrize(
    ("terminal", "expected"), [(False, "text\n'=雨\x1b[2J\n"), (True, "text\n'=\\u96e8\\x1b[2J\n")]
)
def test_standard_output_in_a_pipe_and_on_an_old_console(monkeypatch, terminal, expected):
    class Output(io.TextIOWrapper):
        def isatty(self):
            return terminal

    output = Output(io.BytesIO(), encoding="ascii", newline="")
    monkeypatch.setattr("sys.stdout", output)
    write_table(None, ["text"], [["=雨\x1b[2J"]])
    assert output.buffer.getvalue().decode() == expected


def test_a_negative_number_is_no_formula(tmp_path):
    cells = ["-1", "-0,5", "-2e-3", "-2+3", "-1\n", "'-1"]
    write_table(path := tmp_path / "a.tsv", list("abcdef"), [cells])
    assert path.read_bytes().endswith(b"-1\t-0,5\t-2e-3\t'-2+3\t\"'-1\n\"\t''-1\r\n")
    assert [list(record.cells.values()) for record in read_table(path)] == [cells]
