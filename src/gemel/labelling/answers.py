"""What a person has said so far, as values by key, and what those mean for the rows of a pile.

    KEY OF A ROW   {"classes": [ID, ...], "drawn": ...}; [] is "none of these", and null a skip
    class:ID       its name, or false once deleted. Two of one name are one class, so a merge is a rename
    tags           true if a row may have several classes

Null takes a value back. So every change, a merge too, is undone by writing the old values again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from gemel.data.dataset import RANDOM
from gemel.data.labels import Tags, cell_label, spelling_key
from gemel.labelling.pile import Pile
from gemel.storage.disk import hash_json

CLASS, TAGS = "class:", "tags"
NONE = "none of these"  # the class of rows that have no other; tags need none


@dataclass(frozen=True, eq=False)
class Answers:
    values: Mapping[str, Any]
    pile: Pile

    @property
    def has_tags(self) -> bool:
        return bool(self.values.get(TAGS))

    @cached_property
    def names(self) -> dict[str, str]:
        """By ID, in the order in which the classes were made. Names that `fit` would merge are one."""
        found, spellings = self.with_prefix(CLASS), dict[str, str]()
        names = {id_: str(cell_label(name, "")) for id_, name in found.items()}
        return {id_: spellings.setdefault(spelling_key(name), name) for id_, name in names.items()}

    @property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(self.names.values()))

    @cached_property
    def given(self) -> dict[int, Mapping[str, Any]]:
        """By row, the values of those in the pile, the latest last."""
        rows = self.pile.rows
        return {rows[key]: value for key, value in self.values.items() if key in rows and value}

    @cached_property
    def labels(self) -> dict[int, Any]:
        """By row, a class or `Tags`. A row whose classes were all deleted has no label any more."""
        labels: dict[int, Any] = {}
        for row, value in self.given.items():
            names = [self.names[id_] for id_ in value["classes"] or () if id_ in self.names]
            if names or value["classes"] == []:
                labels[row] = Tags(names) if self.has_tags else next(iter(names), NONE)
        return labels

    @cached_property
    def skipped(self) -> list[int]:
        return [row for row, value in self.given.items() if value["classes"] is None]

    @cached_property
    def drawn(self) -> dict[int, str | None]:
        """By row, how each was drawn that has a label or was skipped."""
        return {row: self.given[row].get("drawn") for row in (*self.labels, *self.skipped)}

    @cached_property
    def fairly_drawn(self) -> dict[int, str | None]:
        """As `drawn`, but a row is random only up to the first open one in the pile's order.

        Those behind it are no fair sample yet: they lack the rows that are new, or whose class was deleted.
        """
        sample = set(takewhile(self.drawn.__contains__, map(int, self.pile.order)))
        return {
            row: how if how != RANDOM or row in sample or self.given[row].get("file") else None
            for row, how in self.drawn.items()
        }

    @cached_property
    def counts(self) -> Counter[str]:
        """The rows of each class."""
        return Counter(name for label in self.labels.values() for name in list_classes(label))

    @cached_property
    def digest(self) -> str:
        """It changes with any label."""
        return hash_json(
            [len(self.pile.rows), *((row, str(self.labels[row])) for row in sorted(self.labels))]
        )[:16]

    @property
    def revision(self) -> str:
        """It changes with any label or skip."""
        return f"{self.digest} {len(self.skipped)}"

    @property
    def grouping(self) -> list[list[str]]:
        """The IDs of each class."""
        return [self.find_ids(name) for name in self.classes]

    def count_random(self, rows: Iterable[int]) -> int:
        return sum(self.fairly_drawn[row] == RANDOM for row in rows)

    def find_rows(self, name: str) -> list[int]:
        """Return those that have a class or tag, the latest last."""
        return [row for row, label in self.labels.items() if name in list_classes(label)]

    def find_ids(self, name: str) -> list[str]:
        wanted = spelling_key(cell_label(name, ""))
        return [id_ for id_, each in self.names.items() if spelling_key(each) == wanted]

    def with_prefix(self, prefix: str) -> dict[str, Any]:
        """Return the values whose keys start so, by the rest of their keys."""
        found = ((key, value) for key, value in self.values.items() if key.startswith(prefix))
        return {key.removeprefix(prefix): value for key, value in found if value}


def list_classes(label: Any) -> list[str]:
    """Return a row's class or tags, and `NONE` for no tags."""
    return (sorted(label) or [NONE]) if isinstance(label, Tags) else [label]
