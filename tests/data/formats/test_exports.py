"""Surveys, spreadsheets and databases: their further rows, repeated columns and number formats."""

import csv
import io
import zipfile

import openpyxl
import pandas as pd
import pytest

from gemel.data import load_dataset, read_table
from gemel.errors import GemelError

CLEAN = [("my invoice is wrong", "billing"), ("the app crashes", "tech")]
RESPONSES = [[f"R_{at}", text, label] for at, (text, label) in enumerate(CLEAN)]
IDS, QUESTIONS = ["ResponseId", "Q1", "Q2"], ["Response ID", "Comment", "Category"]
IMPORT_IDS = [f'{{"ImportId":"{name}"}}' for name in ("_recordId", "QID1_TEXT", "QID2")]


@pytest.fixture
def save(write, tmp_path):
    def save(name, rows):
        if name.endswith(".xlsx"):
            pd.DataFrame(rows).to_excel(tmp_path / name, index=False, header=False)
            return tmp_path / name
        csv.writer(file := io.StringIO(), delimiter="\t" if name.endswith(".tsv") else ",").writerows(rows)
        return write(name, file.getvalue(), "utf-16" if name.endswith(".tsv") else "utf-8")

    return save


@pytest.mark.parametrize(
    ("name", "headers"),
    [
        ("a.csv", [IDS, QUESTIONS, IMPORT_IDS]),
        ("a.tsv", [IDS, QUESTIONS, IMPORT_IDS]),
        ("a.xlsx", [IDS, QUESTIONS]),
        ("german.xlsx", [IDS, ["Antwort-ID", "Was war?", "Wer hilft?"]]),
        ("legacy.csv", [["V1", "Q1", "Q2"], ["ResponseID", "What?", "Who?"]]),
        ("monkey.csv", [["Respondent ID", "Q1", "Q2"], ["", "Open-Ended Response", "Response"]]),
    ],
)
def test_a_surveys_further_headers_are_left_out(save, load, notices, name, headers):
    assert load(save(name, headers + RESPONSES), text="Q1", label="Q2") == CLEAN
    assert len(notices) == 1 and f"{len(headers)} header rows" in notices[0]


def test_a_survey_may_have_a_title_and_blank_rows(save, load):
    rows = [["Survey of May"], [], IDS, QUESTIONS, [], IMPORT_IDS, *RESPONSES]
    assert load(save("a.csv", rows), text="Q1", label="Q2") == CLEAN


@pytest.mark.parametrize("names", [{}, {"text": "Comment", "label": "Category"}])
def test_a_surveys_questions_may_name_its_columns(save, load, names):
    assert load(save("a.csv", [IDS, QUESTIONS, IMPORT_IDS, *RESPONSES]), **names) == CLEAN


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize("last", [["Total", "", 2], ["", "Grand total:", "1,002.50"]])
def test_a_last_row_of_totals_is_left_out(save, load, notices, name, last):
    assert load(save(name, [["id", "text", "label"], *RESPONSES, [""] * 3, last])) == CLEAN
    assert "line 5: the last row holds totals" in notices[0]


@pytest.mark.parametrize(
    "rows",
    [[("a", "0"), ("b", "1"), ("Total", "1")], [("Total", "2"), ("a", "0")], [("a", "x"), ("sum", "y")]],
)
def test_a_text_that_reads_total_is_data(save, load, rows):
    assert load(save("a.csv", [("text", "label"), *rows])) == rows


@pytest.mark.parametrize(
    ("text", "expected"), [((), "a\n\nb"), ("comment", "a\n\nb"), ("Comment (1)", "a"), ("Comment (2)", "b")]
)
def test_columns_of_one_name_are_all_read(write, load, text, expected):
    assert load(write("a.csv", "Comment,label,Comment\na,x,b\n"), text=text) == [(expected, "x")]


def test_a_hive_partition_is_a_column(tmp_path):
    frame = pd.DataFrame({"text": [*"abc"], "label": ["a/b c", "007", None], "year": [2023, 2024, 2024]})
    frame.to_parquet(tmp_path / "a.parquet", partition_cols=["year", "label"])
    rows = load_dataset(tmp_path / "a.parquet")
    assert (rows.items, rows.labels["label"]) == ([*"abc"], ["a/b c", "007", None])
    assert [cells["year"] for cells in rows.cells] == [2023, 2024, 2024]


def test_a_number_keeps_the_zeros_that_its_cell_shows(tmp_path):
    cases = [
        *((7, "000", "007"), (1234, "000", "1234"), (7, "General", "7"), (7.5, "000", "7.5")),
        *((1.1, "0.00", "1.10"), (1.125, "0.00", "1.125"), (21345678, r"00000\-0000", "02134-5678")),
        (7, '"A0-"00', "A0-07"),
    ]
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Codes")
    sheet["B2"] = "label"
    for row, (value, number_format, _) in enumerate(cases, 3):
        sheet.cell(row, 2, value).number_format = number_format
    book.save(tmp_path / "a.xlsx")
    assert [record.cells["label"] for record in read_table(tmp_path / "a.xlsx")] == [
        shown for *_, shown in cases
    ]


def test_an_open_document_sheet_with_its_empty_remainder(tmp_path, load):
    def row(cells):
        filled = (
            f'<table:table-cell office:value-type="string"><text:p>{c}</text:p></table:table-cell>'
            for c in cells
        )
        return f"<table:table-row>{''.join(filled)}{rest}</table:table-row>"

    rest = '<table:table-cell table:number-columns-repeated="1022"/>'
    below = f'<table:table-row table:number-rows-repeated="1048000">{rest}</table:table-row>'
    rows = "".join(map(row, [("text", "label"), *CLEAN]))
    with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="A">{rows}{below}</table:table>')
    assert load(path) == CLEAN


def test_a_stray_cell_far_away_is_named_and_an_empty_one_ignored(tmp_path, load):
    book = openpyxl.Workbook()
    for row in [("text", "label"), *CLEAN]:
        book.active.append(row)
    book.active["CQ1048576"].number_format = "0.00"
    book.save(path := tmp_path / "a.xlsx")
    assert load(path) == CLEAN
    book.active["CQ1048576"] = "x"
    book.save(path)
    with pytest.raises(GemelError, match=r"nearly all empty.*CQ1048576"):
        load(path)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("(free text),(class)\n", ""),
        ("[-],[-]\n", ""),
        ("---,-----\n", ""),
        ("", "Total (2 rows),2\n"),
        ("", "Total,2\nAverage,1.5\n\nExported on 2024-01-02,\n"),
    ],
)
def test_units_rules_and_footers_are_left_out(write, load, notices, above, below):
    assert load(write("a.csv", f"text,label\n{above}one,a\ntwo,b\n{below}")) == [("one", "a"), ("two", "b")]
    assert "left out" in notices[0]


@pytest.mark.parametrize(
    "rows",
    [
        ["[deleted],", "one,a"],
        ["[deleted],[deleted]", "one,a"],
        ["[deleted],(none)", "one,(none)"],
        ["one,a", "Total,", "two,"],
        ["one,a", "Total,2", "two,", "three,"],
    ],
)
def test_rows_that_only_look_like_those_are_data(write, load, rows):
    assert len(load(write("a.csv", "\n".join(["text,label", *rows])))) == len(rows)


@pytest.mark.parametrize("header", ["email_subject,email_body", "Ticket Subject,Ticket Body"])
def test_a_subject_is_read_with_the_body_of_the_same_name(write, load, header):
    assert load(write("a.csv", f"{header},label\nhello,the rest,a\n")) == [("hello\n\nthe rest", "a")]
