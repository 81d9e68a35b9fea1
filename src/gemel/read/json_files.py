"""JSON Lines, streamed, and JSON in the layouts that programs write."""

import json
from collections.abc import Iterable
from typing import Any

from gemel.errors import GemelError
from gemel.read.columns import UnclearColumnError, is_text_name
from gemel.read.table import Record, Table, peek

DECODER = json.JSONDecoder(strict=False)  # takes a raw tab inside a string
WRAPPER_KEYS = {"data", "rows", "records", "items", "results"}  # beside these, a description is no row


def json_table(lines: Iterable[str], file: str, *, by_line: bool = False) -> Table:
    """The content tells the two apart, because either is often saved under the other's ending.

    Only a file of one object on one line could be both, and `by_line` says which it is.
    """
    head, lines = peek(lines)
    filled = [line for line in head if line.strip()]
    one_document = len(filled) == 1 and not (by_line and filled[0].lstrip().startswith("{"))
    if one_document or (filled and not is_json(filled[0])):
        values = _rows_of(_parsed("\n".join(lines), file, 1))
        records = (_record(value, file, number) for number, value in enumerate(values, 1))
    else:
        numbered = ((number, line) for number, line in enumerate(lines, 1) if line and not line.isspace())
        records = (_record(_parsed(line, file, number), file, number) for number, line in numbered)
    first, every = peek(records)
    return Table(file, tuple({key: None for record in first for key in record.cells}), every)


def is_json(line: str) -> bool:
    try:
        DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _parsed(text: str, file: str, line: int) -> Any:
    try:
        if text.startswith("{"):  # the usual line, without the cost of looking for spaces round it
            value, end = DECODER.raw_decode(text)
            if end == len(text):
                return value
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        cause, line = f"{error.msg.removesuffix(' at')} at column {error.colno}", line + error.lineno - 1
    except (ValueError, RecursionError):
        cause = "a number is too long or the nesting too deep"
    raise GemelError(f"{file}, line {line}: this is not valid JSON ({cause}); mend or remove it.")


def _record(value: object, file: str, line: int) -> Record:
    if isinstance(value, dict):
        return Record(value, line)
    if isinstance(value, str) or value is None:
        return Record({"text": value}, line)
    raise UnclearColumnError(
        f'{file}, record {line}: this is no object or text; write it as {{"text": "..."}}.'
    )


def _rows_of(document: Any) -> list[Any]:
    """The rows of an array, of an object that wraps one, or of an object of columns or of rows."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    texts = [key for key, value in document.items() if isinstance(value, str) and is_text_name(key)]
    if "text" in texts or (texts and WRAPPER_KEYS.isdisjoint(document)):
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
        keys = {key: None for column in values for key in column}
        return [{name: column.get(key) for name, column in document.items()} for key in keys]
    return [document] if document else []


def _are_all(values: object, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)
