"""The blocks that each of a classifier's encoders gives: its vectors, and for sets their merges."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from gemel.classify.blocks import EXTREMES, PUBLISHED, VARIANCE, VECTORS, row_batches
from gemel.classify.given import are_texts
from gemel.read import Sets
from gemel.vectors.encoder import Encoder, Floats
from gemel.vectors.merges import MERGES, merged
from gemel.vectors.similarity import normalised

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
    for member in getattr(encoder, "members", (encoder,)):
        counts[name := PUBLISHED if getattr(member, "published", False) else VECTORS] += 1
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
    by_visit: bool = False

    @staticmethod
    def learn(name: str, encoder: Encoder, rows: Sets, merge: str) -> tuple[Member, dict[str, Floats]]:
        """The member, centred on `rows`, and their blocks: those of `merge`, or for "auto" of every one."""
        parts = [MEAN] if rows.offsets is None else SHARES["all" if merge == "auto" else merge]
        by_visit = has_visits(rows)
        raw = _statistics(encoder, rows, [block_name(name, part) for part in parts], by_visit)
        known = np.logical_or.reduce([each.any(axis=1) for each in raw.values()])
        centres = {block: each.sum(axis=0) / np.float32(known.sum() or 1) for block, each in raw.items()}
        member = Member(name, encoder, centres, by_visit)
        return member, member._centred(raw)

    def only(self, names: Collection[str]) -> Member:
        return replace(self, centres={name: each for name, each in self.centres.items() if name in names})

    def transform(self, rows: Sets) -> dict[str, Floats]:
        return self._centred(_statistics(self.encoder, rows, self.centres, self.by_visit))

    def of_vectors(
        self, vectors: Floats, offsets: Sequence[int] | None, items: Sequence[Any]
    ) -> dict[str, Floats]:
        return self._centred(_merged(vectors, offsets, self.centres, items if self.by_visit else None))

    def _centred(self, raw: Mapping[str, Floats]) -> dict[str, Floats]:
        known = np.logical_or.reduce([each.any(axis=1, keepdims=True) for each in raw.values()])
        return {name: normalised(each - self.centres[name]) * known for name, each in raw.items()}


def has_visits(rows: Sets) -> bool:
    """Whether any set has several."""
    if rows.offsets is None or are_texts(rows):
        return False
    return any(len({item.visit for item in rows.members(row)}) > 1 for row in range(len(rows)))


def _statistics(encoder: Encoder, rows: Sets, blocks: Collection[str], by_visit: bool) -> dict[str, Floats]:
    if rows.offsets is None:
        return _merged(encoder.encode(rows.items, damped=True), None, blocks)
    parts = [
        _merged(
            encoder.encode(batch.items, damped=True), batch.offsets, blocks, batch.items if by_visit else None
        )
        for batch in row_batches(rows, BATCH_CHARACTERS, BATCH_ITEMS)
    ]
    return {name: np.vstack([part[name] for part in parts]) for name in blocks}


def _merged(
    vectors: Floats, offsets: Any, blocks: Collection[str], visited: Sequence[Any] | None = None
) -> dict[str, Floats]:
    """An item of which the encoder knows nothing is no part of its set.

    With the items as `visited`, each of their visits is merged apart.
    """
    if offsets is None:
        return dict.fromkeys(blocks, vectors)
    known = np.asarray(vectors.any(axis=1))
    known[np.asarray(offsets[:-1])[~np.logical_or.reduceat(known, offsets[:-1])]] = True  # none is left empty
    merge = "mean" if all(member_and_part(name)[1] == MEAN for name in blocks) else "all"
    cuts = sets = np.append(0, np.cumsum(known))[offsets]
    if visited is not None:
        visits = np.array([str(item.visit) for item in visited])[known]
        cuts = np.union1d(sets, 1 + np.flatnonzero(visits[1:] != visits[:-1]))
    whole = merged(merge, normalised(vectors[known]), cuts)
    statistics = dict(zip(MERGES[merge], np.split(whole, len(MERGES[merge]), axis=1), strict=True))
    joined = {
        name: np.hstack([statistics[each] for each in PARTS[member_and_part(name)[1]]]) for name in blocks
    }
    if visited is None:
        return joined
    return {name: _courses(each, np.searchsorted(cuts, sets)) for name, each in joined.items()}


def _courses(visits: Floats, offsets: Any) -> Floats:
    """For each set, its first visit, the mean of those between, and its last, side by side.

    Where none lies between, the two ends stand in, so that nothing gives away the number of visits.
    """
    courses = (visits[start:end] for start, end in pairwise(offsets))
    return np.stack(
        [np.r_[each[0], (each[1:-1] if len(each) > 2 else each).mean(axis=0), each[-1]] for each in courses]
    )
