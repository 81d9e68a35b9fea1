"""Finished rows of a long benchmark, kept in a file so that a stopped run goes on."""

import json
from pathlib import Path


class Finished:
    def __init__(self, path: Path):
        self._path = path
        self.rows = json.loads(path.read_text("utf-8")) if path.exists() else {}

    def keep(self, name, row):
        self.rows[name] = row
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.write_text(json.dumps(self.rows), "utf-8")
