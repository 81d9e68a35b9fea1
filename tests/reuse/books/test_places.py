"""A passage's offsets and lines hold in the user's own file, however that spells its characters."""

import csv
import html
import io
import json
import re

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gemel.data import Reading
from gemel.reuse.books import read_books

WORD = re.compile(r"w\d+\w*")


def delimited(separator):
    def write(texts):
        file = io.StringIO()
        writer = csv.writer(file, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL)
        writer.writerows([("id", "text"), *enumerate(texts)])
        return file.getvalue()

    return write


def json_lines(**options):
    return lambda texts: "\n\n".join(json.dumps({"id": 1, "text": text}, **options) for text in texts)


def marked_up(root):
    def write(texts):
        body = "\n".join(f"<p>{html.escape(text).replace('é', '&#233;')}</p>" for text in texts)
        return f"<{root}><!-- é😀 -->\n{body}</{root}>"

    return write


def unescaped_json(spelled):
    return json.loads(f'"{spelled}"')


FORMATS = {  # how a file is written, and how a piece of it is read
    "a.txt": ("\n\n".join, str),
    "a.tess": (lambda texts: "\n".join(f"<a. {at}>\t{text}" for at, text in enumerate(texts)), str),
    "a.csv": (delimited(";"), str),
    "a.tsv": (delimited("\t"), str),
    "a.jsonl": (json_lines(ensure_ascii=False), unescaped_json),
    "escaped.jsonl": (json_lines(), unescaped_json),
    "a.html": (marked_up("html"), html.unescape),
    "a.xml": (marked_up("TEI"), html.unescape),
}
# Each word's ending, and what follows it.
words = st.tuples(
    st.sampled_from(["", "é", "雨", "𝔞"]), st.sampled_from([" ", "\n", ' "', "😀", " & ", "\\ "])
)


@pytest.mark.parametrize("name", FORMATS)
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    rows=st.lists(st.lists(words, min_size=1, max_size=4), min_size=1, max_size=4),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_each_word_is_found_where_its_passage_says(tmp_path_factory, name, rows, line_end, mark):
    write, read = FORMATS[name]
    texts = ["".join(f"w{at}{end}{gap}" for at, (end, gap) in enumerate(row)) for row in rows]
    content = mark + write(texts).replace("\n", line_end)
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content.encode())
    (book,) = read_books(path)
    found = [word for each in book.segments for word in WORD.finditer(book.text, each.start, each.end)]
    assert [word[0] for word in found] == WORD.findall(" ".join(texts))
    passages = [book.passage(*word.span()) for word in found]
    assert [passage.start for passage in passages] == [each.start() for each in re.finditer(r"w\d", content)]
    for passage in passages:
        assert read(content[passage.start : passage.end]) == passage.text
        assert passage.line == passage.end_line == content.count(line_end, 0, passage.start) + 1
    whole = book.passage(found[0].start(), found[-1].end())
    assert (whole.start, whole.end) == (passages[0].start, passages[-1].end)
    assert (whole.line, whole.end_line) == (passages[0].line, passages[-1].line)


def test_joined_columns_keep_their_places_in_any_order(tmp_path):
    (path := tmp_path / "a.csv").write_text(content := "body,title\nthe end,the start\n")
    (book,) = read_books(path, Reading(text=("title", "body")))
    for word in ("start", "end"):
        at = book.text.index(word)
        assert book.passage(at, at + len(word)).start == content.index(word)


def test_the_lines_of_a_cell_are_one_row_of_a_workbook(opened, tmp_path):
    pandas.DataFrame({"text": ["one\ntwo\nthree", "four"]}).to_excel(tmp_path / "a.xlsx", index=False)
    passage = opened("a.xlsx").passage("two", "three")
    assert (passage.line, passage.end_line) == (2, 2)


def test_entities_that_an_edition_declares_or_takes_from_html(opened):
    text = '<!DOCTYPE TEI [<!ENTITY % p "x"><!ENTITY qz "que">]>'
    text += "<TEI><p>virum&qz; cano&mdash;Troi&aelig;</p></TEI>"
    book = opened("a.xml", text)
    assert book.texts == ["virumque cano—Troiæ"]
    passage = book.passage("virumque")
    assert text[passage.start : passage.end] == "virum&qz;"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('<P TITLE="a > b">One &amp two &c. B&Bs<P>3 < 4', ["One & two &c. B&Bs", "3 < 4"]),
        ("<![if !vml]><o:p>One</o:p><![endif]><![odd]><script>a<b</script><script/> two", ["One two"]),
        ("<p>One<a class=pagenum>[7]<p>two <ruby>雨<rt>あめ</ruby> falls", ["One", "two 雨 falls"]),
        ('<meta charset="iso-8859-2"><p>żal'.encode("iso8859-2"), ["żal"]),
    ],
    ids=["typed", "word", "left open", "declared"],
)
def test_html_as_browsers_forgive_it(opened, page, expected):
    assert opened("a.html", page).texts == expected
