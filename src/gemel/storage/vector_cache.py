"""A published model's vectors, kept for later runs. Items are known only by their digests."""

import hashlib
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gemel.storage.cache import MOST_DAYS, cache_root
from gemel.storage.disk import discard

FILE = "vectors/vectors.sqlite"
SCHEMA = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, day INTEGER NOT NULL, vector BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS vectors_by_day ON vectors (day);
"""
MOST_VECTORS = 1_000_000  # 2 GB at 384 dimensions
WAIT_SECONDS = 30  # for another run that is writing
DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

Item = TypeVar("Item", str, bytes)


@dataclass(frozen=True)
class VectorCache:
    """A cache that cannot be read or written only costs time, so its failures are not raised."""

    model: bytes  # a digest of all that the vectors depend on, but for the item

    def read(self, items: Iterable[Item]) -> dict[Item, NDArray[np.float32]]:
        """Return the vectors of those `items` that it has, and note their use."""
        keys, found, today = {item: self._key(item) for item in items}, {}, _today()
        with suppress(OSError, RuntimeError, sqlite3.Error), _transaction(create=False) as database:
            for item, key in keys.items():
                for (vector,) in database.execute("SELECT vector FROM vectors WHERE key = ?", [key]):
                    found[item] = np.frombuffer(vector, np.float32)
            used = ((today, keys[item], today) for item in found)
            database.executemany("UPDATE vectors SET day = ? WHERE key = ? AND day < ?", used)
        return found

    def write(self, vectors: Mapping[Item, NDArray[np.float32]]) -> None:
        """Add these, and remove those that were long unused, or are the oldest of too many."""
        rows = [(self._key(item), _today(), vector.tobytes()) for item, vector in vectors.items()]
        with suppress(OSError, RuntimeError, sqlite3.Error), _transaction(create=True) as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            database.execute("DELETE FROM vectors WHERE day < ?", [_today() - MOST_DAYS])
            database.execute(
                "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?", [MOST_VECTORS]
            )

    def _key(self, item: str | bytes) -> bytes:
        contents = item.encode(errors="surrogatepass") if isinstance(item, str) else item
        return hashlib.sha256(self.model + contents).digest()[:16]


@contextmanager
def _transaction(*, create: bool) -> Iterator[sqlite3.Connection]:
    """Open the cache, in a folder that only this user can read. A damaged one is removed."""
    path = cache_root() / FILE
    if create:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    path.stat()  # SQLite would make a file that is missing
    try:
        with (
            closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as database,
            database,
        ):
            database.executescript(SCHEMA)
            yield database
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in DAMAGED:
            discard(path)
        raise


def _today() -> int:
    return int(time.time() // 86400)
