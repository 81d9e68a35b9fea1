"""Whatever a table holds, and however it is saved, it is read back cell for cell and line for line."""

import csv
import gzip
import io
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gemel.data import Reading, load_dataset, read_batches, read_table
from gemel.data.decoding import split_lines, text_blocks
from gemel.errors import GemelError

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=50)
QUIET = Reading(notify=lambda message: None)
texts = st.lists(st.text('ab é雨😀",;|\t\n\\#', max_size=8), min_size=1, max_size=6)
line_ends = st.sampled_from(["\n", "\r\n", "\r"])
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@seeded
@given(
    texts=texts,
    separator=st.sampled_from(",;|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    header=st.sampled_from([("id", "text", "label"), (" ID", "Text", "LABEL ")]),
    above=st.sampled_from(["", "\n", "Survey, May\n\n", "sep={}\n"]),
    between=st.sampled_from(["", "\n", "{0}{0}\n"]),
    trailing=st.integers(0, 2),
    line_end=line_ends,
    encoding=encodings,
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_csv(folder, texts, separator, quoting, header, above, between, trailing, line_end, encoding, pack):
    file, lines = io.StringIO(), []
    writer = csv.writer(file, delimiter=separator, quoting=quoting, lineterminator="\n")
    file.write(above.format(separator))
    writer.writerow([*header, *[""] * trailing])
    for text in texts:
        file.write(between.format(separator))
        lines.append(file.getvalue().count("\n") + 1)
        writer.writerow(["007", text, "pos", *[""] * trailing])
    (path := folder / "a.csv").write_bytes(pack(file.getvalue().replace("\n", line_end).encode(encoding)))
    found = [(record.line, *record.cells.values()) for record in read_table(path, QUIET)]
    assert found == [(line, "007", text, "pos") for line, text in zip(lines, texts, strict=True)]


@seeded
@given(
    texts=texts,
    layout=st.sampled_from(["lines", "array", "wrapped", "columns"]),
    indent=st.sampled_from([None, 1]),
    escaped=st.booleans(),
    line_end=line_ends,
    encoding=encodings,
)
def test_json(folder, texts, layout, indent, escaped, line_end, encoding):
    rows = [{"id": number, "text": text} for number, text in enumerate(texts)]
    columns = {"id": list(range(len(texts))), "text": texts}
    values = {"lines": rows, "array": [rows], "wrapped": [{"data": rows}], "columns": [columns]}[layout]
    indent = None if layout == "lines" else indent
    content = "\n".join(json.dumps(value, indent=indent, ensure_ascii=escaped) for value in values)
    (path := folder / "a.json").write_bytes(content.replace("\n", line_end).encode(encoding))
    assert [record.cells for record in read_table(path)] == rows


@seeded
@given(text=st.text("a é雨😀\r\n\x0c\u2028", max_size=20), encoding=encodings, size=st.integers(3, 7))
def test_lines_do_not_depend_on_where_blocks_end(text, encoding, size):
    content = text.encode(encoding)
    blocks = [content[:4], *(content[at : at + size] for at in range(4, len(content), size))]
    *ended, last = re.split("\r\n|\r|\n", text)
    assert list(split_lines(text_blocks(blocks, "a", QUIET), "a")) == ended + [last] * bool(last)


PIECES = [*'",;\t\n\r{}[]:<>&\\ \0a1é', "text", "label", "sep=", "__label__", "<author>", "</author>", "null"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.jsonl", "a.txt", "a.xml"])
@seeded
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=25), encoding=st.sampled_from(["utf-8", "cp1252"]))
def test_any_content_is_read_or_refused_by_name(folder, name, pieces, encoding):
    (path := folder / name).write_bytes("".join(pieces).encode(encoding))
    for read in (lambda: list(read_batches(path, QUIET)), lambda: load_dataset(path, reading=QUIET)):
        try:
            read()
        except GemelError as error:
            assert name in str(error)
