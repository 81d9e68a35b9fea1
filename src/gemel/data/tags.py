"""Tags in the cells of files: lists, and texts that join several, such as `billing#urgent`."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from gemel.data.labels import Tags, cell_label, spelling_key

# The surest first. The # of `C#` joins nothing, and that of a hashtag belongs to it.
SEPARATORS = tuple(map(re.compile, (r"\|", ";", r"(?<=[^\s,])#(?=[^\s#,])", r",? (?=#[^\W\d])", ",")))
LIST = re.compile(r'(?:\{"choices": *)?\[(.*)\]\}?|\{([^:]*)\}|set\(\)')
MEMBER = re.compile(r"""'([^']*)'|"([^"]*)"|([^,;\s][^,;]*)""")  # quoted or bare


def list_tags(values: Iterable[object], place: str) -> Tags:
    """The tags in a list, each taken whole."""
    return Tags(tag for each in values if (tag := cell_label(each, place)) is not None)


def split_tags(cells: Sequence[Any], known: Iterable[Any]) -> list[Tags | None]:
    """Return the tags in each of a column's cells, or None for an empty one.

    The surest separator that the column uses parts its cells. A further one parts only tags that are known
    from elsewhere, so `Food, Drink` stays whole beside `Travel;Sport`. So does a tag that is `known`.
    """
    found = {cell: _parse_list(cell) for cell in dict.fromkeys(cells) if cell is not None}
    whole = {spelling_key(tag) for tags in (known, *filter(None, found.values())) for tag in tags}
    parts = {cell: [cell] for cell, tags in found.items() if tags is None}
    is_first = True
    for separator in SEPARATORS:
        names = {name for each in parts.values() for name in each}
        seen = whole | set(map(spelling_key, names))
        joined = {
            name: pieces
            for name in names
            if isinstance(name, str) and separator.search(name) and spelling_key(name) not in whole
            if (pieces := list(filter(None, map(str.strip, separator.split(name)))))
            if is_first or seen.issuperset(map(spelling_key, pieces))
        }
        parts = {
            cell: [tag for name in each for tag in joined.get(name, [name])] for cell, each in parts.items()
        }
        is_first = is_first and not any(len(pieces) > 1 for pieces in joined.values())
    return [Tags(parts[cell]) if cell in parts else found.get(cell) for cell in cells]


def _parse_list(cell: object) -> Tags | None:
    """Read a list as JSON, Python, NumPy or a hand writes it, or a set. Other cells give None."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, Tags) else None
    if not (match := LIST.fullmatch(cell)):
        return None
    inside = match[1] or match[2] or ""
    with suppress(ValueError, RecursionError):
        if not any(isinstance(each, list | dict) for each in json.loads(f"[{inside}]")):
            return list_tags(json.loads(f"[{inside}]"), "")
    return list_tags(("".join(groups) for groups in MEMBER.findall(inside)), "")
