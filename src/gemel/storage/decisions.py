"""A person's decisions about items, as a log in SQLite. The last entry for a key holds."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gemel.errors import GemelError
from gemel.storage.disk import hash_json

FILE = "decisions.sqlite"
FORMAT_VERSION = 1
SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS log (
        number INTEGER PRIMARY KEY, key TEXT NOT NULL, verdict TEXT, note TEXT NOT NULL,
        time TEXT NOT NULL, match TEXT NOT NULL
    );
    CREATE INDEX IF NOT EXISTS log_by_key ON log (key);
    CREATE TABLE IF NOT EXISTS interest (key TEXT PRIMARY KEY, score REAL NOT NULL);
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
# Without these, a power cut can take back the last change, and on macOS more.
DURABLE = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;"
REMEDIES = {
    **dict.fromkeys((sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR), "check its disk, and make room there"),
    **dict.fromkeys((sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED), "close other programs that have it open"),
    **dict.fromkeys(
        (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM),
        "check that its folder is still there and can be written to",
    ),
}


class Conflict(GemelError):
    """A change was refused, because its writer had not seen what it would replace."""

    def __init__(self, message: str, current: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.current = current


def check_unchanged(current: Mapping[str, object], seen: Mapping[str, object]) -> None:
    """Optimistic locking: raise `Conflict` unless each field of `seen` still has that value."""
    if any(current[field] != value for field, value in seen.items()):
        raise Conflict("This was changed in another tab or program.", current)


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    verdict: str | None
    note: str
    time: str
    item: dict[str, Any]
    """What was decided on, so that the decision can be read when the item is gone."""


class Log:
    """The file is open only during a call, and each change is on disk when the call returns."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE

    def entries(self, *keys: str) -> list[Entry]:
        """Return the entries with one of `keys`, or all of them, oldest first."""
        where = f"WHERE key IN ({', '.join('?' * len(keys))})" if keys else ""
        query = f"SELECT key, verdict, note, time, match FROM log {where} ORDER BY number"
        with self._opened(create=False) as database:
            return [_entry(*row) for row in database.execute(query, keys)]

    def entries_after(self, count: int) -> list[Entry]:
        """Return all but the first `count` entries of a log from which none is ever popped."""
        query = "SELECT key, verdict, note, time, match FROM log WHERE number > ? ORDER BY number"
        with self._opened(create=False) as database:
            return [_entry(*row) for row in database.execute(query, (count,))]

    def digest(self) -> str:
        """Return a hash that changes with any decision, and costs far less than `entries`."""
        with self._opened(create=False) as database:
            rows = database.execute("SELECT key, verdict, note FROM log ORDER BY number").fetchall()
        return hash_json(rows)

    @contextmanager
    def transaction(self) -> Iterator[Callable[[Entry], None]]:
        """Yield a function that appends an entry. Other writers wait, so what is read inside stays true."""
        with self._opened(create=True) as database:

            def append(entry: Entry) -> None:
                row = (entry.key, entry.verdict, entry.note, entry.time, json.dumps(entry.item))
                database.execute("INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?)", row)

            database.execute("BEGIN IMMEDIATE")
            yield append

    def pop(self) -> Entry | None:
        """Remove the last entry and return it."""
        with self._opened(create=False) as database:
            database.execute("BEGIN IMMEDIATE")  # else two writers could take back the same entry
            last = database.execute("SELECT * FROM log ORDER BY number DESC LIMIT 1").fetchone()
            if last:
                database.execute("DELETE FROM log WHERE number = ?", last[:1])
            return _entry(*last[1:]) if last else None

    def interest(self) -> dict[str, float]:
        """Return each key's score from the last re-ranking."""
        with self._opened(create=False) as database:
            return dict(database.execute("SELECT key, score FROM interest"))

    def set_interest(self, scores: Mapping[str, float]) -> None:
        with self._opened(create=True) as database:
            database.execute("DELETE FROM interest")
            database.executemany("INSERT INTO interest VALUES (?, ?)", scores.items())

    @contextmanager
    def _opened(self, *, create: bool) -> Iterator[sqlite3.Connection]:
        try:
            file = self.path if create or self.path.exists() else ":memory:"
            with closing(sqlite3.connect(file)) as database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT_VERSION:
                    raise GemelError(
                        f"{self.path} has format version {version}, but this gemel reads up to version "
                        f"{FORMAT_VERSION}; upgrade gemel to open it."
                    )
                database.executescript(DURABLE if version else DURABLE + SCHEMA)
                with database:
                    yield database
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without its extension
            if code not in REMEDIES:
                raise GemelError(
                    f"{self.path} is damaged ({error}); put back a copy, or move it away to start afresh."
                ) from None
            raise GemelError(f"{self.path} cannot be used ({error}); {REMEDIES[code]}.") from None


def _entry(key: str, verdict: str | None, note: str, time: str, item: str) -> Entry:
    return Entry(key, verdict, note, time, json.loads(item))
