"""Where a file's labels are: in its columns, or in the name of its folder."""

from collections.abc import Sequence
from pathlib import Path

from gemel.data.columns import LABEL_NAMES, label_column, matches, named_column, plain_name
from gemel.data.reading import Reading
from gemel.data.sources import FOLDER, Source
from gemel.data.splits import PARTS
from gemel.errors import GemelError

AUTHOR_COLUMNS = ("id", "lang", "texts", "split")  # of PAN's layout; the others are its labels


def class_folder(source: Source, root: Path) -> str | None:
    """The folder directly under `root` that holds the file, unless that is a set's or a language's."""
    parts = source.path.relative_to(root).parts
    if source.table.author:
        return None
    if len(parts) > 2 and plain_name(parts[0]) in PARTS:
        raise GemelError(
            f"{root} holds a split, {parts[0]!r}, where a class's folder should be; "
            "give the training folder itself, and the test folder with --test."
        )
    return parts[0] if len(parts) > 1 + (source.set_column == FOLDER) else None


def label_columns(
    source: Source, folder: str | None, reading: Reading, taken: Sequence[str]
) -> tuple[str, ...]:
    """None at all where the `folder` gives the label, or nothing does."""
    table = source.table
    if table.plain:
        return ("label",) if "label" in table.columns else ()
    if table.author and set(table.columns) <= set(AUTHOR_COLUMNS):
        return ()
    if reading.labels:
        columns = [named_column(name, table.columns, table.file, "--label") for name in reading.labels]
    elif reading.remembered.labels and all(
        matches(name, table.columns) for name in reading.remembered.labels
    ):
        columns = [matches(name, table.columns)[0] for name in reading.remembered.labels]
    elif table.author:
        columns = [column for column in table.columns if column not in AUTHOR_COLUMNS]
    elif folder and LABEL_NAMES.isdisjoint(map(plain_name, table.columns)):
        return ()
    else:
        others = (*source.text_columns, source.set_column, *reading.meta, *taken)
        taken = [column for name in others for column in matches(name, table.columns)]
        columns = [label_column(table.columns, table.file, taken)]
    if both := [column for column in columns if column in source.text_columns]:
        raise GemelError(f"{table.file}: {both[0]!r} is both text and label; change --text or --label.")
    return tuple(dict.fromkeys(columns))
