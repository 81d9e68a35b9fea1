"""What changes in an index when files are added that it may hold already.

A file may be overwritten by a new batch, and then the index has the only copy of the earlier one.
So an old item is dropped only if it was plainly edited. In doubt it stays, with a warning.
"""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gemel.data.table import listed
from gemel.errors import warn
from gemel.search.items import WHOLE_FILE, Items
from gemel.vectors.encoder import Floats

ROUNDING = 1e-3  # of a vector's length; it varies a little with the batch and the processor


def find_updates(
    items: Items, read: Items, vectors: tuple[Floats, Floats] | None = None
) -> tuple[Items, list[int], list[int]]:
    """Return `items` with their present places, the positions of the outdated, and of the new in `read`.

    Images and sounds need the `vectors` of both. What was `read` takes the name that its file has in `items`.
    """
    if not (files := _group(read.sources)):
        return items, [], list(range(len(read.texts)))
    items, by_source, by_name = items.copy(), _group(items.sources), _group(items.files)
    known, outdated, in_doubt = set[int](), list[int](), dict[str, int]()
    for source, new in files.items():
        name = str(read.files[new[0]])
        if old := by_source[source]:
            copies = _find_copies(items, old, read, new, vectors)
            edited = _find_edited_keys(items, old, read, new)
            gone = [at for at in old if at not in copies and items.keys[at]]
            outdated += (at for at in gone if items.keys[at] in edited)
            kept = [at for at in gone if items.keys[at] not in edited]
            for at in kept:
                items.lines[at] = items.keys[at] = None
            for at in new:
                read.files[at] = items.files[old[0]]
        else:  # a file of that name may have moved here, or be another sheet or another folder's
            old = [at for each in _spell(name) for at in by_name[each] if items.sources[at] not in files]
            copies = _find_copies(items, old, read, new, vectors)
            if 2 * len(copies) <= min(len(old), len(new)):
                copies = {}
            kept = [at for at in old if at not in copies]
        for position, at in copies.items():
            items.relocate(position, read, at)
        known.update(copies.values())
        if kept:
            in_doubt[name] = len(kept)
    if in_doubt:
        warn(
            f"The index has {sum(in_doubt.values()):,} more under the name of {listed(in_doubt)}, and keeps "
            "them, since they may be of an earlier batch or of another sheet, column or folder; "
            "if they are outdated, build the index again with --force.",
            stacklevel=3,
        )
    return items, outdated, [at for at in range(len(read.texts)) if at not in known]


def _find_copies(
    items: Items, old: list[int], read: Items, new: list[int], vectors: tuple[Floats, Floats] | None
) -> dict[int, int]:
    """Pair `old` positions with `new` ones that have the same text, or the same frame and vector."""
    before, now = (items.texts, read.texts) if vectors is None else (items.lines, read.lines)
    unpaired = defaultdict[object, deque[int]](deque)
    for at in old:
        unpaired[before[at]].append(at)
    pairs = {unpaired[now[at]].popleft(): at for at in new if unpaired.get(now[at])}
    if vectors is None:
        return pairs
    return {was: at for was, at in pairs.items() if _is_close(vectors[0][was], vectors[1][at])}


def _is_close(one: Floats, other: Floats) -> bool:
    return bool(np.linalg.norm(one - other) <= ROUNDING * np.linalg.norm(other))


def _find_edited_keys(items: Items, old: list[int], read: Items, new: list[int]) -> set[str | None]:
    """Return the keys under which what was `read` is a new version of the old `items`."""
    before = {(items.keys[at], items.texts[at]) for at in old if items.keys[at]}
    now = {(read.keys[at], read.texts[at]) for at in new}
    texts, in_place = {text for _, text in before}, {text for _, text in before & now}
    if 2 * len(in_place) <= len(texts):  # it may be a new batch, whose rows are numbered as before
        return {WHOLE_FILE}
    taken_over = {key for key, text in now - before if text in texts}  # by rows that have moved
    return {WHOLE_FILE, *(key for key, _ in now)} - taken_over


def _group(column: Iterable[str | None]) -> defaultdict[str, list[int]]:
    positions = defaultdict(list)
    for at, value in enumerate(column):
        if value:
            positions[value].append(at)
    return positions


def _spell(file: str) -> list[str]:
    """Return the usual names of a file: as given, in full, and from the current folder."""
    full = str(Path(file).absolute())
    return sorted({file, full, full.removeprefix(f"{Path.cwd()}{os.sep}")})
