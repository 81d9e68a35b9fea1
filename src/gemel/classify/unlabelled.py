"""The unlabelled data of a fit, read once: all of it for pretraining, and a sample of it for the features."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from gemel.data import Dataset, DataSource
from gemel.data.set_rows import gather_sets
from gemel.errors import warn
from gemel.text.sampling import Reservoir


@dataclass(frozen=True, eq=False)
class SampledSource(DataSource):
    """A source that keeps a sample of its items, or of its sets, whenever it is read to the end."""

    of_sets: bool = False
    seed: int = 0
    # Shared with copies, which whoever reads it may make. None stands for a pass that found nothing.
    samples: list[Dataset | None] = field(default_factory=list)

    def __iter__(self) -> Iterator[Dataset]:
        reservoir, unnamed, last = Reservoir(self.seed), count(), None
        for last in super().__iter__():
            if self.kind == "text" and self.of_sets:
                for row, name in enumerate(last.names or [None] * len(last)):
                    key = next(unnamed) if name is None and last.is_sets else name
                    for text in last.members(row) if key is not None else ():
                        reservoir.add_to_set(key, text)
            elif self.kind == "text":
                for text in last.items:
                    reservoir.add_text(text)
            yield last
        self.samples.append(last and self._collect(reservoir, last))

    def sample(self, labelled: Dataset) -> Dataset | None:
        """Return the sample, without copies of `labelled` rows. It reads the data if nothing else has."""
        if not self.samples:
            deque(self, maxlen=0)
        if (rows := self.samples[0]) is None:
            spent = "" if self.is_reiterable else " (a generator is empty after one fit)"
            warn(f"The unlabelled data holds no {self.kind}{spent}, so only the labelled ones were used.")
            return None
        known = set(labelled.keys)
        return rows.take(row for row, key in enumerate(rows.keys) if key not in known)

    def _collect(self, reservoir: Reservoir, last: Dataset) -> Dataset:
        """Return the sample in random order. Images and sounds are all in the `last` batch."""
        if self.kind == "text":
            return (
                Dataset.from_sets(reservoir.sets()) if self.of_sets else Dataset.from_items(reservoir.texts())
            )
        rows = Dataset.from_items(last.items, last.kind)
        if self.of_sets:
            rows = gather_sets(replace(last, labels={}), lambda _: None) if last.is_sets else last.take([])
        return rows.take(np.random.default_rng(self.seed).permutation(len(rows)))


def pretraining_source(unlabelled: DataSource | None, labelled: Dataset) -> DataSource:
    """Return the unlabelled data and then the labelled rows, once each and without their labels."""
    rows = replace(labelled, labels={})
    if unlabelled is None:
        return DataSource.of(rows)
    return unlabelled.without(replace(rows, names=())) + rows  # a labelled set's other items may stay
