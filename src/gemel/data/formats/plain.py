"""Plain text cut into documents, and fastText's `__label__` lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from gemel.data import limits
from gemel.data.decoding import joined_lines
from gemel.data.formats.delimited import has_header
from gemel.data.formats.input_file import InputFile
from gemel.data.table import Record, Table, peek

PLAIN_COLUMNS = ("file", "line", "text")
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?:\s+,(?=\s))?(?:\s+|$)")
SHORTER_DOCUMENTS = "pass --document line"
FEWEST_LINES = 200  # fewer lines say too little about a file's layout to question it
WRAPPED_LENGTHS = range(55, 82)  # of the full lines in a book or an e-mail


def read_plain(file: InputFile) -> Table:
    """Return a table with a row for each line, paragraph or file, as `--document` says."""
    head, lines = peek(file.lines, length=len)
    if not head and not file.in_folder:
        return Table(file.name, PLAIN_COLUMNS, iter(()), plain=True)
    if (unit := file.reading.document) == "auto":
        unit = "file" if file.in_folder else "line"
        _warn_if_unit_is_unlikely(head, file)
    return plain_table(cut_lines(lines, unit, file.name), file.name, whole=unit == "file")


def document_table(paragraphs: Iterable[str], file: InputFile) -> Table:
    """Return a table of a document's text, which is one row unless `--document` cuts it."""
    lines = (line for paragraph in paragraphs for line in (*paragraph.splitlines(), ""))
    unit = "file" if file.reading.document == "auto" else file.reading.document
    texts = ((line, text) for line, text in cut_lines(lines, unit, file.name) if text or line == 1)
    return plain_table(texts, file.name, whole=unit == "file")


def plain_table(texts: Iterable[tuple[int, str]], file: str, *, whole: bool = False) -> Table:
    """Return a table of texts, each given with the number of its first line."""
    records = (Record({"file": file, "line": line, "text": text}, line) for line, text in texts)
    return Table(file, PLAIN_COLUMNS, records, plain=True, whole=whole)


def cut_lines(lines: Iterable[str], unit: str, file: str) -> Iterator[tuple[int, str]]:
    """Yield each line, each paragraph or the whole file, with the number of its first line."""
    if unit == "line":
        yield from _by_line(lines)
    elif unit == "paragraph":
        yield from _by_paragraph(lines, file)
    else:
        yield 1, whole_text(lines, f"{file}, as one document,", SHORTER_DOCUMENTS)


def whole_text(lines: Iterable[str], place: str, remedy: str) -> str:
    return joined_lines(lines, limits.LONGEST_TEXT, place, remedy)


def is_fasttext(file: InputFile) -> bool:
    """Whether at least half of the lines open or close with a label, under no header."""
    labelled = sum(
        "__label__" in line
        and (line.lstrip().startswith("__label__") or line.rsplit(None, 1)[-1].startswith("__label__"))
        for line in file.head
    )
    return 2 * labelled >= len(file.head) > 0 and not has_header(file)


def read_fasttext(file: InputFile) -> Table:
    """Return a table of the lines, with their `__label__` words in a column `label`."""

    def record(line: int, content: str) -> Record:
        labels = list(dict.fromkeys(FASTTEXT_LABEL.findall(content)))
        label = labels if len(labels) > 1 else "".join(labels)
        text = FASTTEXT_LABEL.sub("", content).strip()
        return Record({"file": file.name, "line": line, "text": text, "label": label}, line)

    records = (record(line, content) for line, content in _by_line(file.lines))
    return Table(file.name, (*PLAIN_COLUMNS, "label"), records, plain=True)


def _by_line(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Blank lines count, so that results line up with the file, except those at its end."""
    last = 0
    for number, line in enumerate(lines, 1):
        if line and not line.isspace():
            for blank in range(last + 1, number):
                yield blank, ""
            yield number, line
            last = number


def _by_paragraph(lines: Iterable[str], file: str) -> Iterator[tuple[int, str]]:
    for filled, run in groupby(enumerate(lines, 1), key=lambda numbered: bool(numbered[1].strip())):
        if filled:
            ((number, _),), numbered = peek(run, 1)
            texts, place = (text for _, text in numbered), f"{file}, line {number}: the paragraph"
            yield number, whole_text(texts, place, SHORTER_DOCUMENTS)


def _warn_if_unit_is_unlikely(head: Sequence[str], file: InputFile) -> None:
    """The rule for `auto` never depends on the content, but says so where it is likely to be wrong."""
    if len(head) < FEWEST_LINES:
        return
    filled = [line for line in head if line.strip()]
    wrapped = 2 * sum(len(line) in WRAPPED_LENGTHS for line in filled) > len(filled)
    if file.in_folder and not wrapped and len(filled) == len(head):
        file.reading.notify(
            f"{file.name} was read as one document; if each line is one, pass --document line."
        )
    if not file.in_folder and wrapped and len(filled) < len(head):
        file.reading.notify(
            f"{file.name} looks like wrapped prose but was read as a document a line; "
            "pass --document paragraph or --document file to keep its sentences whole."
        )
