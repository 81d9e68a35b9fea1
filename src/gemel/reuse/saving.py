"""`Reuse`, the result of a search, and its folder: a bundle, and the matches as tables for people."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from gemel.errors import GemelError
from gemel.model import Model
from gemel.reuse.matches import Link, Match, Passage
from gemel.storage.bundle import Bundle, load_bundle, write_bundle
from gemel.storage.saved_folder import atomic_save
from gemel.storage.tables import write_table

KIND = "reuse"
PAGE = "report.html"
SIDES = ("source", "target")
PASSAGE_COLUMNS = ("file", "line", "end_line", "start", "end", "reference", "text")
CONTEXT_COLUMNS = ("work", "before", "after")
COLUMNS = (
    "score",
    *(f"{side}_{name}" for side in SIDES for name in PASSAGE_COLUMNS),
    "changes",
    "background",
    *(f"{side}_{name}" for side in SIDES for name in CONTEXT_COLUMNS),
)


@dataclass(frozen=True)
class Reuse:
    """The result of `find_reuse`."""

    matches: tuple[Match, ...] = field(repr=False)
    """Best first."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """What was searched, under names for people to read: `{"source books": 42, "source words": 962134}`."""
    model: Model | None = None

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the result, `matches.csv` and `matches.jsonl`. Decisions made in `folder` are kept."""
        documents = {
            "matches": json.dumps([to_json(match) for match in self.matches]),
            "counts": json.dumps({name: int(count) for name, count in self.counts.items()}),
        }
        parts = {"model": self.model.to_bundle()} if self.model else {}
        with atomic_save(Path(folder), KIND) as draft:
            write_bundle(Bundle(KIND, documents, parts=parts), draft)
            lines = ([*to_row(match, list(match.changes)), _link_rows(match)] for match in self.matches)
            write_table(draft / "matches.jsonl", [*COLUMNS, "links"], lines)
            write_table(draft / "matches.csv", COLUMNS, map(to_row, self.matches))

    @staticmethod
    def load(folder: str | os.PathLike[str]) -> Reuse:
        bundle = load_bundle(folder)
        if bundle.kind != KIND:
            raise GemelError(f"{folder} holds a saved {bundle.kind}; give a folder that gemel reuse wrote.")
        return Reuse.from_bundle(bundle)

    @staticmethod
    def from_bundle(bundle: Bundle) -> Reuse:
        return Reuse(
            tuple(map(from_json, json.loads(bundle.documents["matches"]))),
            json.loads(bundle.documents["counts"]),
            Model.from_bundle(bundle.parts["model"]) if "model" in bundle.parts else None,
        )


def to_row(match: Match, changes: list[str] | None = None) -> list[object]:
    """Return the cells under `COLUMNS`. The changes are joined into one text, unless given as a list."""

    def cells(names: Iterable[str]) -> list[object]:
        return [getattr(passage, name) for passage in (match.source, match.target) for name in names]

    named = "; ".join(match.changes) if changes is None else changes
    return [float(match.score), *cells(PASSAGE_COLUMNS), named, match.background, *cells(CONTEXT_COLUMNS)]


def _link_rows(match: Match) -> list[list[object]]:
    return [
        [*map(int, (link.source_start, link.source_end, link.target_start, link.target_end)), link.kind]
        for link in match.links
    ]


def to_json(match: Match) -> dict[str, object]:
    passages = {
        side: {each.name: getattr(getattr(match, side), each.name) for each in fields(Passage)}
        for side in SIDES
    }
    rest = {"changes": match.changes, "links": _link_rows(match), "background": match.background}
    return {"score": float(match.score), **passages, **rest}


def from_json(saved: dict[str, Any]) -> Match:
    return Match(
        saved["score"],
        Passage(**saved["source"]),
        Passage(**saved["target"]),
        tuple(saved["changes"]),
        tuple(Link(*link) for link in saved["links"]),
        saved["background"],
    )
