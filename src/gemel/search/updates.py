"""What changes in an index when files are added that it may hold already.

An old item is dropped only if its file was plainly edited. In doubt it stays, with a warning.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path

import numpy as np

from gemel.data.table import listed
from gemel.errors import warn
from gemel.search.items import WHOLE_FILE, Items
from gemel.vectors.encoder import Floats

Contents = Mapping[int, Hashable]  # by position, what tells one file's items apart

ROUNDING = 1e-3  # of a vector's length; it varies a little with the batch and the processor


def find_updates(
    items: Items, read: Items, vectors: tuple[Floats, Floats] | None = None
) -> tuple[list[int], list[int]]:
    """Return the positions of what is new in `read`, and of what that outdates in `items`.

    The `items` that were read again get their new places. Images and sounds need the `vectors` of both.
    """
    if not (files := _group(read.sources)):
        return list(range(len(read.texts))), []
    by_source, by_name = _group(items.sources), _group(items.files)
    known, outdated, in_doubt = set[int](), list[int](), dict[str, int]()
    for source, positions in files.items():
        name = str(read.files[positions[0]])
        # A file of the same name may have moved here, or be another folder's.
        namesakes = [at for each in _spell(name) for at in by_name[each] if items.sources[at] not in files]
        if not (earlier := by_source[source] or namesakes):
            continue
        old, new = _contents(items, read, earlier, positions, vectors)
        present, shown = set(new.values()), items.files[earlier[0]]
        gone = [at for at in old if old[at] not in present]
        if by_source[source]:
            edited = _find_edited_keys(items, read, old, new)
            outdated += (at for at in gone if items.keys[at] in edited)
            gone = [at for at in gone if items.keys[at] and items.keys[at] not in edited]
            for at in gone:  # the file no longer speaks for them
                items.lines[at] = items.keys[at] = None
        elif not _is_mostly_in(old.values(), present):
            old, shown = {}, os.path.realpath(name)  # so that hits tell the two apart
        in_doubt |= {name: len(gone)} if gone else {}

        copies = defaultdict(list)
        for at in sorted(old, reverse=True):
            copies[old[at]].append(at)
        for at, content in new.items():
            read.files[at] = shown
            if copies[content]:
                items.relocate(copies[content].pop(), read, at)
                known.add(at)
        outdated += (at for content in present for at in copies[content])  # more than the file has
    if in_doubt:
        warn(
            f"The index has {sum(in_doubt.values()):,} more under the name of {listed(in_doubt)}, and keeps "
            "them, since they may be of an earlier batch or of another folder's file; "
            "if they are outdated, build the index again with --force.",
            stacklevel=3,
        )
    return [at for at in range(len(read.texts)) if at not in known], outdated


def _contents(
    items: Items, read: Items, old: list[int], new: list[int], vectors: tuple[Floats, Floats] | None
) -> tuple[Contents, Contents]:
    """A text stands for itself. A frame's number stands for an image or sound, unless that has changed."""
    if vectors is None:
        return {at: items.texts[at] for at in old}, {at: read.texts[at] for at in new}
    frames = {read.lines[at]: vectors[1][at] for at in new}

    def is_unchanged(at: int) -> bool:
        now = frames.get(items.lines[at])
        return now is not None and np.linalg.norm(vectors[0][at] - now) <= ROUNDING * np.linalg.norm(now)

    return {at: items.lines[at] if is_unchanged(at) else -1 for at in old}, {at: read.lines[at] for at in new}


def _find_edited_keys(items: Items, read: Items, old: Contents, new: Contents) -> set[str]:
    """Return the keys under which what was `read` is a new version of the `items`.

    If most keys have other texts now, the file may be a new batch whose rows are numbered as before.
    """
    before, now = {(items.keys[at], old[at]) for at in old}, {(read.keys[at], new[at]) for at in new}
    keys, earlier = {key for key, _ in now if key}, {text for key, text in before if key}
    is_edit = _is_mostly_in((text for key, text in before if key in keys), {text for _, text in before & now})
    taken_over = {key for key, text in now - before if text in earlier}  # by rows that have moved
    return {WHOLE_FILE, *(keys - taken_over if is_edit else ())}


def _is_mostly_in(contents: Iterable[Hashable], others: set[Hashable]) -> bool:
    distinct = set(contents)
    return 2 * len(distinct & others) >= len(distinct)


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
