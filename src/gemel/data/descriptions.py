"""A file of classes: a table of names and descriptions, or a plain list with a class on each line."""

import re
from collections.abc import Iterator
from pathlib import Path

from gemel.data.columns import LABEL_NAMES, plain_name
from gemel.data.files import Location
from gemel.data.formats import TABLE_ENDINGS, read_table, read_text
from gemel.data.labels import cell_label
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.table import joined_text
from gemel.errors import GemelError

AFTER_NAME = re.compile(r":\s|:$|\N{FULLWIDTH COLON}|\t")
BULLET, HEADING = re.compile(r"^[-*•]\s+"), re.compile(r"#+ ")


def read_descriptions(path: Location, reading: Reading = DEFAULT_READING) -> dict[str, str]:
    """Return each class's description, which may be empty. A line of a list is `name` or `name: text`."""
    found: dict[str, str] = {}
    for place, cell, text in _read_rows(
        Path(path), Reading(encoding=reading.encoding, notify=reading.notify)
    ):
        if (name := cell_label(cell, place)) is None:
            if text.strip():
                raise GemelError(f"{place} has a description but no class; name one, or delete the row.")
        elif str(name) in found:
            raise GemelError(f"{place} has the class {name!r} again; give each class once.")
        else:
            found[str(name)] = " ".join(text.split())
    if not found:
        raise GemelError(f"{path} names no class; write one on each line.")
    return found


def _read_rows(path: Path, reading: Reading) -> Iterator[tuple[str, object, str]]:
    """Yield each row's place, class and description. A table's other columns describe, if they are words."""
    table = read_table(path, reading)
    names = [each for each in table.columns if plain_name(each) in LABEL_NAMES]
    names += [each for each in table.columns if plain_name(each) == "name"]
    if names and not table.plain:
        others = [each for each in table.columns if each != names[0]]
        for record in table:
            words = [each for each in others if _has_words(record.cells.get(each))]
            yield f"{table.file}:{record.line}", record.cells.get(names[0]), joined_text(record.cells, words)
    elif {each.lower() for each in path.suffixes} & {*TABLE_ENDINGS}:
        raise GemelError(f"{table.file} has no column of classes; give it the columns class and description.")
    else:
        for number, entry in _join_lines(read_text(path, reading)).items():
            name, *text = AFTER_NAME.split(BULLET.sub("", entry.strip()), maxsplit=1)
            yield f"{table.file}:{number}", name.strip(), "".join(text)


def _join_lines(text: str) -> dict[int, str]:
    """Return a list's entries by their first lines' numbers. An indented line goes on with a description."""
    entries, last = dict[int, str](), 0
    for number, line in enumerate(text.splitlines(), 1):
        if last and _indent(line) > _indent(entries[last]) and AFTER_NAME.search(entries[last].strip()):
            entries[last] += f" {line}"
        elif line.strip() and not HEADING.match(line):
            entries[last := number] = line
    return entries


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _has_words(cell: object) -> bool:
    return isinstance(cell, str) and any(map(str.isalpha, cell))
