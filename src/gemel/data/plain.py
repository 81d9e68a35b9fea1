"""Plain text cut into documents, and fastText's `__label__` lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from gemel.data import limits
from gemel.data.lines import joined_lines
from gemel.data.reading import Reading
from gemel.data.table import Record, Table, peek

PLAIN_COLUMNS = ("file", "line", "text")
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?:\s+,(?=\s))?(?:\s+|$)")
SHORTER_DOCUMENTS = "pass --document line"
TELLING_LINES = 200  # fewer lines say too little about a file's layout to question it
WRAPPED_LENGTHS = range(55, 82)  # of the full lines in a book or an e-mail


def plain_table(lines: Iterable[str], file: str, reading: Reading, *, in_folder: bool) -> Table:
    document = reading.document
    head, lines = peek(lines, length=len)
    if not head and not in_folder:
        return Table(file, PLAIN_COLUMNS, iter(()), plain=True)
    if document == "auto":
        document = "file" if in_folder else "line"
        _question_layout(head, file, reading, in_folder=in_folder)
    cut = {"file": _whole(lines, file), "line": _by_line(lines), "paragraph": _by_paragraph(lines, file)}
    records = (Record({"file": file, "line": line, "text": text}, line) for line, text in cut[document])
    return Table(file, PLAIN_COLUMNS, records, plain=True)


def is_fasttext(head: Sequence[str]) -> bool:
    """Whether at least half of the lines open or close with a label."""
    labelled = sum(
        "__label__" in line
        and (line.lstrip().startswith("__label__") or line.rsplit(None, 1)[-1].startswith("__label__"))
        for line in head
    )
    return labelled > 0 and 2 * labelled >= sum(bool(line.strip()) for line in head)


def fasttext_table(lines: Iterable[str], file: str) -> Table:
    def record(line: int, content: str) -> Record:
        labels = list(dict.fromkeys(FASTTEXT_LABEL.findall(content)))
        label = labels if len(labels) > 1 else "".join(labels)
        text = FASTTEXT_LABEL.sub("", content).strip()
        return Record({"file": file, "line": line, "text": text, "label": label}, line)

    records = (record(line, content) for line, content in _by_line(lines))
    return Table(file, (*PLAIN_COLUMNS, "label"), records, plain=True)


def _whole(lines: Iterable[str], file: str) -> Iterator[tuple[int, str]]:
    yield 1, joined_lines(lines, limits.LONGEST_TEXT, f"{file}, as one document,", SHORTER_DOCUMENTS)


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
            yield number, joined_lines(texts, limits.LONGEST_TEXT, place, SHORTER_DOCUMENTS)


def _question_layout(head: Sequence[str], file: str, reading: Reading, *, in_folder: bool) -> None:
    """The rule for `auto` never depends on the content, but says so where it is likely to be wrong."""
    if len(head) < TELLING_LINES:
        return
    filled = [line for line in head if line.strip()]
    wrapped = 2 * sum(len(line) in WRAPPED_LENGTHS for line in filled) > len(filled)
    if in_folder and not wrapped and len(filled) == len(head):
        reading.notify(f"{file} was read as one document; if each line is one, pass --document line.")
    if not in_folder and wrapped and len(filled) < len(head):
        reading.notify(
            f"{file} looks like wrapped prose but was read as a document a line; "
            "pass --document paragraph or --document file to keep its sentences whole."
        )
