"""A table of known quotations, and whether a passage is the one that a row means."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PureWindowsPath

from gemel.data.columns import plain_name
from gemel.data.formats import read_table
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.table import is_gap
from gemel.errors import GemelError
from gemel.reuse.matches import Passage

PLACING = ("id", "line", "reference", "text")  # the first of these that a row has says where it means
WORD = re.compile(r"\w+")
LEAST_SHARED = 0.6  # of the words of the shorter, where a quotation is given by its text


@dataclass(frozen=True, slots=True)
class Place:
    """One side of a known quotation. What is left empty may be anything."""

    book: str = ""
    reference: str = ""
    lines: range | None = None
    words: str = ""

    def holds(self, passage: Passage) -> bool:
        if self.book and self.book not in names_of(passage):
            return False
        if self.lines:
            return passage.line < self.lines.stop and self.lines.start <= passage.end_line
        if self.reference:
            return self.reference == passage.reference.casefold()
        wanted, found = self.words.split(), _words(passage.text).split()
        runs = [set(pairwise(each)) if len(wanted) > 1 else set(each) for each in (wanted, found)]
        return not wanted or len(runs[0] & runs[1]) >= max(1, LEAST_SHARED * min(map(len, runs)))


@dataclass(frozen=True, slots=True)
class Known:
    source: Place
    target: Place
    grade: float
    type: str


def names_of(passage: Passage) -> set[str]:
    """What a table may call the passage's book."""
    file = PureWindowsPath(passage.file.casefold())  # which knows both kinds of slash
    return {file.name, file.stem, passage.work.casefold()}


def read_known(path: str | os.PathLike[str], reading: Reading = DEFAULT_READING) -> list[Known]:
    """Of exported decisions, the accepted rows. A quotation that is listed twice counts once."""
    table = read_table(path, reading)
    names = {plain_name(column): column for column in table.columns}
    if not any(f"target {name}" in names for name in PLACING):
        raise GemelError(
            f"{table.file} names no quotations; a table of them needs "
            "source_id and target_id, or source_file, source_line, target_file and target_line."
        )
    known: dict[tuple[Place, Place], Known] = {}
    records = list(table)
    is_graded = "grade" in names and any(record.cells.get(names["grade"]) for record in records)
    for record in records:
        given = ((name, record.cells.get(column)) for name, column in names.items())
        cells = {name: str(cell).strip() for name, cell in given if not is_gap(cell) and str(cell).strip()}
        if not cells or ("decision" in names and cells.get("decision", "").casefold() != "accepted"):
            continue
        try:
            if not any(f"target {name}" in cells for name in PLACING):
                raise GemelError("the target's place is missing; fill it in, or remove the row.")
            if is_graded and "grade" not in cells:
                raise GemelError("the grade is missing, though other rows have one; fill it in.")
            sides = _place(cells, "source"), _place(cells, "target")
            known[sides] = Known(*sides, _number(cells, "grade", 1), cells.get("type", ""))
        except GemelError as error:
            raise GemelError(f"{table.file}, line {record.line}: {error}") from None
    return list(known.values())


def _place(cells: Mapping[str, str], side: str) -> Place:
    book = PureWindowsPath(cells.get(f"{side} file", "")).name or cells.get(f"{side} work", "")
    if f"{side} line" in cells and f"{side} id" not in cells:
        line = _number(cells, f"{side} line", 0)
        last = max(line, _number(cells, f"{side} end line", line))
        return Place(book.casefold(), lines=range(int(line), int(last) + 1))
    reference = cells.get(f"{side} id") or cells.get(f"{side} reference", "")
    words = "" if reference else _words(cells.get(f"{side} text", ""))
    return Place(book.casefold(), reference.casefold(), words=words)


def _number(cells: Mapping[str, str], name: str, default: float) -> float:
    try:
        if math.isfinite(number := float(cells[name].replace(",", ".")) if name in cells else default):
            return number
    except ValueError:
        pass
    raise GemelError(f"the {name} is {cells[name]!r}; give a number.")


def _words(text: str) -> str:
    return " ".join(WORD.findall(text.casefold().replace("_", " ")))
