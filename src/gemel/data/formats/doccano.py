"""doccano's export of a project that is not shared: the same examples in one file for each annotator.

Its other exports are ordinary tables.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from gemel.data.formats.input_file import InputFile
from gemel.data.formats.votes import LABEL, Task, voted_table
from gemel.data.table import Record, Table, peek
from gemel.errors import GemelError

MOST_ANNOTATORS = 50


def merge_annotators(table: Table, file: InputFile, open_other: Callable[[Path], Table]) -> Table:
    """Return all annotators' rows for the first one's file, and none for the others. Other tables pass."""
    paths = file.folder.files if file.folder else ()
    if not (1 < len(paths) <= MOST_ANNOTATORS and {"id", LABEL} <= {*table.columns}):
        return table
    head, records = peek(table, 1)
    table = replace(table, records=records)
    if not (head and _is_export(head[0], file.path) and _open_alike(paths, head[0], open_other)):
        return table
    if file.path != paths[0]:
        return Table(table.file, (), iter(()))
    tasks: dict[str, Task] = {}
    for record in (record for each in (table, *map(open_other, paths[1:])) for record in each):
        task, labels = tasks.setdefault(_example(record), Task(record)), record.cells.get(LABEL)
        if labels not in (None, "", []):  # every file lists every example, labelled or not
            task.answer(LABEL, labels if isinstance(labels, list) else [labels])
    return voted_table(table, list(tasks.values()), "doccano", file.reading)


def _is_export(first: Record, path: Path) -> bool:
    is_as_downloaded = path.parent.suffix.lower() == ".zip"
    return is_as_downloaded or "Comments" in first.cells or isinstance(first.cells.get(LABEL), list)


def _open_alike(paths: Sequence[Path], first: Record, open_other: Callable[[Path], Table]) -> bool:
    """Whether the files lie side by side and all start with the same example."""
    try:
        return len({path.parent for path in paths}) == 1 and all(
            [_example(record) for record in peek(open_other(path), 1)[0]] == [_example(first)]
            for path in paths
        )
    except GemelError:  # it is raised again when that file is read
        return False


def _example(record: Record) -> str:
    return repr([cell for name, cell in record.cells.items() if name not in (LABEL, "Comments")])
