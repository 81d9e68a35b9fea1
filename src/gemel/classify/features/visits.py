"""`VisitSlots`: where each visit of a set stands in its row of features."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from gemel.data import Dataset
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Ints

MOST_SLOTS = 12  # each costs a whole merged vector a set; in a longer course, neighbours share one
SAVED_AS = "schedule"


@dataclass(frozen=True)
class VisitSlots:
    """A slot for each of a study's few `times`. With dates or many times, for its first visit, second, …"""

    count: int
    times: Sequence[float] = ()

    @staticmethod
    def fit(data: Dataset) -> VisitSlots | None:
        """Return None unless some set has visits at several times."""
        rows = range(len(data) if data.is_sets and data.visits else 0)
        if not any(len({data.visits[at] for at in data.positions(row)}) > 1 for row in rows):
            return None
        courses = [data.times(row) for row in rows if _has_visits(data, row)]
        longest = max(len({time.value for time in course}) for course in courses)
        if longest == 1:  # the visits were only spelt in several ways
            return None
        times = sorted({time.value for course in courses for time in course})
        has_dates = any(time.scale == "date" for course in courses for time in course)
        if has_dates or len(times) > MOST_SLOTS:
            return VisitSlots(min(longest, MOST_SLOTS))
        return VisitSlots(len(times), times)

    def assign(self, data: Dataset) -> Ints:
        """Return the slot of every item. A set's items are in order, and so are their slots."""
        return np.concatenate([self._assign_row(data, row) for row in range(len(data))])

    def to_bundles(self) -> dict[str, Bundle]:
        return {SAVED_AS: Bundle(SAVED_AS, {SAVED_AS: json.dumps(asdict(self))})}

    @staticmethod
    def from_bundles(parts: Mapping[str, Bundle]) -> VisitSlots | None:
        return VisitSlots(**json.loads(parts[SAVED_AS].documents[SAVED_AS])) if SAVED_AS in parts else None

    def _assign_row(self, data: Dataset, row: int) -> Ints:
        if not _has_visits(data, row):
            return np.zeros(len(data.positions(row)), np.int64)
        times = np.array([time.value for time in data.times(row)])
        if self.times:
            return np.asarray(np.abs(times[:, None] - self.times).argmin(axis=1))
        ranks = np.unique(times, return_inverse=True)[1]
        if ranks[-1] < self.count:
            return ranks
        return np.asarray(np.rint(ranks * (self.count - 1) / ranks[-1]), np.int64)


def _has_visits(data: Dataset, row: int) -> bool:
    return bool(data.visits) and data.visits[data.offsets[row]] is not None
