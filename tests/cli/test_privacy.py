"""A classifier's folder can be shared: whatever tells of one row lies beside it."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

import gemel
from gemel.evaluation import Examples, assess
from gemel.report import write_report

OLD_TABLE = "place,text,label,prediction,confidence,correct\nlabels.csv:2,an old text,a,a,1,1\n"
OLD_PAGE = "<title>Classifier report · gemel</title> an old text"


def contents(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file()).lower()


def follow(page):
    """The page that `page` links to in the other folder."""
    return page.parent / unquote(re.search(r'href="(\.\./[^"]+)"', page.read_text("utf-8"))[1])


def test_the_folder_holds_no_row_no_id_and_no_file_name(command, tmp_path, topics, model_folder, write_csv):
    rows = [
        (
            f"person{n % 12}q",
            text,
            label,
            f"week {n // 12}",
            f"town{n % 2}q",
            f"card{n % 12}q",
            7**20 + 9**14 * (n % 12),
        )
        for n, (text, label) in enumerate(topics.rows(24))
    ]
    header = ("user", "text", "label", "visit", "town", "card", "number")
    table = write_csv(tmp_path / "clinic.csv", header, rows)
    flags = ["--set", "user", "--visit", "visit", "--meta", "town", "--meta", "card", "--meta", "number"]
    secrets = ["clinic", "week 1", *(str(cell) for row in rows for cell in (*row[:2], *row[4:]))]
    test = write_csv(tmp_path / "clinic-test.csv", header, [(row[0], row[1] * 2, *row[2:]) for row in rows])
    for scoring in (["--repeats", 2], ["--test", test]):
        result = command(
            "fit", table, *flags, *scoring, "--model", model_folder, "-o", tmp_path / "clf", "--force"
        )
        assert result.status == 0
        saved = contents(tmp_path / "clf")
        assert [secret for secret in secrets if secret.encode() in saved] == []
        assert b"person3q" in contents(tmp_path / "clf-private")
    assert "'person0q' is on both sides" in result.err


def test_metadata_of_ids_alone_is_not_learned(topics, model_folder):
    texts, labels = zip(*topics.rows(12, length=20), strict=True)
    rows = [{"text": text, "code": f"code{number}"} for number, text in enumerate(texts)]
    classifier = gemel.Classifier(model_folder, meta="code")
    with pytest.warns(gemel.GemelWarning, match="fewer than 3 rows are not used"):
        assess(classifier, Examples.of(rows, labels, meta=["code"]))
    first, second = classifier.predict_proba(
        [{"text": texts[0], "code": code} for code in ("code0", "code1")]
    )
    assert first == pytest.approx(second)


@pytest.mark.parametrize("out", [".", "../a #1/"])
def test_the_rows_lie_beside_the_folder_for_their_owner(
    out, command, tmp_path, topics, model_folder, write_csv, monkeypatch
):
    rows = [*topics.rows(12, length=20), (topics.rows(1, length=20)[0][0], "vehicle")]
    labels, folder = write_csv(tmp_path / "labels.csv", ("text", "label"), rows), tmp_path / "a #1"
    gemel.Classifier(model_folder).fit(["a", "b"], [0, 1]).save(folder)
    for name, text in {
        "held-out.csv": OLD_TABLE,
        "held-out-2.csv": OLD_TABLE,
        "report-2.html": OLD_PAGE,
    }.items():
        (folder / name).write_text(text, "utf-8")
    monkeypatch.chdir(folder)
    assert command("fit", labels, "--model", model_folder, "-o", out, "--force").status == 0
    assert b"an old text" not in contents(folder)
    page = follow(folder / "report.html")
    assert page.parent.samefile(tmp_path / "a #1-private") and follow(page).samefile(folder / "report.html")
    assert rows[-1][0] in page.read_text("utf-8")
    if os.name == "posix":
        assert not any(path.stat().st_mode & 0o077 for path in (page.parent, *page.parent.iterdir()))


def test_write_report_does_the_same(tmp_path, topics, model_folder):
    texts, labels = zip(*topics.rows(12), strict=True)
    assessment = assess(gemel.Classifier(model_folder), Examples.of(texts, labels))
    (folder := tmp_path / "clf").mkdir()
    for name, text in {
        "held-out.csv": OLD_TABLE,
        "report-2.html": OLD_PAGE,
        "held-out-3.csv": "mine",
    }.items():
        (folder / name).write_text(text, "utf-8")
    page = write_report(assessment, f"{folder}/")
    assert {file.name for file in folder.iterdir()} == {"report.html", "held-out-3.csv"}
    assert not any(text.encode() in contents(folder) for text in texts)
    assert all(text.encode() in contents(follow(page).parent) for text in texts)


def test_a_folder_of_the_users_beside_it_is_left_alone(command, tmp_path, topics, write_csv):
    (tmp_path / "clf-private").mkdir()
    labels = write_csv(tmp_path / "clf-private/labels.csv", ("text", "label"), topics.rows(4))
    assert command("fit", labels, "-o", tmp_path / "clf", "--force").refused("clf-private", "did not write")
    assert labels.exists() and not (tmp_path / "clf").exists()


def test_without_a_place_beside_it_the_classifier_is_still_saved(
    command, tmp_path, topics, model_folder, write_csv, monkeypatch
):
    labels = write_csv(tmp_path / "labels.csv", ("text", "label"), topics.rows(6))
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK or Path(path) != tmp_path)
    result = command("fit", labels, "--model", model_folder, "-o", tmp_path / "clf")
    assert result.status == 0 and "held-out rows are not kept" in result.err
    assert "were not kept" in (tmp_path / "clf/report.html").read_text("utf-8")
    assert not (tmp_path / "clf-private").exists()
