"""Reading and changing the `Answers` in a folder's log, beside other tabs and programs."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from threading import RLock
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from gemel.data.labels import cell_label, spelling_key
from gemel.labelling.answers import CLASS, NONE, TAGS, Answers
from gemel.labelling.pile import Pile, hash_items
from gemel.storage.decisions import Conflict, Entry, Log, check_unchanged

LONGEST_NAME = 200
MEMBERS = 16  # of a set, so many items' keys are logged, by which it is known again when it has grown


class _Answer(BaseModel, extra="forbid", strict=True):
    classes: list[str] | None
    drawn: Literal["random", "chosen", "like"] | None = None
    checked: bool = False  # the person has looked again, and kept it
    file: str | None = None  # the label in the pile's file, if it was taken from there


class Store:
    def __init__(self, folder: Path, pile: Pile) -> None:
        self._log, self._pile, self._lock = Log(folder), pile, RLock()
        self._answers, self._count = Answers({}, pile), 0
        self.members: dict[str, list[str]] = {}
        """By the key of each set that was ever labelled, the keys of some of its items."""

    def read(self) -> Answers:
        """Return the answers as they are on disk. It is the same object until something changes."""
        with self._lock:
            if entries := self._log.entries_after(self._count):
                values = dict(self._answers.values)
                for entry in entries:
                    if entry.key in self._pile.rows:
                        values.pop(entry.key, None)  # to put it last
                    values[entry.key] = json.loads(entry.verdict or "null")
                self.members |= {entry.key: entry.item["members"] for entry in entries if entry.item}
                self._answers, self._count = Answers(values, self._pile), self._count + len(entries)
            return self._answers

    def change(self, values: Mapping[str, Any], seen: Mapping[str, Any] | None = None) -> Answers:
        """Check and write a person's changes, all or none. Each key of `seen` must still have that value."""
        with self._lock:
            with self._log.transaction() as append:
                before = self.read().values
                check_unchanged({key: before.get(key) for key in (*values, *(seen or ()))}, seen or {})
                values = _keep_used_classes(values, before)
                _check(values, Answers({**before, **values}, self._pile))
                for entry in self._to_entries(values):
                    append(entry)
            return self.read()

    def record(self, values: Mapping[str, Any]) -> None:
        """Write values that gemel has made itself."""
        if values:
            with self._lock, self._log.transaction() as append:
                for entry in self._to_entries(values):
                    append(entry)

    def _to_entries(self, values: Mapping[str, Any]) -> list[Entry]:
        time, pile = datetime.now(UTC).isoformat(timespec="seconds"), self._pile

        def describe(key: str) -> dict[str, Any]:
            if not (pile.data.is_sets and key in pile.rows):
                return {}
            return {"members": sorted(set(hash_items(pile.data.members(pile.rows[key]))))[:MEMBERS]}

        return [Entry(key, json.dumps(value), "", time, describe(key)) for key, value in values.items()]


def _keep_used_classes(values: Mapping[str, Any], before: Mapping[str, Any]) -> Mapping[str, Any]:
    """Leave out the undoing of a new class that another tab has given to a row since."""
    if not (undone := {key for key, value in values.items() if key.startswith(CLASS) and value is None}):
        return values
    labels = (each.get("classes") for each in {**before, **values}.values() if isinstance(each, dict))
    used = {CLASS + str(id_) for ids in labels if isinstance(ids, list) for id_ in ids}
    return {key: value for key, value in values.items() if key not in undone & used}


def _check(values: Mapping[str, Any], after: Answers) -> None:
    for key, value in values.items():
        if key.startswith(CLASS):
            _check_name(value)
        elif key == TAGS:
            if not value and any(_count_classes(each, after) > 1 for each in after.given.values()):
                raise Conflict("Some items have several tags; give each of them one first.")
        elif key not in after.pile.rows:
            raise Conflict("This item is no longer in the pile; reload the page.")
    for value in (value for key, value in values.items() if key in after.pile.rows and value is not None):
        try:
            ids = _Answer.model_validate(value).classes or ()
        except ValidationError:
            raise Conflict(f"{value!r:.80} is no label; give its classes and how it was drawn.") from None
        if not all(CLASS + id_ in after.values for id_ in ids):
            raise Conflict("That class was never saved; add it again.")
        if not after.has_tags and _count_classes(value, after) > 1:
            raise Conflict("An item can have only one class; switch to tags to give it several.")


def _check_name(name: object) -> None:
    if name is None or name is False:
        return
    if not (isinstance(name, str) and cell_label(name, "") and len(name) <= LONGEST_NAME):
        raise Conflict(f"A class cannot be called {name!r:.40}; use from 1 to {LONGEST_NAME} characters.")
    if spelling_key(cell_label(name, "")) == NONE:
        raise Conflict(f"The name {NONE!r} is taken for items of no class; choose another.")


def _count_classes(value: Mapping[str, Any], answers: Answers) -> int:
    return len({answers.names.get(id_) for id_ in value["classes"] or ()} - {None})
