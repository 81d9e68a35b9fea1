"""One row for each item of a labelling tool's export, with the label that most of its annotators gave."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gemel.data.columns import has_label_name, matches
from gemel.data.reading import Reading
from gemel.data.table import Record, Table

LABEL = "label"


@dataclass
class Task:
    """An item that was put to annotators."""

    record: Record
    answers: dict[str, list[list[Any]]] = field(default_factory=dict)
    """For each question, the labels that each annotator chose."""
    discarded: int = 0
    """Its rejected, ignored and cancelled annotations."""

    def answer(self, question: str, labels: Sequence[Any]) -> None:
        plain = (json.dumps(each) if isinstance(each, list | dict) else each for each in labels)
        self.answers.setdefault(question, []).append(list(dict.fromkeys(plain)))


def voted_table(table: Table, tasks: Sequence[Task], tool: str, reading: Reading) -> Table:
    """Return a row for each task and a column for each question, which holds lists if any answer has tags."""
    questions = list(dict.fromkeys(question for task in tasks for question in task.answers))
    votes = {
        question: _vote([task.answers.get(question, []) for task in tasks], reading) for question in questions
    }
    _report(tasks, votes, f"{table.file}, an export of {tool}", reading)
    if len(questions) == 1 and not _is_found(questions[0], tasks[0].record, reading):
        votes = {LABEL: votes[questions[0]]}
    if not questions:  # as in a file of one cancelled annotation
        names = (name for name in reading.labels or [LABEL] if name not in tasks[0].record.cells)
        votes = {name: [None] * len(tasks) for name in names}
    records = [
        Record(
            {**task.record.cells, **{name: labels[at] for name, labels in votes.items()}}, task.record.line
        )
        for at, task in enumerate(tasks)
    ]
    columns = dict.fromkeys(name for record in records for name in record.cells)
    return replace(table, columns=tuple(columns), records=iter(records))


def _is_found(question: str, first: Record, reading: Reading) -> bool:
    """Whether the question would be taken for the label column under its own name."""
    if names := reading.labels or reading.remembered.labels:
        return any(matches(name, [question]) for name in names)
    return has_label_name(question) and not any(map(has_label_name, first.cells))


def _vote(answers: Sequence[Sequence[list[Any]]], reading: Reading) -> list[Any]:
    """Return each task's label, or its list of tags, or None."""
    has_tags = (
        reading.tags or reading.remembered.tags or any(len(labels) > 1 for task in answers for labels in task)
    )
    return [(_majority_tags if has_tags else _commonest_label)(task) for task in answers]


def _commonest_label(answers: Sequence[list[Any]]) -> Any:
    """A tie gives no label."""
    ranked = Counter(label for labels in answers for label in labels).most_common(2)
    return ranked[0][0] if ranked and (len(ranked) == 1 or ranked[0][1] > ranked[1][1]) else None


def _majority_tags(answers: Sequence[list[Any]]) -> list[Any] | None:
    """Where annotators chose tags but agree on none, the row has no label rather than no tags."""
    counts = Counter(label for labels in answers for label in labels)
    tags = [tag for tag, count in counts.items() if 2 * count > len(answers)]
    return tags if tags or 2 * answers.count([]) > len(answers) else None


def _report(tasks: Sequence[Task], votes: Mapping[str, Sequence[Any]], place: str, reading: Reading) -> None:
    if discarded := sum(task.discarded for task in tasks):
        reading.notify(f"{place}: rejected, ignored and cancelled annotations ({discarded:,}) are no labels.")
    shared = [
        labels[at]
        for question, labels in votes.items()
        for at, task in enumerate(tasks)
        if sum(map(bool, task.answers.get(question, []))) > 1
    ]
    if shared:
        reading.notify(
            f"{place}: answers that several annotators gave ({len(shared):,}) were merged by majority, "
            f"and those with a tie ({shared.count(None):,}) left unlabelled."
        )
