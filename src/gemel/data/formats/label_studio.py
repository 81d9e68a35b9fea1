"""Label Studio's exports: JSON with a task a row, and JSON-MIN, CSV and TSV with an annotation a row."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from gemel.data.columns import (
    BOOKKEEPING_NAMES,
    has_label_name,
    is_text_name,
    matches,
    named_columns,
    plain_name,
)
from gemel.data.formats.input_file import InputFile
from gemel.data.formats.votes import LABEL, Task, voted_table
from gemel.data.reading import Reading
from gemel.data.table import Record, Table

TOOL = "Label Studio"
ANNOTATION_KEYS = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
ANNOTATION_KEYS |= {"was_cancelled", "ground_truth", "last_action", "reviews"}
CHOICES = ("choices", "taxonomy", "rating", "number")  # the controls that label a whole item


def has_tasks(first: Mapping[str, Any]) -> bool:
    task = _as_task(first)
    return isinstance(task.get("data"), dict) and isinstance(_annotations(task), list)


def read_tasks(table: Table, file: InputFile) -> Table:
    """Return a row for each task, by majority. An annotation marked as ground truth overrules the rest."""
    tasks, answers = [], []
    for record in table:
        cells = _as_task(record.cells)
        annotations = _objects(_annotations(cells))
        valid = [each for each in annotations if not _is_discarded(each)]
        tasks.append(Task(Record(_task_cells(cells), record.line), discarded=len(annotations) - len(valid)))
        trusted = [each for each in valid if each.get("ground_truth")] or valid
        answers += [(tasks[-1], _results(annotation)) for annotation in trusted]
    for question in dict.fromkeys(question for _, results in answers for question in results):
        for task, results in answers:
            task.answer(question, results.get(question, []))
    return voted_table(table, tasks, TOOL, file.reading)


def _results(annotation: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Return the chosen labels by the name of their control."""
    return {
        str(result.get("from_name", LABEL)): labels
        for result in _objects(annotation.get("result"))
        if (labels := _whole_item_labels(result.get("value")))
    }


def _as_task(cells: Mapping[str, Any]) -> Mapping[str, Any]:
    """Cloud storage gets a file for each annotation, with the task inside it."""
    if "result" in cells and isinstance(cells.get("task"), dict):
        return {**cells["task"], "annotations": [cells]}
    return cells


def _annotations(task: Mapping[str, Any]) -> Any:
    return task.get("annotations", task.get("completions"))  # so called before version 1


def _task_cells(task: Mapping[str, Any]) -> dict[str, Any]:
    """Return the id, the data's own keys, and the nested columns that were asked for."""
    data = task["data"] if isinstance(task.get("data"), dict) else {}
    return {"id": task.get("id"), **data, **{key: value for key, value in task.items() if "." in key}}


def has_annotation_rows(first: Mapping[str, Any]) -> bool:
    return {"id", "annotation_id", "annotator"} <= first.keys()


def read_annotation_rows(table: Table, file: InputFile) -> Table:
    """Return a row for each task, by majority, from an export with a row for each annotation."""
    records = list(table)
    questions = _question_columns(records, file.reading)
    dropped = (ANNOTATION_KEYS - {*named_columns(file.reading)}) | questions
    tasks: dict[str, Task] = {}
    for record in records:
        cells = {key: cell for key, cell in record.cells.items() if key not in dropped}
        task = tasks.setdefault(repr(cells), Task(Record(cells, record.line)))
        if _is_discarded(record.cells):
            task.discarded += 1
            continue
        for question in sorted(questions):
            if labels := list(_cell_labels(record.cells.get(question))):
                task.answer(question, labels)
    return voted_table(table, list(tasks.values()), TOOL, file.reading)


def _question_columns(records: Sequence[Record], reading: Reading) -> set[str]:
    """Return the columns of answers, which these exports do not mark.

    They are those that vary within a task, that have a label's name, or that are alone beside the text.
    """
    columns = list({key: None for record in records for key in record.cells if key not in ANNOTATION_KEYS})
    given = [
        column for name in (*reading.text, *reading.remembered.text) for column in matches(name, columns)
    ]
    texts = given or list(filter(is_text_name, columns))
    others = [name for name in columns if name not in texts and plain_name(name) not in BOOKKEEPING_NAMES]
    if texts and len(others) == 1:
        return set(others)
    questions = {column for name in reading.labels for column in matches(name, others)}
    questions |= set(filter(has_label_name, others))
    firsts: dict[str, Mapping[str, object]] = {}
    for record in records:
        first = firsts.setdefault(repr([record.cells.get(name) for name in ("id", *texts)]), record.cells)
        questions |= {name for name in others if record.cells.get(name) != first.get(name)}
    return questions


def _cell_labels(cell: Any) -> Iterator[Any]:
    """One choice stands bare. Anything else is JSON, which CSV holds as text."""
    if isinstance(cell, str) and cell.startswith(('{"', '[{"')):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    for value in cell if isinstance(cell, list) else [cell]:
        if isinstance(value, dict):
            yield from _whole_item_labels(value)
        elif value not in (None, ""):
            yield value


def _whole_item_labels(value: Any) -> list[Any]:
    """Return the labels in a result's value, unless it is about a span or region. Paths are joined by `/`."""
    if not isinstance(value, dict) or not value.keys().isdisjoint({"start", "x"}):
        return []
    chosen: Any = next((value[key] for key in CHOICES if value.get(key) is not None), [])
    labels = chosen if isinstance(chosen, list) else [chosen]
    return ["/".join(map(str, label)) if isinstance(label, list) else label for label in labels]


def _is_discarded(annotation: Mapping[str, Any]) -> bool:
    reviews = _objects(annotation.get("reviews"))
    is_cancelled = any(str(annotation.get(key)).lower() == "true" for key in ("was_cancelled", "skipped"))
    if last_action := annotation.get("last_action"):
        return is_cancelled or last_action in ("rejected", "skipped")
    return is_cancelled or (bool(reviews) and all(review.get("accepted") is False for review in reviews))


def _objects(values: object) -> list[dict[str, Any]]:
    return [each for each in values if isinstance(each, dict)] if isinstance(values, list) else []
