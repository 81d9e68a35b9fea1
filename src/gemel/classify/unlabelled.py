"""The unlabelled data of a fit, read once: all of it for pretraining, and a sample of it for the features."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count

from gemel.data import Dataset, DataSource
from gemel.errors import warn
from gemel.text.sampling import Reservoir


@dataclass(frozen=True, eq=False)
class SampledSource(DataSource):
    """A source of texts that keeps a sample of them, or of its sets, whenever it is read to the end."""

    of_sets: bool = False
    seed: int = 0
    # Shared with copies, which whoever reads it may make. None stands for a pass that found no text.
    samples: list[Reservoir | None] = field(default_factory=list)

    def __iter__(self) -> Iterator[Dataset]:
        reservoir, unnamed, has_text = Reservoir(self.seed), count(), False
        for batch in super().__iter__():
            has_text = True
            if self.of_sets:
                for row, name in enumerate(batch.names or [None] * len(batch)):
                    key = next(unnamed) if name is None and batch.is_sets else name
                    for text in batch.members(row) if key is not None else ():
                        reservoir.add_to_set(key, text)
            else:
                for text in batch.items:
                    reservoir.add_text(text)
            yield batch
        self.samples.append(reservoir if has_text else None)

    def sample(self, labelled: Dataset) -> Dataset | None:
        """Return the sample, without copies of `labelled` rows. It reads the data if nothing else has."""
        if not self.samples:
            deque(self, maxlen=0)
        if (reservoir := self.samples[0]) is None:
            spent = "" if self.is_reiterable else " (a generator is empty after one fit)"
            warn(f"The unlabelled data holds no text{spent}, so only the labelled texts were used.")
            return None
        rows = Dataset.from_sets(reservoir.sets()) if self.of_sets else Dataset.from_items(reservoir.texts())
        known = set(labelled.keys)
        return rows.take(row for row, key in enumerate(rows.keys) if key not in known)


def pretraining_source(unlabelled: DataSource | None, labelled: Dataset) -> DataSource:
    """Return the unlabelled data and then the labelled rows, once each and without their labels."""
    rows = replace(labelled, labels={})
    if unlabelled is None:
        return DataSource.of(rows)
    return unlabelled.without(replace(rows, names=())) + rows  # a labelled set's other items may stay
