"""Fuzz one of gemel's parsers: only `GemelError` may come out, and no input may take long.

    pip install atheris
    python -m benchmarks.faults.fuzz tables -max_total_time=180

Flags after the parser's name go to libFuzzer, which saves a failing input as `crash-...` or `timeout-...`.
An input's first byte picks the file's ending, and its second the settings.
"""

import io
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["gemel"]):
    from gemel.data import Reading, load_dataset, read_batches
    from gemel.data.conllu import read_conllu
    from gemel.data.markup import strip_markup
    from gemel.data.word_vectors import read_word_vectors
    from gemel.errors import GemelError
    from gemel.reuse.books import read_books
    from gemel.storage.tables import write_table
    from gemel.text.mail import strip_replies, strip_signature

SETTINGS = [{}, {"text": ("2",), "label": "1"}, {"set": "id"}, {"document": "paragraph"}]
SETTINGS += [{"encoding": "cp932"}, {"encoding": "utf-16"}, {"text": ("id", "text")}]
TABLE = 'Title\n\nid,text,label\n1,"a ""b"",\nc",pos\n2,é \\"d,neg\n'
PLAY = (
    "Title: A\n*** START OF THE PROJECT GUTENBERG EBOOK ***\nCHARACTERS\n\nACT I\n\nSCENE II. A hall.\n\n"
    "ANNE.\nWho?\n\nTOM.\nI. [Exit]\n\nCHAPTER 1\n\n1:1 In the\n\n<a. 1> Arma\nEnd of Project Gutenberg"
)
PAGE = '<meta charset="latin1"><h1>A</h1><pre>b &amp; c&#233;\n\nd</pre><span class="pagenum">1</span>'
TEI = (
    '<!DOCTYPE TEI [<!ENTITY a "b">]><TEI><titleStmt><title>T</title></titleStmt><div type="act" n="1">'
    '<head>H</head><sp who="a"><speaker>A</speaker><l n="1">b &a; <![CDATA[c]]></l><l>d</l></sp></div></TEI>'
)
PACKAGE = '<package><manifest><item id="a" href="a"/></manifest><spine><itemref idref="a"/></spine></package>'
SEEDS = {
    ".csv": "sep=,\n" + TABLE,
    ".tsv": TABLE.replace(",", "\t"),
    ".txt": "__label__a one\n" + TABLE,
    ".json": '{"columns": ["text"], "data": [["a"]], "text": {"0": "b"}, "label": [1.5, null]}',
    ".jsonl": '{"text": "a\\n\\ud83d", "label": 1, "id": 2}\n{"text": ["b", {"text": "c"}], "label": true}\n',
    ".xml": '<?xml version="1.0"?><author lang="en"><document>a &amp; b</document></author>',
    ".conllu": "# a\n1-2\tdon't\t_\t_\n1\tdo\tdo\tAUX\n2\tnot\tnot\tPART\n\n",
    ".vec": "2 2\na 0.5 -1e3\nb 1 2\n",
    ".eml": "Subject: a\n\nHi Ann,\n<p>b &lt;</p>\nBest regards,\nTom\n\nOn 1 May 2020, Ann wrote:\n> c",
    ".md": PLAY,
    ".tess": PLAY,
    ".html": PAGE,
    ".tei": TEI,
    ".epub": PACKAGE + "\0" + PAGE,
    ".docx": '<d><p><pPr><pStyle val="Heading1"/></pPr><t>A</t></p><p><t>b</t><br/></p></d>\0<styles/>',
}
# The fuzzer cannot see into regular expressions, so it is told what they look for.
WORDS = """text label id set_id review data rows sep= __label__ ::: "" \\" \\ud83d \ufeff \r \x1a NaN 1e999
    CHAPTER ACT SCENE Book IV. 3:16 [Exit] Enter Contents <br> <script> <!-- <![CDATA[ &#x110000; &nbsp;
    <note> <choice> <lb/> <pb/> </div> break="no" From: wrote: -----"""
MEMBERS = {".epub": ("package", "a"), ".docx": ("word/document.xml", "word/styles.xml")}
CONTAINER = '<container><rootfile full-path="package"/></container>'


def tables(path, reading):
    with suppress(GemelError):
        load_dataset(path, reading=reading)
    for batch in read_batches(path, reading):
        write_table(None, batch.columns, map(batch.row_cells, range(len(batch))))


def books(path, reading):
    for book in read_books(path, reading):
        for segment in book.segments:
            passage = book.passage(segment.start, segment.end)
            assert 1 <= passage.line <= passage.end_line, passage
            assert 0 <= passage.start < passage.end, passage


def others(path, reading):
    if path.suffix == ".eml":
        strip_signature(strip_replies(strip_markup(path.read_text("utf-8", "replace"))))
    else:
        read_conllu(path, reading) if path.suffix == ".conllu" else read_word_vectors(path)


PARSERS = {
    "tables": (tables, [".csv", ".tsv", ".txt"]),
    "records": (tables, [".json", ".jsonl", ".xml"]),
    "books": (books, [".md", ".tess", ".csv", ".jsonl"]),
    "markup": (books, [".html", ".tei", ".epub", ".docx"]),
    "others": (others, [".conllu", ".vec", ".eml"]),
}


def zipped(content, names):
    """The parts between NUL bytes are the members, for a mutated zip file would only ever be damaged."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("META-INF/container.xml", CONTAINER)
        for name, part in zip(names, content.split(b"\0"), strict=False):
            archive.writestr(name, part)
    return packed.getvalue()


def main():
    parse, endings = PARSERS[sys.argv[1]]
    folder = Path(tempfile.mkdtemp())
    (corpus := folder / "corpus").mkdir()
    for number, ending in enumerate(endings):
        (corpus / str(number)).write_bytes(bytes([number, 0]) + SEEDS[ending].encode())

    def try_input(data):
        kind, choice = data[:2].ljust(2, b"\0")
        path = folder / f"input{endings[kind % len(endings)]}"
        path.write_bytes(zipped(data[2:], MEMBERS[path.suffix]) if path.suffix in MEMBERS else data[2:])
        with suppress(GemelError):
            parse(path, Reading(**SETTINGS[choice % len(SETTINGS)]))

    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS.split(" "))
    (words := folder / "words").write_text("".join(f'"{word}"\n' for word in escaped if word))
    flags = [f"-dict={words}", "-len_control=0", "-max_len=1000", "-timeout=20", "-close_fd_mask=1"]
    warnings.simplefilter("ignore")
    atheris.Setup([sys.argv[0], str(corpus), *flags, *sys.argv[2:]], try_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
