"""The estimated accuracy against the number of labels, as it was found at the time."""

from dataclasses import asdict
from typing import Any

from gemel.labelling.answers import Answers
from gemel.labelling.scoring import Score
from gemel.labelling.store import Store

SCORE = "score:"  # in the log, before the number of labels


def add_point(store: Store, answers: Answers, score: Score) -> None:
    point = score.accuracy and {**asdict(score.accuracy), "classes": answers.grouping}
    if store.read().values.get(key := f"{SCORE}{score.labels}") != point:
        store.record({key: point})


def read_curve(answers: Answers) -> list[dict[str, Any]]:
    """Leave out what was scored before a class was merged or deleted, which was another task."""
    points = sorted((int(count), point) for count, point in answers.with_prefix(SCORE).items())
    grouping = answers.grouping
    return [
        {"labels": count, "value": point["value"], "low": point["low"], "high": point["high"]}
        for count, point in points
        if count <= len(answers.labels) and all(ids in grouping for ids in point["classes"])
    ]
