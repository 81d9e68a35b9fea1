"""One small table in the forms in which people and their programs save it."""

import gzip
import io
import json
from datetime import UTC

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gemel.data import read_batches, read_table, read_texts
from gemel.errors import GemelError

TEXTS = ['They said "no", twice', "un café", "why not", "fine", "dull"]
LABELS = ["question", "comment", "question", "comment", "question"]
FRAME = pd.DataFrame({"text": TEXTS, "label": LABELS})
CSV, TSV = (FRAME.to_csv(index=False, sep=sign, lineterminator="\n") for sign in ",\t")
OBJECTS = FRAME.to_dict("records")


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


WORKBOOK = saved(lambda buffer: FRAME.to_excel(buffer, index=False))
PARQUET = saved(FRAME.to_parquet)
FORMS = {
    "titled.txt": "Survey of May\n\n" + TSV,
    "details.txt": "Exported by\tAnna\nDate\t1 May\n\n" + TSV,
    "blank-first.txt": "\n" + TSV,
    "declared.txt": "sep=^\n" + FRAME.to_csv(index=False, sep="^"),
    "declared-tab.csv": "sep=\\t\n" + TSV,
    "title-with-a-usual-name.csv": "Feedback\n" + CSV,
    "title-above-one-usual-name.csv": "Feedback\n" + CSV.replace("text,", "wording,"),
    "two-words.txt": TSV.replace("text", "Review Text"),
    "title-with-a-comma.csv": "Survey, May\n" + CSV,
    "doubled-line-ends.csv": CSV.replace("\n", "\r\r\n"),
    "camel-case.csv": CSV.replace("text,", "reviewText,"),
    "indexed.csv": FRAME.rename(columns={"text": "wording"}).assign(row_id=1).to_csv(),
    "tabs.xls": TSV,
    "workbook.csv": WORKBOOK,
    "A.XLSX": WORKBOOK,
    "part-00000": PARQUET,
    "a.parquet.gz": gzip.compress(PARQUET, mtime=0),
    "bytes.parquet": saved(FRAME.map(str.encode).to_parquet),
    "blank-first.log": "\n" + "\n".join(map(json.dumps, OBJECTS)),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_to_every_reader(write, reading, load, name):
    path = write(name, FORMS[name])
    assert load(path) == list(zip(TEXTS, LABELS, strict=True))
    assert next(read_batches(path, reading())).items == list(read_texts(path, reading())) == TEXTS


@pytest.mark.parametrize("content", [WORKBOOK, PARQUET], ids=["workbook", "parquet"])
def test_a_binary_table_may_come_through_a_pipe(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list(read_texts("-")) == TEXTS


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_a_first_label_with_a_usual_name_is_no_header(write, reading, load, name):
    separator = "," if name == "a.csv" else "\t"
    path = write(name, FRAME[["label", "text"]].to_csv(index=False, header=False, sep=separator))
    with pytest.raises(GemelError, match="'1', '2' holds the text"):
        list(read_texts(path, reading()))
    assert [text for text, _ in load(path, label="1")] == TEXTS
    assert list(read_texts(path, reading(text=("2",)))) == TEXTS


def test_a_first_row_of_classes_does_not_replace_an_unusual_header(write, reading):
    path = write("a.csv", FRAME.set_axis(["words", "kind"], axis=1).to_csv())
    assert read_table(path, reading()).columns == ("column 1", "words", "kind")


@pytest.mark.parametrize(
    "top", ["Survey\ntext", "Survey, May\nBy Anna\ntext", "Feedback\n\ntext", "Survey\nBy Anna\n\nReview"]
)
def test_titles_above_one_column(write, reading, top):
    path = write("a.csv", top + "\ngood, really\nbad, really\n")
    assert list(read_texts(path, reading())) == ["good, really", "bad, really"]


@pytest.mark.parametrize("lines", [4, 40])
def test_excels_text_file_with_a_title_and_texts_of_several_lines(write, load, lines):
    texts = ["one line\n" * lines + text for text in TEXTS]
    table = FRAME.assign(text=texts).to_csv(index=False, sep="\t", lineterminator="\n")
    assert [text for text, _ in load(write("a.txt", "Survey\t\n" + table, "utf-16"))] == texts


def test_numbers_are_not_taken_for_the_missing_texts(write, load):
    path = write("a.csv", "tweet_id,label\n1203,pos\n1377,neg\n")
    with pytest.raises(GemelError, match="no texts, for 'tweet_id' holds numbers"):
        load(path)
    assert load(path, text="tweet_id") == [("1203", "pos"), ("1377", "neg")]


def test_sets_that_differ_in_case_are_pointed_out(write, reading, notices):
    read_batches(
        [write("a.csv", "set_id,text,label\nAnn,so good,x\nann,so bad,x\nTom,so dull,y\n")], reading()
    )
    assert len(notices) == 1 and "'Ann' and 'ann' differ only in case" in notices[0]


def test_prose_is_no_table(write, reading):
    lines = ["Dear Ann,", "question,answer", "and then a comment, a message", "and more", "and the end"]
    assert list(read_texts(write("a.txt", "\n".join(lines)), reading())) == lines


def test_names_match_however_their_words_are_joined(write, reading):
    path = write("a.csv", "fullStory,note\na,b\n")
    assert list(read_texts(path, reading(text=("full_story",)))) == ["a"]


def test_a_label_merged_down_counts_in_each_row(tmp_path, load):
    book = openpyxl.Workbook()
    for row in [["text", "label"], ["a", "pos"], ["b"], ["c"], ["d", "neg"]]:
        book.active.append([None, *row])
    book.active.merge_cells("C2:C3")
    book.create_sheet("Empty")
    book.save(path := tmp_path / "a.xlsx")
    assert load(path) == [("a", "pos"), ("b", "pos"), ("c", None), ("d", "neg")]


def test_times_that_python_cannot_hold_come_as_text(tmp_path):
    never = pa.array([300_000_000_000_000], pa.timestamp("ms", UTC))
    pq.write_table(pa.table({"text": ["a"], "until": never}), path := tmp_path / "a.parquet")
    assert next(iter(read_table(path))).cells["until"].startswith("11476-")


def test_a_named_encoding_spares_the_files_that_show_their_own(write, reading, tmp_path):
    for encoding in ("cp850", "utf-16", "utf-8", "utf-8-sig"):
        write(f"{encoding}.csv", "text\ncafé\n", encoding)
    assert list(read_texts(tmp_path, reading(encoding="cp850"))) == ["café"] * 4


def test_xml_names_its_own_encoding(write, reading, notices):
    author = '<?xml version="1.0" encoding="ISO-8859-2"?>\n<author><document>żal</document></author>'
    assert (list(read_texts(write("a.xml", author, "iso8859-2"), reading())), notices) == (["żal"], [])


def test_what_programs_leave_beside_the_data_is_ignored(write, reading, tmp_path):
    write("export [1]/a.csv", "text\none\n")
    for name in ("_SUCCESS", "~$a.csv"):
        write(f"export [1]/{name}", "")
    write("export [1]/model/manifest.json", '{\r\n "format": "gemel"}')
    assert next(read_batches(tmp_path, reading())).columns == ("text",)
    assert list(read_texts(tmp_path / "export [1]" / "*.csv")) == ["one"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "{\\rtf1\\ansi words}", "is an RTF file"),
        ("a.csv", "<!DOCTYPE html>\n<html>", "holds HTML or XML"),
        ("a.xls", "<html><table><tr><td>text", "holds HTML or XML"),
        ("a.csv", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.xlsx", WORKBOOK[:-100], "damaged or cut short"),
    ],
    ids=["rtf", "download", "export", "pointer", "cut"],
)
def test_what_only_seems_to_be_the_data_is_refused(write, name, content, message):
    with pytest.raises(GemelError, match=message):
        list(read_texts(write(name, content)))
