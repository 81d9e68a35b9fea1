"""Scoring a ranked list of matches against a table of known quotations: recall, average precision, nDCG."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PureWindowsPath

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gemel.data.columns import plain_name
from gemel.data.formats import read_table
from gemel.data.reading import DEFAULT_READING, Reading
from gemel.data.table import is_gap
from gemel.errors import GemelError
from gemel.reuse import Match, Passage, Reuse

DEFAULT_K = (1, 10, 100)


PLACE_COLUMNS = ("id", "line", "reference", "text")  # the first of these that a row has says where it means
WORD = re.compile(r"\w+")
MIN_SHARED = 0.6  # of the words of the shorter, where a quotation is given by its text


@dataclass(frozen=True, slots=True)
class Place:
    """One side of a known quotation. What is left empty may be anything."""

    book: str = ""
    reference: str = ""
    lines: range | None = None
    words: str = ""

    def contains(self, passage: Passage) -> bool:
        if self.book and self.book not in _book_names(passage):
            return False
        if self.lines:
            return passage.line < self.lines.stop and self.lines.start <= passage.end_line
        if self.reference:
            return self.reference == passage.reference.casefold()
        wanted, found = self.words.split(), _normalise(passage.text).split()
        runs = [set(pairwise(each)) if len(wanted) > 1 else set(each) for each in (wanted, found)]
        return not wanted or len(runs[0] & runs[1]) >= max(1, MIN_SHARED * min(map(len, runs)))


@dataclass(frozen=True, slots=True)
class Quotation:
    source: Place
    target: Place
    grade: float
    type: str


Hits = list[list[Quotation]]  # for each rank, the known quotations that its match is the first to find


@dataclass(frozen=True)
class Retrieval:
    name: str
    known: int
    found: int
    recall_at: Mapping[int, float]
    """The share of the known quotations among the first k of their target's list."""
    mean_average_precision: float
    ndcg: float
    """This and the last are means over the targets' lists."""
    average_precision: float
    """Of the whole result as one list."""


@dataclass(frozen=True)
class ReuseScores:
    matches: int
    lists: int
    overall: Retrieval
    by_type: tuple[Retrieval, ...]
    by_grade: tuple[Retrieval, ...]


def score_reuse(
    reuse: Reuse, known: Sequence[Quotation], *, min_grade: float | None = None, k: Sequence[int] = DEFAULT_K
) -> ReuseScores:
    """Score all matches as one list, and each target's list: a row's if the table names rows, or a book's."""
    right = [each for each in known if each.grade > 0 and each.grade >= (min_grade or 0)]
    if not right:
        graded = f" of grade {min_grade:g} or more" if min_grade else ""
        raise GemelError(f"The table lists no quotation{graded}; check it, or lower --min-grade.")
    if min(k, default=0) < 1:
        raise GemelError(f"k is {list(k)}; give ranks from 1.")
    targets: defaultdict[Place, list[Quotation]] = defaultdict(list)
    for each in right:
        targets[Place(each.target.book, each.target.reference)].append(each)
    whole, lists = _find_hits(reuse.matches, targets)

    def retrieval(name: str, wanted: Sequence[Quotation]) -> Retrieval:
        chosen = set(wanted)
        own = [
            (lists[target], ideal) for target, its in targets.items() if (ideal := chosen.intersection(its))
        ]
        ranks = [rank for hits, _ in own for rank, its in enumerate(hits) for each in its if each in chosen]
        gains = [(_to_gains(hits, chosen), [each.grade for each in ideal]) for hits, ideal in own]
        return Retrieval(
            name,
            known=len(chosen),
            found=len(ranks),
            recall_at={top: sum(rank < top for rank in ranks) / len(chosen) for top in sorted(k)},
            mean_average_precision=float(np.mean([average_precision(got, len(best)) for got, best in gains])),
            ndcg=float(np.mean([ndcg(got, best) for got, best in gains])),
            average_precision=average_precision(_to_gains(whole, chosen), len(chosen)),
        )

    def by(display_name: Callable[[Quotation], str]) -> tuple[Retrieval, ...]:
        names = sorted(set(map(display_name, right)))
        parts = (retrieval(name, [each for each in right if display_name(each) == name]) for name in names)
        return tuple(parts) if len(names) > 1 else ()

    by_type, by_grade = by(lambda each: each.type or "no type"), by(lambda each: f"grade {each.grade:g}")
    return ReuseScores(len(reuse.matches), len(targets), retrieval("all", right), by_type, by_grade)


def _find_hits(
    matches: Sequence[Match], targets: Mapping[Place, list[Quotation]]
) -> tuple[Hits, dict[Place, Hits]]:
    """Return the hits of the whole list and of each target's. Further matches of two rows take no rank."""
    whole: Hits = []
    lists: dict[Place, Hits] = {target: [] for target in targets}
    waiting = {target: list(its) for target, its in targets.items()}
    by_rows = all(each.source.reference and each.target.reference for its in targets.values() for each in its)
    if by_rows:
        pairs: dict[tuple[str, ...], Match] = {}
        for match in matches:
            source, target = match.source, match.target
            pairs.setdefault((source.file, source.reference, target.file, target.reference), match)
        matches = list(pairs.values())
    for match in matches:
        whole.append([])
        books, references = {"", *_book_names(match.target)}, {"", match.target.reference.casefold()}
        for place in lists.keys() & {Place(book, reference) for book in books for reference in references}:
            met = [
                each
                for each in waiting[place]
                if each.target.contains(match.target) and each.source.contains(match.source)
            ]
            waiting[place] = [each for each in waiting[place] if each not in met] if met else waiting[place]
            lists[place].append(met)
            whole[-1] += met
    return whole, lists


def _to_gains(hits: Hits, chosen: set[Quotation]) -> list[float]:
    """Return each rank's gain. A match that finds a quotation of another type takes no rank."""
    return [
        gain for its in hits for gain in ([each.grade for each in its if each in chosen] if its else [0.0])
    ]


def average_precision(gains: ArrayLike, relevant: int | None = None) -> float:
    """Return the mean precision at the ranks with a gain. `relevant` also counts answers that are missing."""
    ranks = np.flatnonzero(gains) + 1
    relevant = len(ranks) if relevant is None else relevant
    return float(np.sum(np.arange(1, len(ranks) + 1) / ranks) / relevant) if relevant else 0.0


def ndcg(gains: ArrayLike, ideal: Sequence[float] | None = None) -> float:
    """Return the normalised discounted cumulative gain. `ideal` has the gains of all right answers."""
    found = np.asarray(gains, dtype=np.float64)
    best = _dcg(np.sort(found if ideal is None else np.asarray(ideal, dtype=np.float64))[::-1])
    return _dcg(found) / best if best else 0.0


def _dcg(gains: NDArray[np.float64]) -> float:
    return float(np.sum(gains / np.log2(np.arange(len(gains)) + 2)))


def _book_names(passage: Passage) -> set[str]:
    """Return what a table may call the passage's book."""
    file = PureWindowsPath(passage.file.casefold())  # which knows both kinds of slash
    return {file.name, file.stem, passage.work.casefold()}


def read_known(path: str | os.PathLike[str], reading: Reading = DEFAULT_READING) -> list[Quotation]:
    """Return the distinct quotations of a table; of exported decisions, the accepted ones."""
    table = read_table(path, reading)
    names = {plain_name(column): column for column in table.columns}
    if not any(f"target {name}" in names for name in PLACE_COLUMNS):
        raise GemelError(
            f"{table.file} names no quotations; a table of them needs "
            "source_id and target_id, or source_file, source_line, target_file and target_line."
        )
    known: dict[tuple[Place, Place], Quotation] = {}
    records = list(table)
    is_graded = "grade" in names and any(record.cells.get(names["grade"]) for record in records)
    for record in records:
        given = ((name, record.cells.get(column)) for name, column in names.items())
        cells = {name: str(cell).strip() for name, cell in given if not is_gap(cell) and str(cell).strip()}
        if not cells or ("decision" in names and cells.get("decision", "").casefold() != "accepted"):
            continue
        try:
            if not any(f"target {name}" in cells for name in PLACE_COLUMNS):
                raise GemelError("the target's place is missing; fill it in, or remove the row.")
            if is_graded and "grade" not in cells:
                raise GemelError("the grade is missing, though other rows have one; fill it in.")
            sides = _parse_place(cells, "source"), _parse_place(cells, "target")
            known[sides] = Quotation(*sides, _parse_number(cells, "grade", 1), cells.get("type", ""))
        except GemelError as error:
            raise GemelError(f"{table.file}, line {record.line}: {error}") from None
    return list(known.values())


def _parse_place(cells: Mapping[str, str], side: str) -> Place:
    book = PureWindowsPath(cells.get(f"{side} file", "")).name or cells.get(f"{side} work", "")
    if f"{side} line" in cells and f"{side} id" not in cells:
        line = _parse_number(cells, f"{side} line", 0)
        last = max(line, _parse_number(cells, f"{side} end line", line))
        return Place(book.casefold(), lines=range(int(line), int(last) + 1))
    reference = cells.get(f"{side} id") or cells.get(f"{side} reference", "")
    words = "" if reference else _normalise(cells.get(f"{side} text", ""))
    return Place(book.casefold(), reference.casefold(), words=words)


def _parse_number(cells: Mapping[str, str], name: str, default: float) -> float:
    try:
        if math.isfinite(number := float(cells[name].replace(",", ".")) if name in cells else default):
            return number
    except ValueError:
        pass
    raise GemelError(f"the {name} is {cells[name]!r}; give a number.")


def _normalise(text: str) -> str:
    return " ".join(WORD.findall(text.casefold().replace("_", " ")))
