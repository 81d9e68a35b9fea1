"""Prodigy's `db-out`: a row for each answer, to a choice among options or to a question about one label."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from gemel.data.formats.input_file import InputFile
from gemel.data.formats.votes import LABEL, Task, voted_table
from gemel.data.table import Record, Table

ANSWERS = ("accept", "reject", "ignore")
INTERFACE_KEYS = {"answer", "accept", "label", "options", "config", "score", "priority", "spans", "tokens"}
INTERFACE_KEYS |= {"versions", "sessions", "view_id", "default", "flagged"}

Row = Mapping[str, Any]


def has_answers(first: Row) -> bool:
    return first.get("answer") in ANSWERS and not first.keys().isdisjoint({"_input_hash", LABEL, "options"})


def read_answers(table: Table, file: InputFile) -> Table:
    """Return a row for each item, with the label that most annotators accepted."""
    by_item: dict[str, list[Record]] = {}
    for record in table:
        item = [record.cells.get(key) for key in ("_input_hash", "text", "image", "audio")]
        by_item.setdefault(repr(item) if any(item) else str(record.line), []).append(record)
    rows = [record.cells for records in by_item.values() for record in records]
    asked = {str(row.get(LABEL)) for row in rows}
    if "answer" in (file.reading.labels or file.reading.remembered.labels):
        tasks = [_yes_or_no_task(records, "answer", "accept", "reject") for records in by_item.values()]
    elif len(asked) == 1 and all(LABEL in row and "accept" not in row for row in rows):
        (label,) = asked
        file.reading.notify(f"{table.file} asks only about {label!r}, so what was rejected is 'not {label}'.")
        tasks = [_yes_or_no_task(records, LABEL, label, f"not {label}") for records in by_item.values()]
    else:
        tasks = [_labels_task(records) for records in by_item.values()]
    return voted_table(table, tasks, "Prodigy", file.reading)


def _new_task(first: Record) -> Task:
    cells = {key: cell for key, cell in first.cells.items() if key[:1] != "_" and key not in INTERFACE_KEYS}
    return Task(Record(cells, first.line))


def _last_answers(records: Sequence[Record]) -> list[Row]:
    """Return each annotator's last answer to each question."""
    rows = (record.cells for record in records)
    return list({(_annotator(row), str(row.get(LABEL))): row for row in rows}.values())


def _annotator(row: Row) -> str:
    return str(row.get("_annotator_id") or row.get("_session_id"))


def _yes_or_no_task(records: Sequence[Record], question: str, yes: str, no: str) -> Task:
    task = _new_task(records[0])
    for row in _last_answers(records):
        if row.get("answer") in ("accept", "reject"):
            task.answer(question, [yes if row["answer"] == "accept" else no])
        else:
            task.discarded += 1
    return task


def _labels_task(records: Sequence[Record]) -> Task:
    """A label counts for an annotator who accepted it, unless as many others rejected it."""
    task, rows = _new_task(records[0]), _last_answers(records)
    counts = Counter((str(row.get(LABEL)), str(row.get("answer"))) for row in rows)
    chosen: dict[str, list[Any]] = {}
    for row in rows:
        label = str(row.get(LABEL))
        if row.get("answer", "accept") != "accept":
            task.discarded += 1
        elif isinstance(row.get("accept"), list):
            chosen.setdefault(_annotator(row), []).extend(_chosen_options(row))
        elif LABEL in row and counts[label, "reject"] < max(1, counts[label, "accept"]):
            chosen.setdefault(_annotator(row), []).append(row[LABEL])
    for labels in chosen.values():
        task.answer(LABEL, labels)
    return task


def _chosen_options(row: Row) -> list[Any]:
    """An option's id is its label, unless it is only a number beside a text."""
    options = row["options"] if isinstance(row.get("options"), list) else []
    texts = {str(each.get("id")): each.get("text") for each in options if isinstance(each, dict)}
    return [texts.get(str(each)) or each if isinstance(each, int) else each for each in row["accept"]]
