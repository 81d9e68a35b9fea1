"""Finding columns by the names that the user gave, dotted ones included, or else by their usual names."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.table import Record, Table, listed, namesakes, peek
from gemel.errors import GemelError

TEXT_NAMES = frozenset(
    """text texts sentence document content body review message comment tweet post description abstract
    utterance query question feedback texto texte testo tekst текст 文本 テキスト""".split()  # noqa: SIM905
)
LABEL_NAMES = frozenset(
    """label labels class category target sentiment intent topic tag polarity y
    etiqueta categoría kategorie klasse catégorie classe метка 标签 ラベル""".split()  # noqa: SIM905
)
CLINICAL_LABEL_NAMES = frozenset({"diagnosis", "outcome"})  # labels where no other column is
SET_NAMES = frozenset({"tweets", "posts", "messages", "documents", "comments", "reviews", "tickets", "items"})
BOOKKEEPING_NAMES = frozenset(
    {"id", "set id", "index", "split", "date", "file", "path", "url", "line", "drawn"}
)
# Ids, and the columns without a name: ours, and the index that pandas saves.
NUMBERING = re.compile(r".* id|(?:column|unnamed|index level) \d+")
CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
LONGEST_NAME = 200  # forms put a whole question in the header; a longer cell is a text


class NoLabelsError(GemelError):
    """The files hold no labelled row."""


class UnclearColumnError(GemelError):
    """No column, or more than one, has a usual name."""


def plain_name(name: str) -> str:
    """`name` without what varies between exports: case, spacing, and our mark on a repeated name."""
    name = unicodedata.normalize("NFKC", re.sub(r" \(\d+\)$", "", name)).casefold()
    return " ".join(re.split(r"[\W_]+", name)).strip() or name.strip()


def is_text_name(name: str) -> bool:
    """Whether a column's name is a usual one for texts, such as `review` or `tweetText`."""
    plain = plain_name(CAMEL_HUMP.sub(" ", name))
    first, _, last = plain.rpartition(" ")
    return plain in TEXT_NAMES or (last in ("text", "body") and first not in LABEL_NAMES and " " not in first)


def has_label_name(column: str) -> bool:
    return plain_name(column) in LABEL_NAMES | CLINICAL_LABEL_NAMES


def is_known_name(name: str, reading: Reading) -> bool:
    """Whether a cell that holds `name` is likely to be part of a header."""
    if len(name) > LONGEST_NAME:
        return False
    given = [*reading.text, *reading.remembered.text, *reading.labels, *reading.meta]
    given += filter(None, [reading.set, reading.visit])
    return is_text_name(name) or plain_name(name) in LABEL_NAMES or _key(name) in map(_key, given)


def names_among(cells: Iterable[str], reading: Reading) -> int:
    """Return how many of a row's cells are known column names. `id` and the like count only beside one."""
    short = {cell for cell in cells if len(cell) <= LONGEST_NAME}
    known = {cell for cell in short if is_known_name(cell, reading)}
    return len(known) and len(known) + sum(plain_name(cell) in BOOKKEEPING_NAMES for cell in short - known)


def _key(name: str) -> str:
    return plain_name(name).replace(" ", "")


def named_column(name: str, columns: Sequence[str], file: str, flag: str) -> str:
    """Return the one column that `name` stands for, or raise an error that names the `flag`."""
    if len(found := matches(name, columns)) != 1:
        raise UnclearColumnError(
            f"{file} has no column {name!r}; add it, or give {flag} one of {listed(columns)}."
        )
    return found[0]


def text_columns(
    columns: Sequence[str], reading: Reading, file: str, flag: str = "--text"
) -> tuple[str, ...]:
    """Return the text columns: those named, those remembered, or the one with a usual name."""
    if reading.text:
        return tuple(
            dict.fromkeys(each for name in reading.text for each in _text_named(name, columns, file, flag))
        )
    remembered = [matches(name, columns) for name in reading.remembered.text]
    if remembered and all(len(found) == 1 for found in remembered):
        return tuple(found[0] for found in remembered)
    others = (*reading.labels, reading.set or reading.remembered.set, reading.visit, *reading.meta)
    taken = {column for name in others for column in matches(name, columns)}
    free = [column for column in columns if column not in taken]
    left = [column for column in free if plain_name(column) not in LABEL_NAMES | BOOKKEEPING_NAMES]
    found = (
        [column for column in free if plain_name(column) == "text"]
        or [column for column in free if is_text_name(column)]
        or [column for column in free if plain_name(column) in SET_NAMES]
        or [column for column in left if not NUMBERING.fullmatch(plain_name(column))]
        or left
    )
    if len(found) > 1 and namesakes(found[0], columns) == tuple(found):
        return tuple(found)
    if len(found) != 1:
        raise _unclear("text", columns, file, flag)
    if len(columns) > 1 and not is_text_name(found[0]) and plain_name(found[0]) not in SET_NAMES:
        reading.notify(
            f"{file}: {found[0]!r}, the one column left, was read as the text; {flag} picks another."
        )
    return (found[0],)


def subject_column(
    text: str, columns: Sequence[str], head: Sequence[Mapping[str, object]], reading: Reading
) -> list[str]:
    """Return the column of subject lines, if `text` is a message's body. Participants' ids are none."""
    prefix, _, name = plain_name(CAMEL_HUMP.sub(" ", text)).rpartition(" ")
    others = (*reading.labels, *reading.remembered.labels, reading.set, reading.visit, *reading.meta)
    free = [column for column in columns if not any(matches(each, [column]) for each in others)]
    if name == "body":
        subjects = f"{prefix} subject", "subject", f"{prefix} title", "title"  # `email_body` has the first
        return [column for subject in subjects for column in matches(subject, free)][:1]
    found = matches("subject", free)[:1] if name in ("message", "description", "content") else []
    return [column for column in found if any(" " in str(cells.get(column)).strip() for cells in head)]


def _text_named(name: str, columns: Sequence[str], file: str, flag: str) -> tuple[str, ...]:
    """Return all the columns of that name. `Comment (1)` picks only the first of them."""
    if name not in columns and (first := name.removesuffix(" (1)")) != name and first in columns:
        return (first,)
    found = matches(name, columns)
    is_one_name = found and {*found} <= {*namesakes(found[0], columns)}
    return namesakes(found[0] if is_one_name else named_column(name, columns, file, flag), columns)


def label_column(columns: Sequence[str], file: str, taken: Sequence[str]) -> str:
    """The column with a usual name for labels, of those not `taken` for another purpose."""
    free = [column for column in columns if column not in taken]
    found = (
        [column for column in free if plain_name(column) == "label"]
        or [column for column in free if plain_name(column) in LABEL_NAMES]
        or [column for column in free if plain_name(column) in CLINICAL_LABEL_NAMES]
        or [column for column in free if plain_name(column) == "tags"]
    )
    if not free:
        raise NoLabelsError(
            f"{file} has no column beside {listed(columns)}; add one called 'label', or run gemel label."
        )
    if len(found) != 1:
        raise _unclear("label", columns, file, "--label")
    return found[0]


def matches(name: str | None, columns: Sequence[str]) -> list[str]:
    """Return the `columns` that `name` stands for: itself, or else those that differ in case or spacing."""
    if name is None:
        return []
    if name in columns:
        return [name]
    alike = [column for column in columns if _key(column) == _key(name)]
    return [column for column in alike if plain_name(column) == plain_name(name)] or alike


def _unclear(role: str, columns: Sequence[str], file: str, flag: str) -> GemelError:
    no_header = flag.startswith("--") and not any(
        is_known_name(column, DEFAULT_READING) or plain_name(column) in BOOKKEEPING_NAMES
        for column in columns
    )
    return UnclearColumnError(
        f"{file}: it is unclear which of the columns {listed(columns)} holds the {role}; name it with {flag}"
        + (", or give its number if the file has no header." if no_header else ".")
    )


def named_columns(reading: Reading) -> list[str]:
    """Return every column name that the user gave, or that a classifier remembers."""
    known = reading.remembered
    names = (*reading.text, *reading.labels, *reading.meta, *known.text, *known.labels)
    return [*names, *filter(None, (reading.set, reading.visit, reading.path, known.set, known.visit))]


def with_nested_columns(table: Table, names: Iterable[str]) -> Table:
    """Add a column for each dotted name that reaches a value. A number counts a list's members from 0."""
    dotted = [name for name in dict.fromkeys(names) if "." in name and name not in table.columns]
    if not dotted or table.plain:
        return table
    head, records = peek(table)
    found = [name for name in dotted if any(_reach(record.cells, name) is not None for record in head)]
    widened = (
        Record({**record.cells, **{name: _reach(record.cells, name) for name in found}}, record.line)
        for record in records
    )
    return replace(table, columns=(*table.columns, *found), records=widened)


def _reach(value: object, name: str) -> object:
    for key in name.split("."):
        if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            value = value.get(key) if isinstance(value, Mapping) else None
    return value
