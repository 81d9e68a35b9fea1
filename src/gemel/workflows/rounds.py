"""Finding the earlier rounds of suggestions in a folder, so that nobody has to name them again."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gemel.classify import Classifier
from gemel.data import Dataset, read_table
from gemel.data.columns import matches
from gemel.data.dataset import DRAWN
from gemel.data.files import format_ending
from gemel.data.formats import TABLE_ENDINGS
from gemel.data.labels import each_label, spelling_key
from gemel.data.reading import DEFAULT_READING
from gemel.data.streams import digest_files
from gemel.data.tags import split_tags
from gemel.errors import GemelError

MOST_BYTES = 20_000_000  # a larger table was not labelled by hand, and is not opened


def find_rounds(
    folder: Path,
    pile: Dataset,
    classifier: Classifier,
    labels: Sequence[str],
    read: Callable[[Path], Dataset],
    known: Collection[Path],
) -> dict[Path, Dataset]:
    """Return the tables of `folder` with their rows, the latest saved first, but for those that are `known`.

    A table counts if the classifier was fitted on it. One with the column `drawn` counts too, if most of its
    rows are in the `pile`, and it was not labelled with other classes than the classifier's.
    """
    keys, found = set(pile.keys), {}
    classes = {
        spelling_key(str(name)) for each in getattr(classifier, "labels_", {}).values() for name in each
    }
    for path in _list_tables(folder, known):
        with suppress(GemelError, OSError):  # what cannot be read as a round is none
            if digest_files([path]).keys() & set(getattr(classifier, "file_digests_", ())):
                found[path] = read(path)
            elif matches(DRAWN, read_table(path, DEFAULT_READING.quiet()).columns):
                rows = read(path)
                given = {label for row in range(len(rows)) for label in list_labels(rows, row, labels)}
                if hasattr(classifier, "labels_") and classifier.has_tags_:
                    given = set(each_label(split_tags(list(given), classifier.classes_)))
                has_other_classes = classes and given and classes.isdisjoint(map(spelling_key, given))
                if 2 * len(keys.intersection(rows.keys)) > len(rows) and not has_other_classes:
                    found[path] = rows
    return found


def select_labelled(rounds: dict[Path, Dataset], labels: Sequence[str]) -> Iterator[Path]:
    """Yield the `rounds` that label a row which none before them does. A copy in another format does not."""
    seen = set[str]()
    for path, rows in rounds.items():
        if new := {key for row, key in enumerate(rows.keys) if list_labels(rows, row, labels)} - seen:
            seen |= new
            yield path


def list_labels(rows: Dataset, row: int, labels: Sequence[str]) -> list[str]:
    """Return what is written in a row's cells of the columns `labels`."""
    columns = [column for name in labels for column in matches(name, list(rows.cells[rows.offsets[row]]))]
    cells = (str(rows.cells[at].get(column)).strip() for at in rows.positions(row) for column in columns)
    return [cell for cell in cells if cell not in ("", "None")]


def _list_tables(folder: Path, known: Collection[Path]) -> list[Path]:
    """Return the folder's own tables, the latest saved first, without those that are or lie in `known`."""
    inputs = [path.resolve() for path in known]
    tables = (
        path
        for path in folder.glob("[!.~]*")
        if path.is_file() and path.stat().st_size <= MOST_BYTES and format_ending(path) in TABLE_ENDINGS
    )
    others = (path for path in tables if not any(map(path.resolve().is_relative_to, inputs)))
    return sorted(others, key=lambda path: (-path.stat().st_mtime, path))
