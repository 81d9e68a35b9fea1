"""The rows to label, each under a key that follows from its content alone.

Saved labels hold these keys, so how they are made must never change.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from io import BufferedReader
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np

from gemel.data import Dataset, Reading, read_batches
from gemel.data.dataset import dedup_key
from gemel.data.files import display_name, is_pipe
from gemel.data.kinds import detect_kind
from gemel.data.streams import open_seekable
from gemel.errors import GemelError
from gemel.vectors.encoder import Ints

KEY_BYTES = 12


@dataclass(frozen=True, eq=False)
class Pile:
    name: str
    data: Dataset
    """The different rows. Copies are labelled as one."""
    keys: Sequence[str]
    rows: Mapping[str, int]
    """By key."""
    order: Ints
    """All rows in a random order, which they keep if the files are reordered or grow."""
    table: Dataset
    """All that the files hold, with copies and blank rows."""
    table_rows: Ints
    """The row of `data` for each of the `table`, or -1 for a blank one."""

    @cached_property
    def copies(self) -> Ints:
        """How often the files have each row."""
        return np.bincount(self.table_rows[self.table_rows >= 0])

    @staticmethod
    def read(paths: Sequence[Path], reading: Reading, seed: int) -> Pile:
        if any(map(is_pipe, paths)):
            raise GemelError("A pile must be read again to go on labelling; give a file, and no pipe.")
        name, kind = ", ".join(map(display_name, paths)), detect_kind(paths, reading)
        table = Dataset.concat(list(read_batches(paths, reading, kind)))
        filled = table.drop_blank_items()
        keys = [key if size else None for key, size in zip(hash_rows(filled), filled.sizes, strict=True)]
        firsts: dict[str, int] = {}
        for at, key in enumerate(keys):
            if key:
                firsts.setdefault(key, at)
        if not firsts:
            raise GemelError(f"{name} holds no {kind} to label; check the file and its columns.")
        rows = {key: row for row, key in enumerate(firsts)}
        data = filled if len(firsts) == len(filled) else filled.take(firsts.values())
        order = np.argsort([_hash(f"{seed} {key}") for key in rows])
        return Pile(
            name, data, list(rows), rows, order, table, np.array([rows.get(key or "", -1) for key in keys])
        )


def hash_rows(data: Dataset) -> list[str]:
    """Return each row's key. A set's does not depend on the order of its items."""
    keys = hash_items(data.items)
    if not data.is_sets:
        return keys if len(keys) == len(data) else [*map("".join, _by_row(keys, data))]
    return [_hash(" ".join(sorted(each))) for each in _by_row(keys, data)]


def hash_items(items: Sequence[Any]) -> list[str]:
    """Return keys that ignore a text's case and spacing, and a file's name and place."""
    hash_file = cache(_hash_file)

    def hash_item(item: Any) -> str:
        if isinstance(item, str):
            return _hash(dedup_key(item))
        if isinstance(source := item.source, Path):
            return _hash(f"{hash_file(source)} {item.frame}")
        values = np.asarray(getattr(source, "samples", source))
        return _hash(f"{hashlib.sha256(values.tobytes()).hexdigest()} {item.frame}")

    return list(map(hash_item, items))


def _by_row(keys: Sequence[str], data: Dataset) -> list[Sequence[str]]:
    return [keys[start:end] for start, end in pairwise(data.offsets.tolist())]


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=KEY_BYTES).hexdigest()


def _hash_file(path: Path) -> str:
    with open_seekable(path) as file:
        return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()
