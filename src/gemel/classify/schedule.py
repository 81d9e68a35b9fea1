"""The places that a set's visits take side by side, as the training rows suggest them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gemel.data import Sets
from gemel.data.media.visits import times_of, visit_of
from gemel.storage.bundle import Bundle
from gemel.vectors.visits import Numbers

MOST_PLACES = 12  # each costs a whole merged vector a set; in a longer course, neighbours share one


@dataclass(frozen=True)
class Schedule:
    """A place for each of a study's few `times`. With dates or many times, for its first visit, second, …"""

    count: int
    times: Sequence[float] = ()

    @staticmethod
    def learn(rows: Sets) -> Schedule | None:
        """None unless some set has several visits."""
        sets = [] if rows.offsets is None else rows.rows()
        if not any(len(set(map(visit_of, items))) > 1 for items in sets):
            return None
        courses = [times_of(items) for items in sets if visit_of(items[0]) is not None]
        longest = max(len({time.value for time in course}) for course in courses)
        times = sorted({time.value for course in courses for time in course})
        if longest == 1:  # the visits were only spelt in several ways
            return None
        if len(times) <= MOST_PLACES and not any(
            each.scale == "date" for course in courses for each in course
        ):
            return Schedule(len(times), times)
        return Schedule(min(longest, MOST_PLACES))

    def places(self, rows: Sets) -> Numbers:
        """Of every item. Those of a set are in order, and so are their places."""
        return np.concatenate([self._of_set(rows.members(row)) for row in range(len(rows))])

    def to_bundle(self) -> Bundle:
        return Bundle("schedule", {"schedule": json.dumps(asdict(self))})

    @staticmethod
    def from_bundle(bundle: Bundle | None) -> Schedule | None:
        return Schedule(**json.loads(bundle.documents["schedule"])) if bundle else None

    def _of_set(self, items: Sequence[Any]) -> Numbers:
        if visit_of(items[0]) is None:
            return np.zeros(len(items), np.int64)
        times = np.array([time.value for time in times_of(items)])
        if self.times:
            return np.asarray(np.abs(times[:, None] - self.times).argmin(axis=1))
        ranks = np.unique(times, return_inverse=True)[1]
        return (
            ranks
            if ranks[-1] < self.count
            else np.rint(ranks * (self.count - 1) / ranks[-1]).astype(np.int64)
        )
