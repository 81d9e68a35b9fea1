"""The blocks that each of a classifier's encoders gives: its vectors, and for sets their merges."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gemel.classify.blocks import EXTREMES, PUBLISHED, VARIANCE, VECTORS, row_batches
from gemel.classify.schedule import Schedule
from gemel.data import Sets
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats
from gemel.vectors.merges import MERGES, merged
from gemel.vectors.similarity import normalised
from gemel.vectors.visits import Numbers, visits_in

# The statistics differ in scale, so each part of a merge is a block, with a share of the encoder's weight.
MEAN = ""
PARTS = {MEAN: ("mean",), VARIANCE: ("variance",), EXTREMES: ("minimum", "maximum")}
SHARES: dict[str, dict[str, float]] = {
    "mean": {MEAN: 1},
    "mean-var": {MEAN: 2 / 3, VARIANCE: 1 / 3},
    "minmax": {EXTREMES: 1},
    "all": {MEAN: 0.5, VARIANCE: 0.25, EXTREMES: 0.25},
}
# Only a batch's item vectors are held at once.
BATCH_CHARACTERS, BATCH_ITEMS = 8_000_000, 32_768


def encoders_of(encoder: Encoder) -> dict[str, Encoder]:
    """The encoders that `encoder` joins, or itself, each by the name of its block."""
    named, counts = {}, Counter[str]()
    for member in encoder.members:
        counts[name := PUBLISHED if member.is_published else VECTORS] += 1
        named[name if counts[name] == 1 else f"{name} {counts[name]}"] = member
    return named


def block_name(member: str, part: str) -> str:
    return f"{member} {part}".rstrip()


def member_and_part(block: str) -> tuple[str, str]:
    member, _, part = block.rpartition(" ")
    return (member, part) if part in (VARIANCE, EXTREMES) else (block, MEAN)


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    encoder: Encoder
    centres: Mapping[str, Floats]  # by block
    schedule: Schedule | None = None

    @staticmethod
    def learn(name: str, encoder: Encoder, rows: Sets, merge: str) -> tuple[Member, dict[str, Floats]]:
        """The member, centred on `rows`, and their blocks: those of `merge`, or for "auto" of every one."""
        parts = [MEAN] if rows.offsets is None else SHARES["all" if merge == "auto" else merge]
        blocks = {block_name(name, part): np.empty(0, np.float32) for part in parts}
        member = Member(name, encoder, blocks, Schedule.learn(rows))
        raw = member._statistics(rows)
        known = np.logical_or.reduce([each.any(axis=1) for each in raw.values()])
        centres = {block: each.sum(axis=0) / np.float32(known.sum() or 1) for block, each in raw.items()}
        member = replace(member, centres=centres)
        return member, member._centred(raw)

    def only(self, names: Collection[str]) -> Member:
        return replace(self, centres={name: each for name, each in self.centres.items() if name in names})

    def transform(self, rows: Sets) -> dict[str, Floats]:
        return self._centred(self._statistics(rows))

    def places(self, rows: Sets) -> Numbers:
        """Of each item's visit."""
        return self.schedule.places(rows) if self.schedule else np.zeros(len(rows.items), np.int64)

    def of_vectors(
        self, vectors: Floats, offsets: Sequence[int] | None, places: Numbers
    ) -> dict[str, Floats]:
        return self._centred(self._merged(vectors, offsets, places))

    def _centred(self, raw: Mapping[str, Floats]) -> dict[str, Floats]:
        known = np.logical_or.reduce([each.any(axis=1, keepdims=True) for each in raw.values()])
        return {name: normalised(each - self.centres[name]) * known for name, each in raw.items()}

    def _statistics(self, rows: Sets) -> dict[str, Floats]:
        if rows.offsets is None:
            return dict.fromkeys(self.centres, self.encoder.encode(rows.items, sublinear_tf=True))
        parts = [
            self._merged(
                self.encoder.encode(batch.items, sublinear_tf=True), batch.offsets, self.places(batch)
            )
            for batch in row_batches(rows, BATCH_CHARACTERS, BATCH_ITEMS)
        ]
        return {name: np.vstack([part[name] for part in parts]) for name in self.centres}

    def _merged(self, vectors: Floats, offsets: Any, places: Numbers) -> dict[str, Floats]:
        """Each visit is merged apart. An item of which the encoder knows nothing is no part of its set."""
        if offsets is None:
            return dict.fromkeys(self.centres, vectors)
        known = np.asarray(vectors.any(axis=1))
        known[np.asarray(offsets[:-1])[~np.logical_or.reduceat(known, offsets[:-1])]] = True  # none is empty
        sets = np.append(0, np.cumsum(known))[offsets]
        visits, at_places = visits_in(places[known], sets, self.schedule.count if self.schedule else 1)
        parts = {name: PARTS[member_and_part(name)[1]] for name in self.centres}
        merge = "mean" if set(parts.values()) == {PARTS[MEAN]} else "all"
        whole = merged(merge, normalised(vectors[known]), visits)
        statistics = dict(zip(MERGES[merge], np.split(whole, len(MERGES[merge]), axis=1), strict=True))
        return {
            name: np.hstack([statistics[each] for each in wanted])[at_places].reshape(len(at_places), -1)
            for name, wanted in parts.items()
        }

    def to_bundle(self) -> Bundle:
        """Without the encoder, which is saved with its model."""
        parts = {"schedule": self.schedule.to_bundle()} if self.schedule else {}
        return Bundle("member", arrays=self.centres, parts=parts)

    @staticmethod
    def from_bundle(bundle: Bundle, name: str, encoder: Encoder) -> Member:
        return Member(name, encoder, bundle.arrays, Schedule.from_bundle(bundle.parts.get("schedule")))
