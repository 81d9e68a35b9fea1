import json

import pandas
import pytest

from gemel import GemelError, GemelWarning
from gemel.data import Reading
from gemel.reuse.books import read_book_groups, read_books

ROWS = [("007", "In the beginning"), ("1.10", 'He said "let there be", and it was')]
TABLES = {
    "a.tsv": "id\ttext\n" + "".join(f"{key}\t{text}\n" for key, text in ROWS),
    "a.csv": '\ufeffText;ID\r\nIn the beginning;007\r\n"He said ""let there be"", and it was";1.10\r\n',
    "a.jsonl": "\n" + "\n".join(json.dumps({"ref": key, "text": text}) for key, text in ROWS),
    "b.tsv": "\n" + "".join(f"{key}\t{text}\n" for key, text in ROWS),
}


@pytest.mark.filterwarnings("ignore:.*no header")
@pytest.mark.parametrize("name", TABLES)
def test_rows_are_cited_by_id_and_placed_in_the_file(opened, name):
    book = opened(name, TABLES[name], text=("2",) if name == "b.tsv" else ())
    assert book.cited == ROWS
    assert book.runs_on == [False, False]
    passage = book.passage("and it was")
    assert (passage.line, TABLES[name][passage.start : passage.end]) == (3, "and it was")
    assert (passage.before, passage.after) == ('He said "let there be", ', "")


def test_a_text_that_is_also_in_its_id_is_placed_in_its_own_cell(opened):
    text = "id,text\namen 1,amen\n"
    assert opened("a.csv", text).passage("amen").start == text.rindex("amen")


def test_a_workbook_is_cited_by_book_chapter_and_verse(opened, tmp_path):
    verses = {"Book": ["Job"], "Chapter": [3], "Verse": [1], "Text": ["After this"]}
    pandas.DataFrame(verses).to_excel(tmp_path / "a.xlsx", index=False)
    assert opened("a.xlsx").cited == [("Job 3:1", "After this")]


def test_a_pdf_is_refused_alone_and_named_among_books(tmp_path):
    (tmp_path / "scan.pdf").write_bytes(b"%PDF-1.7 ...")
    for path in (tmp_path, tmp_path / "scan.pdf"):
        with pytest.raises(GemelError, match=r"scan.pdf is a damaged.*plain text"):
            read_books(path)
    (tmp_path / "book.txt").write_text("Some words.")
    (tmp_path / ".DS_Store").write_bytes(b"\0\0\0\1")
    with pytest.warns(GemelWarning, match="Skipped 'scan.pdf'.*damaged"):
        assert [book.title for book in read_books(tmp_path)] == ["book"]


def test_in_a_list_a_string_is_a_text_and_a_path_a_file(tmp_path):
    (path := tmp_path / "book.txt").write_text("Some words.")
    assert [book.text for book in read_books(["Other words.", path])] == ["Other words.", "Some words."]
    with pytest.raises(GemelError, match="Path"):
        read_books([str(path)])


@pytest.mark.parametrize(("content", "words"), [(b" \n", "no text to match"), (b"ok\n\xff\xfe!", "line 2")])
def test_an_empty_or_undecodable_book_is_refused(opened, content, words):
    with pytest.raises(GemelError, match=words):
        opened("a.txt", content, encoding="utf-8")


@pytest.mark.parametrize(("second", "references"), [("1", ["Hamlet 1", "Lear 1"]), ("2", ["1", "2"])])
def test_ids_that_repeat_are_cited_with_their_work(opened, second, references):
    assert opened("a.csv", f"work,id,text\nHamlet,1,To be\nLear,{second},Nothing\n").references == references


@pytest.mark.parametrize(
    ("name", "content"), [("bad.epub", "no zip"), ("bad.xml", "<TEI>"), ("empty.txt", "")]
)
def test_a_damaged_or_empty_book_in_a_folder_is_named_and_passed_over(tmp_path, name, content):
    (tmp_path / "book.txt").write_text("Some words.")
    (tmp_path / name).write_text(content)
    with pytest.warns(GemelWarning, match=f"Skipped '[^']*{name}'"):
        assert [book.title for book in read_books(tmp_path)] == ["book"]


@pytest.mark.parametrize(("name", "header"), [("a.txt", ""), ("a.csv", "id,text\n1,")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_named_encoding_spares_the_books_that_show_their_own(opened, name, header, encoding):
    assert opened(name, f"{header}The café’s".encode(encoding), encoding="cp1252").texts == ["The café’s"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "iso-2022-jp"])
def test_a_named_encoding_holds_for_bytes_that_pass_for_ascii(opened, encoding):
    assert opened("a.txt", "It is 中".encode(encoding), encoding=encoding).texts == ["It is 中"]


@pytest.mark.filterwarnings("ignore:.*no header")
@pytest.mark.parametrize(("name", "table"), [("english", "english,latin\nArms,Arma\n"), ("2", "a1,Arms\n")])
def test_a_named_column_need_be_in_one_table_only(tmp_path, name, table):
    (first := tmp_path / "a.csv").write_text(table)
    (second := tmp_path / "b.csv").write_text("id,text\n1,Man\n")
    shelves = read_book_groups([first, second, None], Reading(text=(name,)))
    assert [[book.text for book in shelf] for shelf in shelves] == [["Arms"], ["Man"], []]
    with pytest.raises(GemelError, match="no column 'englsh'"):
        read_book_groups([second, second], Reading(text=("englsh",)))
    with pytest.raises(GemelError, match="no column 'englsh'"):
        read_books(second, Reading(text=("englsh",)))
