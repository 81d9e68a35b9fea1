"""The rows of labelled files, and gathering those of one set."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gemel.data.splits import Part
from gemel.errors import GemelError

Cell = str | int | float | None


@dataclass(frozen=True, slots=True)
class Example:
    texts: tuple[Any, ...]  # none is blank; or images or sounds
    labels: tuple[Cell, ...]  # one for each label column
    group: Cell
    part: Part | None
    set: str | None
    place: str
    file: str  # or the folder whose files are one set
    sources: Mapping[str, object]  # its cells in the columns that may name a person or source

    @property
    def is_labelled(self) -> bool:
        return any(label is not None for label in self.labels)


def gathered(rows: Iterable[Example]) -> list[Example]:
    """One example a set, in the order of their first rows. One row's label will do for its set."""
    sets: dict[object, list[Example]] = defaultdict(list)
    for number, row in enumerate(rows):
        sets[number if row.set is None else row.set].append(row)
    return [_whole(members) for members in sets.values()]


def _whole(rows: Sequence[Example]) -> Example:
    first, labelled = rows[0], [row for row in rows if row.is_labelled] or rows[:1]
    columns = range(min(len(row.labels) for row in labelled))
    return Example(
        texts=tuple(_texts(rows)),
        labels=tuple(_agreed(labelled, [row.labels[at] for row in labelled], "label") for at in columns),
        group=_agreed(rows, [row.group for row in rows], "group"),
        part=_agreed(rows, [row.part for row in rows], "split"),
        set=first.set,
        place=first.place if first.set in (None, first.place) else f"{first.set} ({first.place})",
        file=labelled[0].file,
        sources={
            name: value
            for name, value in first.sources.items()
            if all(row.sources.get(name) == value for row in rows)
        },
    )


def _texts(rows: Sequence[Example]) -> Iterator[Any]:
    """Each as often as the file that has it most, for a table of suggested sets repeats their texts."""
    kept: Counter[object] = Counter()
    in_file: Counter[tuple[str, object]] = Counter()
    for row in rows:
        for text in row.texts:
            key = text if isinstance(text, str) else text.identity
            in_file[row.file, key] += 1
            if in_file[row.file, key] > kept[key]:
                kept[key] += 1
                yield text


def _agreed(rows: Sequence[Example], values: Sequence[Any], noun: str) -> Any:
    given = [(row, value) for row, value in zip(rows, values, strict=True) if value is not None]
    for row, value in given:
        if str(value) != str(given[0][1]):
            raise GemelError(
                f"The set {row.set!r} has the {noun} {given[0][1]!r} in {given[0][0].place} but {value!r} in "
                f"{row.place}; give each set one {noun}."
            )
    return given[0][1] if given else None
