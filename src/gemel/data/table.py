"""The one shape that every file takes once it is opened, and the text in its cells."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice, takewhile
from typing import TypeVar

from gemel.errors import GemelError

T = TypeVar("T")

HEAD_ROWS = 1000  # enough to show a file's layout, and few enough to hold while the rest streams
HEAD_CHARACTERS = 4_000_000  # where rows are long, fewer are held
SHORTEST_HEAD = 3  # a header and two rows
NAMES_SHOWN = 12  # a message stays readable on a few lines
NAME_LENGTH_SHOWN = 60


@dataclass(frozen=True, slots=True)
class Record:
    """One row. `line` counts from 1; in Parquet and a JSON array it is the number of the record."""

    cells: Mapping[str, object]
    line: int


@dataclass(frozen=True)
class Table:
    """An open file. Iterating streams its records, once. An empty file has no columns."""

    file: str
    columns: tuple[str, ...]
    records: Iterator[Record]
    plain: bool = False
    """The file is plain text: the columns are ours, not the user's."""
    whole: bool = False
    """The file is read as one document."""
    author: bool = False
    """The file is one author in PAN's layout."""
    folder: str | None = None
    """The class that the file's folder names."""
    split: str | None = None
    """The split that a folder above the file names, such as `train`."""

    def __iter__(self) -> Iterator[Record]:
        return self.records


def namesakes(column: str, columns: Sequence[str]) -> tuple[str, ...]:
    """Return `column` and those that repeat its name: `Comment` and `Comment (2)`."""
    repeats = takewhile(columns.__contains__, (f"{column} ({number})" for number in count(2)))
    return (column, *repeats)


def distinct_names(names: Iterable[str]) -> tuple[str, ...]:
    """Return column names. A missing one becomes `column 3`, and a repeated one `Comment (2)`."""
    distinct: dict[str, None] = {}
    counts = Counter[str]()
    for number, given in enumerate(names, 1):
        name = first = given or f"column {number}"
        while name in distinct:
            counts[first] += 1
            name = f"{first} ({counts[first] + 1})"
        distinct[name] = None
    return tuple(distinct)


def joined_text(cells: Mapping[str, object], columns: Sequence[str]) -> str:
    """Return the cells of `columns` as one text, with a blank line between them and gaps left out."""
    parts = []
    for column in columns:
        value = cells.get(column)
        if not isinstance(value, str):
            value = _as_text(value, column)
        if value:
            parts.append(value)
    return encodable("\n\n".join(parts))


def _as_text(value: object, column: str) -> str:
    if is_gap(value):
        return ""
    if isinstance(value, bytes) and b"\0" not in value:  # some databases write their strings to Parquet so
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        keys = listed(f"{column}.{key}" for key in value)
        raise GemelError(f"column {column!r} holds an object, not one text; give --text one of {keys}.")
    if isinstance(value, Iterable):
        raise GemelError(
            f"column {column!r} holds a value of type {type(value).__name__}, not one text; "
            "give each text a row of its own, or choose another column."
        )
    return str(value)


def is_gap(value: object) -> bool:
    """Whether the value is None, NaN, or a missing value of pandas, which is not imported for this."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return not isinstance(value, Iterable) and bool(value != value)


def encodable(text: str) -> str:
    """Return `text` with U+FFFD for each lone surrogate, such as a tweet cut inside an emoji leaves."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def peek(
    stream: Iterable[T], count: int = HEAD_ROWS, length: Callable[[T], int] = lambda element: 0
) -> tuple[list[T], Iterator[T]]:
    """Return the first `count` elements (fewer if they are long), and the stream as if none were taken."""
    rest, head, held = iter(stream), [], 0
    for element in islice(rest, count):
        head.append(element)
        if (held := held + length(element)) >= HEAD_CHARACTERS and len(head) >= SHORTEST_HEAD:
            break
    return head, chain(head, rest)


def listed(names: Iterable[object]) -> str:
    """Return names for a message: quoted, with control codes escaped, and cut short if many or long."""
    texts = [str(name) for name in names]
    shown = ", ".join(
        repr(text if len(text) <= NAME_LENGTH_SHOWN else "…" + text[-NAME_LENGTH_SHOWN:])
        for text in texts[:NAMES_SHOWN]
    )
    return shown if len(texts) <= NAMES_SHOWN else f"{shown} and {len(texts) - NAMES_SHOWN} more"
