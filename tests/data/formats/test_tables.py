import csv
import json
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from gemel.data import load_dataset, read_table, read_texts
from gemel.errors import GemelError

TEXTS = ["good, really", '"Great" they said;\nit was not', "NA"]
FRAME = pd.DataFrame({"id": ["007", "024e7871", "9"], "Text": TEXTS, "LABEL": ["pos", " neg ", "None"]})
WRITERS = {
    "a.csv": lambda path: FRAME.to_csv(path, index=False),
    "index.csv": FRAME.to_csv,
    "semicolons.csv": lambda path: FRAME.assign(x=1.5).to_csv(path, sep=";", decimal=",", index=False),
    "tabs.csv": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "a.tsv.gz": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "all-quoted.tsv": lambda path: FRAME.to_csv(path, sep="\t", index=False, quoting=csv.QUOTE_ALL),
    "unicode.txt": lambda path: FRAME.to_csv(path, sep="\t", index=False, encoding="utf-16"),
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "lines.json": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "records.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "columns.json": FRAME.to_json,
    "index.json": lambda path: FRAME.to_json(path, orient="index"),
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "wrapped.json": lambda path: FRAME.to_json(path, orient="table"),
    "lists.json": lambda path: path.write_text(json.dumps(FRAME.to_dict("list"))),
    "a.parquet": FRAME.to_parquet,
    "a.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_of_a_table_gives_the_same(tmp_path, reading, notices, name):
    WRITERS[name](path := tmp_path / name)
    found = load_dataset(path, reading=reading())
    assert (found.items, found.schema.text, found.labels) == (
        TEXTS,
        ("Text",),
        {"LABEL": ["pos", "neg", "None"]},
    )
    assert [record.cells["id"] for record in read_table(path)] == ["007", "024e7871", "9"]
    assert notices == []


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("Survey of 2024, spring\n\nid;text;label\n1;good;pos\n", 4),
        ("Survey,,\n,,\nid,text,label\n1,good,pos\n", 4),
        ("Exported by:,Anna\ntext,label\ngood,pos\n", 3),
        ("# made, somehow, by a tool\ntext,label\ngood,pos\n", 3),
        ("sep=|\ntext|label\ngood|pos\n", 3),
        ('text, label\n"good", "pos"\n', 2),
        ("text,label,,\rgood,pos,,\r", 2),
        ("text,label\ntext,label\ngood,pos\n", 3),
    ],
)
def test_titles_and_other_trimmings(write, reading, content, line):
    found = load_dataset(path := write("a.csv", content), reading=reading())
    assert (found.items, found.labels["label"], found.locations) == (["good"], ["pos"], [f"{path}:{line}"])


def test_a_label_with_a_usual_name_is_no_header(write, reading):
    path = write("a.csv", "words,kind\nwhy,question\nfine,comment\n")
    assert read_table(path, reading()).columns == ("words", "kind")


@pytest.mark.parametrize(
    "texts",
    [
        ['"Great" they said', "plain"],
        ['" an opening quote', "plain", 'a closing quote "'],
        ['"Wholly quoted"', "plain"],
        ["plain"] * 1500 + ['"Late', 'and "so" on'],
    ],
)
def test_a_tsv_without_quoting_keeps_its_quotes(write, texts):
    path = write("a.tsv", "text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts))
    assert list(read_texts(path)) == texts


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ('a 5" nail', 'a 5" nail'),
        ('"Great" they said', '"Great" they said'),
        ('"Hello, world" it prints', '"Hello, world" it prints'),
        ('"a "fine" mess"', 'a "fine" mess'),
        ('"one, two" ', "one, two"),
    ],
)
def test_quotes_that_were_typed_into_a_csv_stay_text(write, typed, text):
    rows = load_dataset(write("a.csv", f'text,label\n{typed},a\n"two\nlines",b\n{typed},"c"\n'))
    assert (rows.items, rows.labels["label"]) == ([text, "two\nlines", text], ["a", "b", "c"])
    assert rows.location(2).endswith("a.csv:5")


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('text,label\n"Great,pos\na nail of 5",neg\n', 2),
        ('text,label\n"Great, really,1\n\nfine,0\nthe end",0\nnice,1\n', 2),
        ('text,label\n"two\nlines",a\n' + "plain,a\nplain,b\n" * 300 + '"Great,a\nthe end",b\n', 604),
        ('id,text\n1,plain\n2,"Great\n3,fine\n4,a nail of 5"\n', 3),
        ('text,label,size\nplain,a,3\n"Great,a,2\nfine,b,4\nnail,b,5"\n', 3),
        ('text,label\n"Great,\n' + "fine,\n" * 5 + 'a nail of 5",\n', 2),
    ],
)
def test_an_open_quote_that_a_later_one_closes_is_refused(write, separator, content, line):
    with pytest.raises(GemelError, match=f"a.csv, line {line}: a double quote .* close it"):
        list(read_texts(write("a.csv", content.replace(",", separator))))


@pytest.mark.parametrize(
    "text",
    [
        "Dear Sir, hello\nthanks",
        "Dear Sir,\n\nit broke,\nBob 5",
        "a,b\nc,d\ne",
        "one,two\nthree,four",
        "it costs 1,000\nor 2",
        "房间不错,服务好\n早餐一般,下次再来\n2008",
        'my table:\ngood,pos\nbad,neg\nis 5"',
    ],
)
def test_a_cell_of_several_lines_is_not_taken_for_rows(tmp_path, reading, notices, text):
    texts = [text, *"abcdefg"]
    pd.DataFrame({"text": texts, "label": ["pos", "neg"] * 4}).to_csv(tmp_path / "a.csv", index=False)
    assert (list(read_texts(tmp_path / "a.csv", reading=reading())), notices) == (texts, [])


@pytest.mark.parametrize("text", ["Hello, team\n1,000 units are missing", "Hi, thanks\n2, not 3 of order 55"])
def test_the_comma_of_a_sentence_ends_no_row(tmp_path, text):
    texts = [*"abcdefg", text]
    pd.DataFrame({"id": range(8), "text": texts, "label": "pos"}).to_csv(tmp_path / "a.csv", index=False)
    assert list(read_texts(tmp_path / "a.csv")) == texts


def test_a_line_that_opens_with_a_label_and_a_comma_is_no_row(tmp_path):
    texts = ["hello", "Did it work?\nno, it did not", "fine"]
    pd.DataFrame({"label": ["yes", "no", "no"], "text": texts}).to_csv(tmp_path / "a.csv", index=False)
    assert list(read_texts(tmp_path / "a.csv")) == texts


def test_a_lone_column_cannot_show_merged_rows_and_draws_a_warning(write, reading, notices):
    path = write("a.csv", 'text\nplain\n"Great\nfine\na nail of 5"\n')
    assert list(read_texts(path, reading=reading())) == ["plain", "Great\nfine\na nail of 5"]
    assert "line 3: a double quote opens a cell that runs on to line 5" in notices[0]


def test_a_quoted_tsv_longer_than_the_sample(tmp_path):
    texts = [f'line "{number}"\nand\nmore' for number in range(700)]
    pd.DataFrame({"text": texts, "label": 1}).to_csv(tmp_path / "a.tsv", sep="\t", index=False)
    assert list(read_texts(tmp_path / "a.tsv")) == texts


@pytest.mark.parametrize(
    "content",
    [
        'text\ngood, really\n5" nail; bent\n',
        'text\n"good, really"\n5" nail; bent\n',
        'Our survey\n\ntext\n"good, really"\n"5"" nail; bent"\n',
        'answer_1\n"good, really"\n"5"" nail; bent"\n',
        'Customer feedback\ngood, really\n5" nail; bent\n',
        '"good, really"\n"5"" nail; bent"\n',
    ],
)
def test_a_table_of_one_column(write, reading, content):
    assert list(read_texts(write("a.csv", content), reading())) == ["good, really", '5" nail; bent']


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "messages"])
def test_a_table_without_a_header_is_read_by_number(write, load, name):
    separator = ";" if name == "a.csv" else "\t"
    path = write(name, f"ham{separator}see you, Ann\nspam{separator}win now\n")
    assert load(path, text="2", label="1") == [("see you, Ann", "ham"), ("win now", "spam")]


def test_a_long_cell_is_kept_whole(write):
    text = "la " * 20000 + "zebra " * 20000
    assert list(read_texts(write("a.csv", f"text,label\n{text},x\n"))) == [text]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\nfine,a\ngood, really,b\n", "line 3: 3 cells"),
        ("a.csv", 'text,label\nfine,a\n"never closed,b\nlost,c\n', "line 3: a cell opens"),
        ("a.csv", 'text,label\n"a \\"b\\" c",d\n', "line 2: a cell opens"),
        ("a.csv", 'text,label\n"a "fine, good" film",d\n', "line 2: a cell opens"),
        ("a.csv", "review,comment\na,b\n", "'review', 'comment'.*--text"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": oops}\n', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"text": {"a": "b"}}\n', "line 1: column 'text' holds"),
        ("a.json", "[" * 100_000, "nesting"),
        ("a.xlsx", "not a workbook", "cannot be opened"),
        ("a.parquet", "not parquet", "cannot be read as Parquet"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_tables_are_refused_by_place(write, name, content, message):
    with pytest.raises(GemelError, match=message):
        list(read_texts(write(name, content)))


def test_sheets_and_their_cells(tmp_path, reading):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Second")):
        sheet.append(["text", "label", "day"])
        sheet.append([sheet.title, 7, datetime(2024, 2, 1)])
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(GemelError, match=r"'Sheet', 'Second'.*--sheet"):
        read_table(path)
    (record,) = read_table(path, reading(sheet="second"))
    assert (record.cells, record.line) == ({"text": "Second", "label": "7", "day": "2024-02-01"}, 2)
