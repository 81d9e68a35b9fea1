"""`Dataset`: the user's rows in memory, whether they came from files or from Python."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data.labels import Label, Tags
from gemel.data.media.items import Kind, MediaItem
from gemel.data.reading import Schema
from gemel.data.visits import Time, parse_visits, sort_visits
from gemel.errors import GemelError

Ints = NDArray[np.int64]
Cells = Mapping[str, object]

ITEM_FIELDS = ("items", "locations", "cells", "visits")
ROW_FIELDS = ("names", "groups", "is_test", "drawn", "weights")
# The column in which a round of suggestions records how each row was drawn, and its values.
DRAWN = "drawn"
DRAWS = RANDOM, CHOSEN, LIKE = "random", "chosen", "like"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows of texts, images or sounds. Row `i` is `items[offsets[i]:offsets[i + 1]]`.

    A single item is a row of length one. An optional field is empty, or has a value for every item or row.
    """

    kind: Kind
    items: Sequence[Any]
    """Strings, or `MediaItem`s. None stands for a file that was skipped."""
    offsets: Ints
    is_sets: bool = False

    # For each item:
    locations: Sequence[str] = ()
    """Such as `labels.csv:7` or `row 3`."""
    cells: Sequence[Cells] = ()
    """The whole row of the table that gave the item."""
    visits: Sequence[str | None] = ()

    # For each row:
    names: Sequence[str | None] = ()
    """The name of the set, where a column, file or folder gives one."""
    labels: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """By label column. None marks an unlabelled row, and a column of tags holds `Tags`."""
    groups: Sequence[Label | None] = ()
    is_test: Sequence[bool | None] = ()
    drawn: Sequence[str | None] = ()
    """From the pile at `random`, `chosen` as typical or doubtful, or as `like` a class; None if unknown."""
    weights: Sequence[float | None] = ()

    schema: Schema = field(default_factory=Schema)
    columns: tuple[str, ...] = ()
    """The input's columns that hold one value for a whole row."""
    file_digests: Mapping[str, Path] = field(default_factory=dict)
    """The files that `load_dataset` read, but for those of test rows alone, by their digests."""

    @staticmethod
    def from_items(items: Sequence[Any], kind: Kind = "text") -> Dataset:
        """A row for each item. Unlike `as_dataset`, it checks nothing."""
        return Dataset(kind, items, np.arange(len(items) + 1))

    @staticmethod
    def from_sets(sets: Sequence[Sequence[Any]], kind: Kind = "text") -> Dataset:
        """A row for each set. Unlike `as_dataset`, it checks nothing."""
        return Dataset(kind, list(chain.from_iterable(sets)), _offsets(map(len, sets)), is_sets=True)

    @staticmethod
    def concat(parts: Sequence[Dataset]) -> Dataset:
        """The rows of all `parts`. A field that only some have is None in the rest."""
        first = parts[0]
        if len(parts) == 1:
            return first
        items, rows = [len(part.items) for part in parts], [len(part) for part in parts]
        fields: dict[str, Any] = {
            name: _joined([getattr(part, name) for part in parts], sizes)
            for names, sizes in ((ITEM_FIELDS, items), (ROW_FIELDS, rows))
            for name in names
        }
        label_columns = dict.fromkeys(name for part in parts for name in part.labels)
        return replace(
            first,
            **fields,
            offsets=_offsets(chain.from_iterable(part.sizes for part in parts)),
            is_sets=any(part.is_sets for part in parts),
            labels={name: _joined([p.labels.get(name, ()) for p in parts], rows) for name in label_columns},
            columns=tuple(dict.fromkeys(chain.from_iterable(part.columns for part in parts))),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> list[int]:
        """The number of items in each row."""
        return np.diff(self.offsets).tolist()  # type: ignore[no-any-return]

    @property
    def is_labelled(self) -> NDArray[np.bool_]:
        """Whether each row has a label."""
        labelled = np.zeros(len(self), bool)
        for column in self.labels.values():
            labelled |= np.array([label is not None for label in column], bool)
        return labelled

    @property
    def sample_weight(self) -> NDArray[np.float32]:
        """Each row's weight, which is 1 unless one was given."""
        return np.nan_to_num(np.array(self.weights or [1] * len(self), np.float32), nan=1)

    @property
    def has_tags(self) -> bool:
        """Whether the labels are sets of tags rather than classes."""
        return any(isinstance(label, Tags) for column in self.labels.values() for label in column)

    def positions(self, row: int) -> range:
        """Where a row's items stand in `items` and the other fields that have a value for each item."""
        return range(self.offsets[row], self.offsets[row + 1])

    def members(self, row: int) -> Sequence[Any]:
        """The items of one row."""
        return self.items[self.offsets[row] : self.offsets[row + 1]]

    def rows(self) -> list[Any]:
        """The rows as Python would hand them over: items, or lists of them."""
        return [self.members(row) for row in range(len(self))] if self.is_sets else list(self.items)

    def location(self, row: int) -> str:
        """Where the user finds a row, such as `labels.csv:7` or `ann (posts.csv:2)`."""
        place = (self.locations and self.locations[self.offsets[row]]) or f"row {row}"
        return f"{self.names[row]} ({place})" if self.names and self.names[row] else place

    def row_cells(self, row: int) -> list[object]:
        """A row's value in each of the `columns`. Of a set, it is the first that is not empty."""
        records = [self.cells[at] for at in self.positions(row)]
        if len(records) == 1:
            return list(map(records[0].get, self.columns))
        by_column = ([cells.get(column) for cells in records] for column in self.columns)
        return [next((each for each in values if each not in (None, "")), values[0]) for values in by_column]

    def times(self, row: int) -> list[Time]:
        """The time of the visit of each item in a row."""
        return parse_visits(*self._visits(row))

    @cached_property
    def keys(self) -> list[str]:
        """For each row, a key that its copies share. A set's does not depend on the order of its items."""
        keys = list(map(dedup_key, self.items))
        if not self.is_sets:
            return keys
        sets = ("\n".join(sorted(keys[start:end])) for start, end in pairwise(self.offsets.tolist()))
        return [blake2b(each.encode(errors="replace")).hexdigest() for each in sets]

    @cached_property
    def group_ids(self) -> Ints:
        """A number for each row, shared by rows that a split must never part: copies, or one group."""
        copies, rows = factorize(self.keys), len(self)
        if not self.groups:
            return copies
        from scipy import sparse

        ties = sparse.coo_matrix((np.ones(rows), (copies, rows + factorize(self.groups))), (2 * rows,) * 2)
        return factorize(sparse.csgraph.connected_components(ties, directed=False)[1][copies])

    def take(self, rows: Iterable[Any]) -> Dataset:
        """These rows, in this order. A row may be taken twice."""
        chosen = list(map(int, rows))
        return self.regroup(chosen, [self.positions(row) for row in chosen])

    def regroup(self, rows: Sequence[int], members: Sequence[Sequence[int]]) -> Dataset:
        """A dataset whose row `i` has the name and labels of `rows[i]`, and the items at `members[i]`."""
        positions = list(chain.from_iterable(members))
        fields: dict[str, Any] = {
            name: _picked(getattr(self, name), chosen)
            for names, chosen in ((ITEM_FIELDS, positions), (ROW_FIELDS, rows))
            for name in names
        }
        labels = {name: _picked(column, rows) for name, column in self.labels.items()}
        return replace(self, **fields, labels=labels, offsets=_offsets(map(len, members)))

    def keep_items(self, keep: Sequence[bool]) -> Dataset:
        """With only the items that `keep` marks. A row that has none of them stays, with a size of 0."""
        if all(keep):
            return self
        rows = range(len(self))
        return self.regroup(rows, [[at for at in self.positions(row) if keep[at]] for row in rows])

    def drop_blank_items(self) -> Dataset:
        """Without blank texts and skipped files. Rows may become empty."""
        return self.keep_items([bool(item.strip() if isinstance(item, str) else item) for item in self.items])

    def drop_empty_rows(self) -> Dataset:
        return self if all(sizes := self.sizes) else self.take(np.flatnonzero(sizes))

    def until(self, last: object = None) -> Dataset:
        """With each set's items in order of time, and without the visits after `last`, which may be all."""
        if last is None and not any(self.visits):
            return self
        rows = range(len(self))
        orders = ((self.offsets[row], sort_visits(*self._visits(row), last)) for row in rows)
        return replace(
            self.regroup(rows, [[start + at for at in order] for start, order in orders]), is_sets=True
        )

    def split(self) -> tuple[Dataset, Dataset | None, Dataset]:
        """The training rows, the test rows if there are any, and the unlabelled rows. None has weight 0."""
        if not self.labels:
            raise GemelError("The data has no labels; read it with load_dataset, or pass y to as_dataset.")
        is_labelled, is_test = self.is_labelled, np.array(self.is_test or [False] * len(self), bool)
        train, test, unlabelled = (
            self.take(np.flatnonzero(rows & (self.sample_weight > 0)))
            for rows in (is_labelled & ~is_test, is_labelled & is_test, ~is_labelled & ~is_test)
        )
        return train, test or None, replace(unlabelled, labels={})

    def _visits(self, row: int) -> tuple[Sequence[str | None], Sequence[str]]:
        """The visit and the location of each item in a row."""
        at = self.positions(row)
        visits, locations = _picked(self.visits, at), _picked(self.locations, at)
        return visits or [None] * len(at), locations or ["A text"] * len(at)


def dedup_key(item: str | MediaItem) -> str:
    """Equal for texts that differ only in case and spacing, and for the same frame of the same file."""
    return " ".join(item.casefold().split()) if isinstance(item, str) else item.identity


def factorize(values: Iterable[Hashable]) -> Ints:
    """The number of each value, in order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)


def _offsets(sizes: Iterable[int]) -> Ints:
    return np.fromiter(accumulate(sizes, initial=0), np.int64)


def _picked(values: Sequence[Any], positions: Iterable[int]) -> list[Any]:
    return [values[at] for at in positions] if values else []


def _joined(parts: Sequence[Sequence[Any]], sizes: Sequence[int]) -> list[Any]:
    if not any(parts):
        return []
    return list(chain.from_iterable(part or [None] * size for part, size in zip(parts, sizes, strict=True)))
