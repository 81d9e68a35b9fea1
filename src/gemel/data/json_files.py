"""JSON Lines, streamed, and JSON in the layouts that programs write."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gemel.data import limits
from gemel.data.columns import UnclearColumnError, is_text_name
from gemel.data.lines import joined_lines
from gemel.data.table import HEAD_ROWS, Record, Table, peek
from gemel.errors import GemelError

DECODER = json.JSONDecoder(strict=False)  # takes a raw tab inside a string
WRAPPER_KEYS = {"data", "rows", "records", "items", "results"}  # beside these, a description is no row
BETWEEN_VALUES = re.compile(r"\s*+,?\s*+")


def json_table(lines: Iterable[str], file: str, *, by_line: bool = False) -> Table:
    """The content tells the two apart, because either is often saved under the other's ending.

    Only a file of one object on one line could be both, and `by_line` says which it is.
    """
    head, lines = peek(lines, length=len)
    filled = [line for line in head if line and not line.isspace()]
    if _is_one_document(filled, by_line):
        text = joined_lines(lines, limits.LARGEST_WHOLE, file, "save it as JSON Lines, one object a line")
        values = _values(text, file, 1)
        rows = _rows_of(values[0]) if len(values) == 1 else values
        first, every = peek(_record(value, file, number) for number, value in enumerate(rows, 1))
    else:
        first, every = peek(_by_line(lines, file), len(filled) or HEAD_ROWS)
    return Table(file, tuple({key: None for record in first for key in record.cells}), every)


def _is_one_document(filled: Sequence[str], by_line: bool) -> bool:
    if len(filled) <= 1:
        return bool(filled) and not (by_line and filled[0].lstrip().startswith("{"))
    return not is_json(filled[0]) and not (len(filled) > 2 and all(map(is_json, filled[1:3])))


def _by_line(lines: Iterable[str], file: str) -> Iterator[Record]:
    """A line may hold two objects where files without a last line end were joined."""
    for number, line in enumerate(lines, 1):
        for value in _values(line, file, number):
            yield _record(value, file, number)


def is_json(line: str) -> bool:
    try:
        DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _values(text: str, file: str, line: int) -> list[Any]:
    """The values that follow each other in `text`, which starts on `line`. jq writes several."""
    values, end = [], len(text) - len(text.lstrip())
    try:
        while end < len(text):
            value, end = DECODER.raw_decode(text, end)
            values.append(value)
            if end < len(text) and (gap := BETWEEN_VALUES.match(text, end)):
                end = gap.end()
                if end < len(text) and not (isinstance(value, dict) and text[end] == "{"):
                    raise json.JSONDecodeError("Extra data", text, end)
        if text.count("[") + text.count("{") <= limits.DEEPEST_NESTING or not _is_too_deep(values):
            return values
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
    return GemelError(f"{file}, line {line}: this is not valid JSON ({cause}); mend or remove it.")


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
        rows: dict[str, dict[str, object]] = {}
        for name, column in document.items():
            for key, value in column.items():
                rows.setdefault(key, {})[name] = value
        return list(rows.values())
    return [document] if document else []


def _are_all(values: object, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)
