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

AFTER_NAME = re.compile(r":\s|:$|\t")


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
    """Yield each row's place, class and description. All of a table's other columns describe."""
    table = read_table(path, reading)
    names = [each for each in table.columns if plain_name(each) in LABEL_NAMES]
    names += [each for each in table.columns if plain_name(each) == "name"]
    if names and not table.plain:
        others = [each for each in table.columns if each != names[0]]
        for record in table:
            words = [each for each in others if isinstance(record.cells.get(each), str)]
            yield f"{table.file}:{record.line}", record.cells.get(names[0]), joined_text(record.cells, words)
    elif {each.lower() for each in path.suffixes} & {*TABLE_ENDINGS}:
        raise GemelError(f"{table.file} has no column of classes; give it the columns class and description.")
    else:
        for number, line in enumerate(read_text(path, reading).splitlines(), 1):
            name, *text = AFTER_NAME.split(line.strip(), maxsplit=1)
            yield f"{table.file}:{number}", name, "".join(text)
