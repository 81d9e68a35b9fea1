"""Past each limit the refusal is quick and names its place; within them, reading streams."""

import gzip
import json
import os
import struct
import subprocess
import sys
import tracemalloc
import zipfile
from collections import deque

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gemel.data import limits, read_table, read_texts
from gemel.errors import GemelError
from gemel.storage.tables import write_table

MEGABYTE = b"word " * 200_000
LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
DEEP = 100_000
MULTIPART = b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n"
CAPPED = """
import json, resource, sys, warnings
from pathlib import Path
import pyarrow.parquet, python_calamine
from gemel.errors import GemelError
from gemel.data import read_texts
from gemel.data.word_vectors import read_word_vectors
from gemel.reuse.books import read_books

warnings.simplefilter("ignore")
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 10**9
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
outcomes = {}
for name in sys.argv[1:]:
    try:
        if name.endswith(".vec"):
            read_word_vectors(Path(name))
        texts = [book.text for book in read_books(name)] if "book" in name else read_texts(name)
        outcomes[name] = f"read {sum(map(len, texts))}"
    except GemelError as error:
        outcomes[name] = str(error)
print(json.dumps(outcomes))
"""


def packed(start, block, times):
    """gzip reads members that follow each other as one stream."""
    return gzip.compress(start) + gzip.compress(block) * times


def zipped(member, megabytes, declared=None):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(member, b" " * megabytes * 10**6)
            archive.getinfo(member).file_size = declared or megabytes * 10**6

    return write


def long_listing(path):
    """Zeros where a list of files would be, and the record that ends a zip file and gives its size."""
    with path.open("wb") as file:
        file.seek(size := 2 * 10**9)
        file.write(struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, size, 0, 0))


def zipped_gzip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt.gz", packed(b"", b"word\n" * 2000, 1000))


def endless(start):
    """Its last line runs on for 5 GB, which take no room on the disk."""

    def write(path):
        path.write_bytes(start)
        os.truncate(path, 5 * 10**9)

    return write


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["CQ1048576"] = "text", "stray"
    book.save(path)


def far_ods(path):
    cell, gap = '<table:table-cell office:value-type="string"/>', 'table:number-{}-repeated="{}"/>'.format
    rows = f"{cell}</table:table-row><table:table-row {gap('rows', 10**6)}<table:table-row>"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "content.xml", f"<table:table-row>{rows}<table:table-cell {gap('columns', 94)}{cell}"
        )


def swollen_parquet(path):
    table = pa.table({"text": [MEGABYTE.decode()] * 10})
    with pq.ParquetWriter(path, table.schema, compression="zstd", use_dictionary=False) as writer:
        for _ in range(26):
            writer.write_table(table)


FILES = {
    "text8.gz": (packed(b"", MEGABYTE, 100), "read 100000000"),
    "line.txt": (endless(b"a\n" + MEGABYTE), "line 2 is longer than 250,000,000 characters"),
    "line-book.txt": (endless(MEGABYTE), "line-book.txt holds more than 250 MB"),
    "line.vec": (endless(b"a 1 2\n" + MEGABYTE), "line.vec has a row of more than 1,000,000 bytes"),
    "lines.txt.gz": (packed(b"", b"a\n" * 500_000, 5000), "lines.txt.gz unpacks to more than 200 times"),
    "open.csv.gz": (packed(b'id,text\n1,"', MEGABYTE + b"\n", 51), "line 2 opens a row of more than"),
    "wide.csv": (b"text" + b",a" * limits.MOST_COLUMNS, "line 1 has more than 100,000 cells"),
    "deep.json": (b"[" * DEEP, "line 1 opens a nesting of more than 200"),
    "deep.jsonl": (b'{"text": "a"}\n{"x": ' + b"[" * 200 + b"]" * 200 + b"}", "line 2 opens a nesting"),
    "deep.xml": (b"<author>" + b"<a>" * DEEP, "line 1 is nested more than 200"),
    "deep-book.xml": (b"<TEI>" + b"<div>" * DEEP, "line 1 is nested more than 200"),
    "laughs.xml": (f"<!DOCTYPE author [{LAUGHS}]><author>&e10;</author>".encode(), "declares an XML entity"),
    "laughs-book.xml": (f"<!DOCTYPE TEI [{LAUGHS}]><TEI>&e10;</TEI>".encode(), "declares an XML entity"),
    "swollen.xlsx": (zipped("xl/workbook.xml", 26), "swollen.xlsx unpacks to more than 200 times"),
    "vast.xlsx": (zipped("xl/workbook.xml", 1, 2 * 10**9), "vast.xlsx holds more than 1,000 MB"),
    "lying.xlsx": (zipped("xl/workbook.xml", 1, 10), "damaged"),
    "far.xlsx": (far_cell, "far.xlsx has a sheet that spans more than 10,000,000 cells"),
    "far.ods": (far_ods, "out to row 1000002 and column 95"),
    "book.epub": (zipped("a.xhtml", 1, 10**9), "book.epub holds more than 250 MB"),
    "book.docx": (zipped("word/document.xml", 26), "book.docx unpacks to more than 200 times"),
    "bomb.zip": (zipped("a.txt", 1, 10**9), "bomb.zip unpacks to more than 200 times"),
    "lying.zip": (zipped("a.txt", 1, 10), "lying.zip cannot be read"),
    "listing.zip": (long_listing, "listing.zip has a list of files longer than 50 MB"),
    "twice.zip": (zipped_gzip, "twice.zip unpacks to more than 200 times"),
    "long.mbox": (endless(b"From a\nSubject: a\n\n"), "line 1: the message holds more than 100 MB"),
    "lines.eml": (b"Subject: a\n" + b"\n" * 3_000_000, "a message of more than 2,000,000 lines"),
    "parts.eml": (MULTIPART % (0, 0) + b"\n--0\n" * DEEP, "more than 1,000 parts"),
    "deep.eml": (b"".join(MULTIPART % (n, n) for n in range(2000)), "or 30 levels"),
    "swollen.parquet": (swollen_parquet, "swollen.parquet unpacks to more than 200 times"),
    # Each of these would take minutes or more in a parser that reads anything twice.
    "prolog.xml": (b"<!><!--a>" * DEEP, "read 900000"),
    "subject.eml": (b"Subject:" + b" =?utf-8?q?a?=" * DEEP + b"\n\n", "read "),
    "names.csv": (b"text" + b",a" * 10_000 + b"\nb", "read 1"),
    "tags-book.html": (b"word" + b"<a " * DEEP, "read 300003"),
    "headings-book.html": (b"word</h1>" * 20_000, "read 119998"),
    "word-book.txt": (b"A" + b"b" * DEEP + b"!", "read 100002"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce a cap on memory")
def test_each_limit_under_a_cap_on_memory_and_time(tmp_path):
    for name, (content, _) in FILES.items():
        content(tmp_path / name) if callable(content) else (tmp_path / name).write_bytes(content)
    child = subprocess.run(
        [sys.executable, "-c", CAPPED, *FILES], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert child.returncode == 0, child.stderr
    assert {path.name for path in tmp_path.iterdir()} == set(FILES)
    outcomes = json.loads(child.stdout)
    assert {name: outcomes[name] for name, (_, words) in FILES.items() if words not in outcomes[name]} == {}


@pytest.mark.parametrize(
    ("content", "document", "message"),
    [
        ("a\n" + "b" * 400_000, "line", "line 2 is longer than 300,000 characters.*shorter lines"),
        ("word\n" * 70_000, "file", "as one document, is longer than.*--document line"),
        ("a\n\n" + "word\n" * 70_000, "paragraph", "line 3: the paragraph is longer than"),
    ],
    ids=["line", "file", "paragraph"],
)
def test_a_text_past_its_limit(write, reading, monkeypatch, content, document, message):
    monkeypatch.setattr(limits, "LONGEST_TEXT", 300_000)
    with pytest.raises(GemelError, match=message):
        list(read_texts(write("a.txt", content), reading(document=document)))


def test_nesting_up_to_the_limit_can_be_written_again(write, tmp_path):
    line = '{"text": "a", "x": ' + "[" * 199 + "]" * 199 + "}\n"
    rows = read_table(write("a.jsonl", line))
    write_table(tmp_path / "b.jsonl", rows.columns, (row.cells.values() for row in rows))
    assert (tmp_path / "b.jsonl").read_text() == line


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.parquet", "a.txt"])
def test_long_rows_stream_in_and_out(tmp_path, monkeypatch, name):
    """A table of books is not held in memory, although it has fewer rows than are usually looked at."""
    for module in ("table", "formats.parquet"):
        monkeypatch.setattr(f"gemel.data.{module}.HEAD_CHARACTERS", 100_000)
    path, texts = tmp_path / name, [f"{number} {'word ' * 4000}" for number in range(400)]
    if name == "a.parquet":
        pq.write_table(pa.table({"text": texts}), path)
    elif name == "a.txt":
        path.write_text("\n".join(texts))
    else:
        write_table(path, ["id", "text"], enumerate(texts))
    deque(read_texts(path), 0)  # so that imports are not counted
    tracemalloc.start()
    count = write_table(tmp_path / "out.jsonl", ["text"], ([row.cells["text"]] for row in read_table(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == len(texts)
    assert peak < sum(map(len, texts)) / 2
