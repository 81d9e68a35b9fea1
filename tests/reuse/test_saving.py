import csv
import json

import pytest

import gemel
from gemel.reuse import Link, Match, Passage, Reuse
from gemel.reuse.matches import INSERTION, REORDERING

SOURCE = Passage("a.txt", 3, 4, 10, 21, "A, Act 1", '=to "be"\r\né', "before ", " after", "A")
TARGET = Passage("b.txt", 7, 7, 50, 55, "B, Chapter 2", "be to", work="B")
MATCHES = (
    Match(2.5, SOURCE, TARGET, (INSERTION, REORDERING), (Link(1, 3, 3, 5),), "Job 3:1"),
    Match(-1.0, TARGET, SOURCE),
)


def test_a_result_comes_back_as_it_was(tmp_path, pile_model):
    Reuse(MATCHES, {"source words": 9}, pile_model).save(tmp_path)
    loaded = gemel.load(tmp_path)
    assert (loaded.matches, loaded.counts) == (MATCHES, {"source words": 9})
    assert (loaded.model.encode("any words") == pile_model.encode("any words")).all()


def test_the_csv_is_safe_in_a_spreadsheet_and_the_json_lines_exact(tmp_path):
    Reuse(MATCHES).save(tmp_path)
    with (tmp_path / "matches.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    names = ("file", "line", "end_line", "start", "end", "reference", "text")
    assert [rows[0][f"target_{name}"] for name in names] == [
        "b.txt",
        "7",
        "7",
        "50",
        "55",
        "B, Chapter 2",
        "be to",
    ]
    assert [row["score"] for row in rows] == ["2.5", "-1.0"]
    assert (rows[0]["source_text"], rows[0]["changes"]) == (
        "'" + SOURCE.text,
        "insertion; changed word order",
    )
    line = json.loads((tmp_path / "matches.jsonl").read_bytes().splitlines()[0])
    assert (line["source_text"], line["links"]) == (SOURCE.text, [[1, 3, 3, 5, "same"]])


def test_another_kind_of_folder_is_refused(tmp_path, pile_model):
    pile_model.save(tmp_path)
    with pytest.raises(gemel.GemelError, match="a folder that gemel reuse wrote"):
        Reuse.load(tmp_path)
