"""Writing results: CSV and TSV that a spreadsheet opens safely, JSON Lines, and PAN's answers."""

import csv
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from gemel.errors import GemelError
from gemel.storage.atomic import atomic_folder, atomic_write

# A spreadsheet runs a cell that opens like this. Apostrophes count too, so that reading can undo the guard.
# A negative number is no formula, and stays a number.
FORMULA = re.compile(r"(?!-\d++(?:[.,]\d++)?(?:[eE][-+]?\d++)?\Z)'*[=+\-@]")
TERMINAL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
SEPARATORS = {".csv": ",", ".tsv": "\t"}
JSON_LINES = (".jsonl", ".ndjson")

Write = Callable[[str], object]


def write_table(path: Path | None, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    """Stream `rows` to `path`, or as CSV to standard output, and return their number.

    The file appears whole or not at all.
    """
    if path is None:
        count = _write_delimited(_standard_output(), columns, rows, ",", "\n")
        sys.stdout.flush()
        return count
    ending = path.suffix.lower()
    if ending not in (*SEPARATORS, *JSON_LINES):
        raise GemelError(f"{path} has no ending that tells its format; use .csv, .tsv or .jsonl.")
    with (
        atomic_write(path) as draft,
        draft.open("x", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        if ending in JSON_LINES:
            return _write_json_lines(file.write, columns, rows)
        file.write("\ufeff")  # without this mark, Excel takes UTF-8 for the local code page
        return _write_delimited(file.write, columns, rows, SEPARATORS[ending], "\r\n")


def _standard_output() -> Write:
    """A terminal is shown control codes as escapes. A pipe gets UTF-8, whatever the local code page."""
    stream = sys.stdout
    if stream.isatty() or not hasattr(stream, "buffer"):
        encoding = stream.encoding or "utf-8"

        def show(text: str) -> int:
            inert = TERMINAL_CODES.sub(lambda code: f"\\x{ord(code[0]):02x}", text)
            return stream.write(inert.encode(encoding, "backslashreplace").decode(encoding))

        return show
    stream.flush()
    return lambda text: stream.buffer.write(text.encode("utf-8", "backslashreplace"))


def _write_delimited(
    write: Write, columns: Sequence[str], rows: Iterable[Sequence[object]], separator: str, line_end: str
) -> int:
    class Lines:  # the csv module quotes only the line ends that it writes, so it is always given both
        def write(self, line: str) -> object:
            return write(line.removesuffix("\r\n") + line_end)

    writer = csv.writer(Lines(), delimiter=separator)
    writer.writerow(map(_cell, columns))
    count = 0
    for row in rows:
        writer.writerow(map(_cell, row))
        count += 1
    return count


def _cell(value: object) -> object:
    if not isinstance(value, str):
        value = _plain(value)
    if isinstance(value, str):
        return "'" + value if FORMULA.match(value) else value
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _write_json_lines(write: Write, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    count = 0
    for row in rows:
        write(encode(dict(zip(columns, map(_plain, row), strict=True))) + "\n")
        count += 1
    return count


def _plain(value: object) -> object:
    """`value` in JSON's types. NaN is a gap; dates, decimals and the like are their text."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, set | frozenset):
        return _plain(sorted(value, key=str))
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def write_answers(folder: Path, answers: Iterable[Mapping[str, str]], *, force: bool) -> int:
    """Write an XML file for each answer, the attributes of a PAN `<author>`, and return their number."""
    count = 0
    with atomic_folder(folder, force=force) as draft:
        for answer in answers:
            if (path := draft / f"{answer['id']}.xml").exists():
                raise GemelError(f"Two authors are called {answer['id']!r}; predict one folder at a time.")
            path.write_bytes(ElementTree.tostring(ElementTree.Element("author", dict(answer))) + b"\n")
            count += 1
    return count
