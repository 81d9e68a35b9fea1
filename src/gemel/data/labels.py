"""Labels, from Python and from cells: all strings, all integers or all booleans, or sets of those."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.table import encodable, is_gap, listed
from gemel.data.values import frame_columns, iter_values
from gemel.errors import GemelError

Label = str | int

INTEGER_AS_FLOAT = re.compile(r"(-?\d+)[.,]0{1,2}")  # as pandas and spreadsheets write an integer
WHOLE_NUMBER = re.compile(r"([-+]?\d{1,30})(?:\.0*)?")
GAP_WORDS = {"na", "n/a", "#n/a", "nan", "null", "\\n", "-", "?"}  # how exports spell a missing value


class Tags(frozenset[Any]):
    """The label of a row in a column of tags. It prints as a JSON list, the same for equal sets."""

    def __repr__(self) -> str:
        return json.dumps(sorted(self, key=str), ensure_ascii=False)


def as_labels(y: Any) -> NDArray[Any]:
    """A vector of labels. Strings stay strings and integers integers; 2.0 counts as the integer 2."""
    if hasattr(y, "shape") and len(y.shape) == 2:
        if y.shape[1] != 1:
            raise GemelError(f"The labels have {y.shape[1]} columns; pass one label a row.")
        y = np.asarray(y)[:, 0]
    if isinstance(y, str | bytes | Mapping) or not isinstance(y, Iterable) or getattr(y, "ndim", 1) == 0:
        raise GemelError(f"Expected labels but got {type(y).__name__}; pass a list with one label a text.")
    labels = [
        _checked(value.item() if isinstance(value, np.generic) else value, row)
        for row, value in enumerate(iter_values(y))
    ]
    for row, label in enumerate(labels):
        if type(label) is not type(labels[0]):
            raise GemelError(
                f"The labels mix types: {labels[0]!r} in row 0 and {label!r} in row {row}; "
                "make them all strings or all integers."
            )
    return np.array(labels)


def as_label_columns(y: Any) -> dict[str, NDArray[Any]]:
    """Each column of `y` by its name or, where they have no names, by its number from 1."""
    if (frame := frame_columns(y)) is not None:
        return {name: _as_column(column) for name, column in frame.items()}
    if isinstance(y, Iterator) or getattr(y, "ndim", 1) == 2:
        y = y.tolist() if hasattr(y, "tolist") else list(y)
    if isinstance(y, list | tuple) and y and all(isinstance(row, Mapping) for row in y):
        names = dict.fromkeys(name for row in y for name in row)
        return {str(name): _as_column([row.get(name) for row in y]) for name in names}
    if not (isinstance(y, list | tuple) and y and all(isinstance(row, list | tuple) for row in y)):
        return {"1": _as_column(y)}
    if (row := next((at for at, row in enumerate(y) if not row or len(row) != len(y[0])), None)) is not None:
        raise GemelError(
            f"Row {row} has {len(y[row])} labels; give every row one label for each column, or a set of tags."
        )
    return {str(number): _as_column(column) for number, column in enumerate(zip(*y, strict=True), 1)}


def _as_column(y: Any) -> NDArray[Any]:
    """As `as_labels`, but sets become `Tags`."""
    is_vector = isinstance(y, list | tuple) or getattr(y, "ndim", None) == 1
    if not (is_vector and any(isinstance(row, set | frozenset) for row in y)):
        return as_labels(y)
    rows = []
    for row, tags in enumerate(y):
        if not isinstance(tags, set | frozenset):
            raise GemelError(
                f"Row {row} has {tags!r:.60} where others have tags; give a set, or set() for none."
            )
        rows.append(Tags(_checked(tag.item() if isinstance(tag, np.generic) else tag, row) for tag in tags))
    if len({type(tag) for tags in rows for tag in tags}) > 1:
        raise GemelError("The tags mix types; make them all strings or all integers.")
    return np.array(rows, object)


def match_classes(labels: Iterable[Any], classes: Sequence[Any]) -> list[Any]:
    """Return each label as the class that it spells: 1, "1", "1.0" and "True" are one. Others stay."""
    exact = {str(name): name for name in classes}
    by_number = defaultdict(list)
    for name in classes:
        if (number := _as_number(name)) is not None:
            by_number[number].append(name)
    clear: dict[int | None, Any] = {
        number: names[0] for number, names in by_number.items() if len(names) == 1
    }

    def match(label: Any) -> Any:
        if isinstance(label, Tags):
            return Tags(map(match, label))
        return exact.get(str(label), clear.get(_as_number(label), label))

    return list(map(match, labels))


def each_label(labels: Iterable[Any]) -> Iterator[Any]:
    """Yield the labels of a column, or each tag of each row. Unlabelled rows give none."""
    for label in labels:
        if isinstance(label, Tags):
            yield from sorted(label, key=str)
        elif label is not None:
            yield label


def _as_number(label: object) -> int | None:
    text = str(label).lower()
    return int(found[1]) if (found := WHOLE_NUMBER.fullmatch(text)) else {"false": 0, "true": 1}.get(text)


def _checked(value: object, row: int) -> str | int:
    if is_gap(value) or (isinstance(value, str) and not value.strip()):
        raise GemelError(f"There is no label in row {row}; label the row, or pass its text as unlabelled.")
    if isinstance(value, str):
        return encodable(str.__str__(value))
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float) and abs(value) < 2**63 and value == int(value):
        return int(value)
    raise GemelError(
        f"The label in row {row} is {value!r:.60}; give one string or integer a row, or a set of tags."
    )


def cell_label(value: object, place: str) -> str | int | float | None:
    """The label in a cell, without stray spaces, or None if the cell is empty."""
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    if is_gap(value):
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return int(value) if isinstance(value, float) and value.is_integer() else value
    if isinstance(value, list | dict):
        raise GemelError(f"{place} has several labels ({listed(value)}); keep one label a row.")
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    visible = encodable(text).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFC", visible).split()) or None


def spelling_key(label: object) -> str:
    """Equal for `Spam`, `spam` and `spam.`, and for `1.0` and `1`.

    `007` and `7` differ, and so do `1.1` and `1.10`.
    """
    name = unicodedata.normalize("NFKC", str(label)).lower()
    if whole := INTEGER_AS_FLOAT.fullmatch(name):
        return whole[1]
    return name[:-1] if name.endswith(".") and name[-2:-1].isalpha() else name
