"""A result on disk: gemel's own folder, and beside it the same matches as tables for people."""

import json
import os
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from gemel.errors import GemelError
from gemel.model import Model
from gemel.reuse.matches import Link, Match, Passage, Reuse
from gemel.storage import folder
from gemel.storage.replacing import replacing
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


def save(reuse: Reuse, path: str | os.PathLike[str]) -> None:
    documents = {
        "matches": json.dumps([as_json(match) for match in reuse.matches]),
        "counts": json.dumps({name: int(count) for name, count in reuse.counts.items()}),
    }
    parts = {"model": reuse.model.to_bundle()} if reuse.model else {}
    with replacing(Path(path), KIND) as draft:
        folder.save(folder.Bundle(KIND, documents, parts=parts), draft)
        lines = ([*row_of(match, list(match.changes)), _links(match)] for match in reuse.matches)
        write_table(draft / "matches.jsonl", [*COLUMNS, "links"], lines)
        write_table(draft / "matches.csv", COLUMNS, map(row_of, reuse.matches))


def load(path: str | os.PathLike[str]) -> Reuse:
    bundle = folder.load(path)
    if bundle.kind != KIND:
        raise GemelError(f"{path} holds a saved {bundle.kind}; give a folder that gemel reuse wrote.")
    return from_bundle(bundle)


def from_bundle(bundle: folder.Bundle) -> Reuse:
    return Reuse(
        tuple(map(from_json, json.loads(bundle.documents["matches"]))),
        json.loads(bundle.documents["counts"]),
        Model.from_bundle(bundle.parts["model"]) if "model" in bundle.parts else None,
    )


def row_of(match: Match, changes: list[str] | None = None) -> list[object]:
    """The cells under `COLUMNS`. The changes are joined into one text, unless given as a list."""

    def cells(names: Iterable[str]) -> list[object]:
        return [getattr(passage, name) for passage in (match.source, match.target) for name in names]

    named = "; ".join(match.changes) if changes is None else changes
    return [float(match.score), *cells(PASSAGE_COLUMNS), named, match.background, *cells(CONTEXT_COLUMNS)]


def _links(match: Match) -> list[list[object]]:
    return [
        [*map(int, (link.source_start, link.source_end, link.target_start, link.target_end)), link.kind]
        for link in match.links
    ]


def as_json(match: Match) -> dict[str, object]:
    passages = {
        side: {field.name: getattr(getattr(match, side), field.name) for field in fields(Passage)}
        for side in SIDES
    }
    rest = {"changes": match.changes, "links": _links(match), "background": match.background}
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
