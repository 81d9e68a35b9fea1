"""JSON Lines, streamed, and JSON documents: an array of objects, or an object that holds the rows."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gemel.data import limits
from gemel.data.columns import UnclearColumnError, is_text_name
from gemel.data.decoding import joined_lines
from gemel.data.formats.input_file import InputFile
from gemel.data.table import Record, Table, peek
from gemel.errors import GemelError

ENDINGS = (".json", ".jsonl", ".ndjson")
DECODER = json.JSONDecoder(strict=False)  # takes a raw tab inside a string
WRAPPER_KEYS = {"data", "rows", "records", "items", "results"}  # beside these, a description is no row
ARRAY_OF_OBJECTS = re.compile(r'\s*+\[\s*+{\s*+"')


def is_json(file: InputFile) -> bool:
    if file.reading.document != "auto" or not file.head:
        return False
    if file.head[0].startswith("{"):
        return all(map(_is_value, file.head[:2]))
    return not file.in_folder and bool(ARRAY_OF_OBJECTS.match("".join(line[:100] for line in file.head[:3])))


def read_json(file: InputFile) -> Table:
    """Return a table with a row for each object of JSON Lines or of a JSON document."""
    if _has_a_row_a_line(file):
        head, lines = peek(file.lines, length=len)
        filled = ((number, line) for number, line in enumerate(lines, 1) if line and not line.isspace())
        rows: Iterator[tuple[int, Any]] = ((at, _parse(line, file.name, at)) for at, line in filled)
        first, records = peek((_record(row, file.name, at) for at, row in rows), len(head))
    else:
        text = joined_lines(file.lines, limits.LARGEST_WHOLE, file.name, "save it as JSON Lines")
        rows = enumerate(_document_rows(_parse(text, file.name, 1)) if text.strip() else [], 1)
        first, records = peek(_record(row, file.name, at) for at, row in rows)
    return Table(file.name, tuple({key: None for record in first for key in record.cells}), records)


def _has_a_row_a_line(file: InputFile) -> bool:
    """The content decides, because either form is often saved under the other's ending.

    Only a file of one object on one line could be both.
    """
    if len(file.head) == 1:
        return file.ending in ENDINGS[1:] and file.head[0].lstrip().startswith("{")
    return bool(file.head) and _is_value(file.head[0])


def _is_value(line: str) -> bool:
    try:
        DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _parse(text: str, file: str, line: int) -> Any:
    """Return the value of `text`, which starts on `line`."""
    try:
        value = DECODER.decode(text)
        if text.count("[") + text.count("{") <= limits.DEEPEST_NESTING or not _is_too_deep([value]):
            return value
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise _invalid(file, line + error.lineno - 1, cause) from None
    except ValueError:
        raise _invalid(file, line, "a number has thousands of digits") from None
    except RecursionError:
        pass
    excess = f"opens a nesting of more than {limits.DEEPEST_NESTING} levels"
    raise limits.past_limit(f"{file}, line {line}", excess, "flatten or remove it")


def _invalid(file: str, line: int, cause: str) -> GemelError:
    return GemelError(f"{file}, line {line}: this is not valid JSON ({cause}); correct or remove it.")


def _is_too_deep(level: list[Any]) -> bool:
    for _ in range(limits.DEEPEST_NESTING):
        inner = (
            each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)
        )
        if not (level := [value for values in inner for value in values if type(value) in (dict, list)]):
            return False
    return True


def _record(value: object, file: str, line: int) -> Record:
    if isinstance(value, dict):
        return Record(value, line)
    if isinstance(value, str) or value is None:
        return Record({"text": value}, line)
    raise UnclearColumnError(
        f'{file}, record {line}: this is no object or text; write it as {{"text": "..."}}.'
    )


def _document_rows(document: Any) -> list[Any]:
    """Return the rows of an array, of an object that wraps one, or of any other layout of pandas."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    texts = [key for key, value in document.items() if isinstance(value, str) and is_text_name(key)]
    is_task = "id" in document and any(isinstance(document.get(key), dict) for key in ("data", "task"))
    if is_task or "text" in texts or (texts and WRAPPER_KEYS.isdisjoint(document)):
        return [document]
    values = list(document.values())
    if _are_all(document.get("columns"), str) and _are_all(document.get("data"), list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    if len(wrapped := [value for value in values if _are_all(value, dict)]) == 1:
        return list(wrapped[0])
    if _are_all(values, list) and len(set(map(len, values))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if _are_all(values, dict):
        if not any(map(is_text_name, document)) and not all(map(str.isdecimal, values[0])):
            return [{"id": key, **row} for key, row in document.items()]
        rows: dict[str, dict[str, object]] = {}
        for name, column in document.items():
            for key, value in column.items():
                rows.setdefault(key, {})[name] = value
        return list(rows.values())
    return [document] if document else []


def _are_all(values: object, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)
