import csv
import json
import runpy
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import gemel
from gemel.cli import main
from gemel.report.reuse import find_and_save
from gemel.reuse import Reuse
from gemel.review import Review

SOURCE = "and so at last we say «the rest is silence» and go to our beds"
TARGET = "then she told him that «the rest is silence» as the poet has it"


def verdicts(folder):
    review = Review(folder)
    return [review.decision(match).verdict for match in review.reuse.matches]


def after_a_new_search(folder, decided, *now):
    Reuse((decided,)).save(folder)
    Review(folder).decide(decided, "accepted", "mine")
    Reuse(now).save(folder)
    return verdicts(folder)


def test_each_use_of_a_phrase_is_decided_for_itself(found, matches):
    Review(found).decide(matches[1], "accepted")
    assert verdicts(found) == [None, "accepted", None, None]


def test_undo_goes_back_through_earlier_sittings(found, matches):
    assert Review(found).undo() is None
    Review(found).decide(matches[0], "accepted", "a pun")
    Review(found).decide(matches[0], "rejected")
    assert Review(found).decision(matches[0]).note == "a pun"
    assert Review(found).undo().verdict == "accepted"
    assert Review(found).undo().verdict is None
    assert Review(found).decisions() == {}


def test_a_decision_follows_its_text_to_other_files_and_lines(tmp_path, match, matches):
    moved = match(SOURCE, TARGET.replace(" is ", "\r\nis "), 3, ("x.txt", "y.txt"), padding="New.\n\n")
    assert after_a_new_search(tmp_path / "a", match(SOURCE, TARGET), matches[0], moved) == [None, "accepted"]
    assert verdicts((tmp_path / "a").rename(tmp_path / "b")) == [None, "accepted"]


def test_a_decision_passes_to_a_match_that_is_cut_differently(tmp_path, match):
    longer = match(
        *(text.replace("«the rest", "the «rest").replace("» and", " and»") for text in (SOURCE, TARGET))
    )
    other_source = match("whereas for him «the rest is silence» for ever more", TARGET)
    assert after_a_new_search(tmp_path, match(SOURCE, TARGET), other_source, longer) == [None, "accepted"]
    assert Review(tmp_path).decide(longer, "rejected").note == "mine"
    assert [each.verdict for each in Review(tmp_path).decisions().values()] == ["rejected"]
    assert Review(tmp_path).undo().verdict == "accepted"


def test_a_decision_outlives_an_edit_nearby_but_stays_in_its_book(tmp_path, match):
    edited = TARGET.replace("that", "how").replace("as the", "like our")
    elsewhere = match(SOURCE, "Ah, «the rest is silence»!", files=("play.txt", "other.txt"))
    now = elsewhere, match(SOURCE, edited)
    assert after_a_new_search(tmp_path, match(SOURCE, TARGET), *now) == [None, "accepted"]


@pytest.mark.parametrize("phrase", ["the rest is silence", " ".join("abcdefghijklmnopqrstuvwxyz")])
def test_a_decision_does_not_move_to_another_use_of_the_phrase(tmp_path, match, phrase):
    uses = (
        f"He had borne the «{phrase}» all the week.",
        f"In Paris they spoke of the «{phrase}» over the wine.",
    )
    first, second = (match(f"We say «{phrase}» and go.", use) for use in uses)
    assert after_a_new_search(tmp_path, second, first) == [None]


def test_identical_rows_are_decided_apart(tmp_path, match):
    same, folder = match("«There is no God»", "«There is no God»"), tmp_path / "found"
    first, second = (
        replace(same, source=replace(same.source, reference=f"Ps {line}:1", line=line, end_line=line))
        for line in (14, 53)
    )
    assert after_a_new_search(folder, first, second) == [None]
    Reuse((first, second)).save(folder)
    assert verdicts(folder) == ["accepted", None]
    Review(folder).decide(second, "rejected")
    assert verdicts(folder) == ["accepted", "rejected"]
    assert Review(folder).export(tmp_path / "out.csv") == 2


def test_of_two_matches_that_became_one_both_decisions_are_exported(tmp_path, match):
    cuts = "«the rest» is silence", "the rest «is silence»", "«the rest is silence»"
    first, second, whole = (match(f"we say {cut} and go", f"she said {cut} to him") for cut in cuts)
    Reuse((first, second)).save(folder := tmp_path / "found")
    for half, verdict, note in (
        (second, "accepted", ""),
        (first, "accepted", "mine"),
        (second, "rejected", ""),
    ):
        Review(folder).decide(half, verdict, note)
    Reuse((whole,)).save(folder)

    def exported():
        Review(folder).export(file := tmp_path / "out.jsonl", force=True)
        rows = map(json.loads, file.read_bytes().splitlines())
        return sorted((row["in_result"], row["decision"], row["note"]) for row in rows)

    assert exported() == [(0, "accepted", "mine"), (1, "rejected", "")]
    Review(folder).decide(whole, "accepted")
    assert exported() == [(0, "accepted", "mine"), (1, "accepted", "")]


def test_a_decision_on_a_match_that_is_gone_is_exported_and_comes_back(tmp_path, match, matches):
    folder, gone = tmp_path / "found", match(SOURCE, TARGET)
    assert after_a_new_search(folder, gone, matches[0]) == [None]
    assert Review(folder).export(tmp_path / "out.jsonl") == 1
    row = json.loads((tmp_path / "out.jsonl").read_bytes())
    assert (row["target_text"], row["note"], row["in_result"]) == ("the rest is silence", "mine", 0)
    Reuse((gone,)).save(folder)
    assert verdicts(folder) == ["accepted"]


def test_the_command_exports_a_table_that_evaluate_reads(found, matches, tmp_path):
    Review(found).decide(matches[3], "accepted", "=1+1")
    Review(found).decide(matches[0], "rejected")

    def status(*flags):
        with pytest.raises(SystemExit) as end:
            main(["review", str(found), "--export", str(tmp_path / "out.csv"), *flags])
        return end.value.code

    assert [status(), status(), status("--force")] == [0, 2, 0]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["decision"], row["note"]) for row in csv.DictReader(file)]
    assert rows == [("rejected", ""), ("accepted", "'=1+1")]
    assert gemel.evaluate(found, tmp_path / "out.csv").overall.average_precision == 0.25


def test_reranking_lowers_what_is_like_the_rejected(teachable):
    review = Review(teachable)
    matches = review.reuse.matches
    review.decide(matches[0], "rejected")
    review.decide(matches[1], "rejected")
    ranked = [(matches.index(each.match), each.rise) for each in review.rerank()]
    assert ranked == [(4, 2), (2, -1), (3, -1)]


def test_an_unknown_verdict_is_refused(found, matches):
    with pytest.raises(gemel.GemelError, match="accepted"):
        Review(found).decide(matches[0], True)


def test_a_later_or_damaged_file_is_refused_and_left_alone(found):
    file = found / "decisions.sqlite"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 999")
    with pytest.raises(gemel.GemelError, match="upgrade"):
        Review(found)
    file.write_bytes(b"no database" * 100)
    with pytest.raises(gemel.GemelError, match="damaged"):
        Review(found)
    assert file.read_bytes() == b"no database" * 100


def test_decisions_on_editions_that_the_first_release_misread_still_attach(tmp_path, monkeypatch):
    editions = runpy.run_path(str(Path(__file__).parents[1] / "fixtures" / "editions" / "make.py"))
    monkeypatch.chdir(tmp_path)
    editions["write_books"]()
    earlier = Review(found := shutil.copytree(editions["HERE"] / "found", tmp_path / "found"))
    find_and_save("sources", "novel.txt", found, force=True, model=editions["MODEL"], threads=1, top=5)
    review = Review(found)
    assert set(review.keys) != set(earlier.keys) and review.decisions().keys() == set(review.keys)
    notes = [(review.decision(match).note, f"line {match.target.line}") for match in review.reuse.matches]
    assert len(notes) == 5 and all(saved == expected for saved, expected in notes)
