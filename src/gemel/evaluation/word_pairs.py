"""Reading lists of word pairs that people have scored, in whatever layout their makers chose."""

import csv
import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gemel.data.columns import TEXT_NAMES, plain_name
from gemel.data.decoding import read_lines
from gemel.data.files import NotTextError, display_name, existing, files_in, format_ending, is_folder
from gemel.data.formats import TABLE_ENDINGS, read_table
from gemel.data.reading import Reading
from gemel.data.table import listed, peek
from gemel.errors import GemelError

SNIFFED_ROWS = 20
COLUMN_NAMES = {
    "a": "word(a|1)",
    "b": "word(b|2)",
    "score": "score|similarity|relatedness|simlex999|humanmean",
    "pos_a": "pos(a|1)?",
    "pos_b": "pos(b|2)?",
}
PARTS_OF_SPEECH = {"n": "nouns", "v": "verbs", "j": "adjectives", "a": "adjectives"}
TAGGED = re.compile(r".+-[nvj]")  # as in MEN's lemma form


class NotPairsError(GemelError):
    """The file holds something other than word pairs. Inside a folder, such a file is passed over."""


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    score: float
    parts_of_speech: frozenset[str] = frozenset()


@dataclass(frozen=True)
class WordPairs:
    name: str
    pairs: tuple[Pair, ...]


def read_word_pairs(path: str | os.PathLike[str], reading: Reading | None = None) -> list[WordPairs]:
    """Read the list in a file, or those in a folder. Each is named after its file."""
    lists, others, reading = [], [], reading or Reading()
    for found in existing([path]):
        if not is_folder(found):
            lists.append(WordPairs(_strip_endings(Path(found.name)), _read_pairs(found, reading)))
            continue
        for file in files_in(found):
            try:
                lists.append(WordPairs(_strip_endings(file.relative_to(found)), _read_pairs(file, reading)))
            except (NotPairsError, NotTextError):
                others.append(file.relative_to(found))
    if not lists:
        raise NotPairsError(f"{path} holds no file of word pairs; each line needs two words and a score.")
    if others:
        reading.notify(f"{path}: skipped what is no list of word pairs: {listed(others)}.")
    return lists


def _strip_endings(path: Path) -> str:
    return re.sub(r"(\.\w+)?(\.gz|\.bz2|\.xz)?$", "", path.as_posix(), count=1)


def _read_pairs(path: Path, reading: Reading) -> tuple[Pair, ...]:
    # A line that opens with # is a comment, unless it scores a hashtag.
    filled = (
        row for row in _read_rows(path, reading) if not row[1][0].startswith("#") or _parse_pair(row[1], {})
    )
    head, rows = peek(filled, SNIFFED_ROWS)
    header = next(rows)[1] if head and _is_header(head[0][1]) else []
    columns = _find_columns(header)
    holds_texts = "a" not in columns and any(plain_name(name) in TEXT_NAMES for name in header)
    sample = [_parse_pair(cells, columns) for _, cells in head[bool(header) :]]
    if holds_texts or sample.count(None) >= len(sample) / 2:
        raise NotPairsError(
            f"{display_name(path)} holds no word pairs; each line needs two words and a score."
        )
    pairs = []
    for line, cells in rows:
        if not (pair := _parse_pair(cells, columns)):
            raise GemelError(
                f"{display_name(path)}, line {line}: two words and a score are needed; correct it."
            )
        pairs.append(pair)
    if all(TAGGED.fullmatch(pair.a) and TAGGED.fullmatch(pair.b) for pair in pairs):
        return tuple(Pair(p.a[:-2], p.b[:-2], p.score, _parse_tags([p.a[-1], p.b[-1]])) for p in pairs)
    return tuple(pairs)


def _read_rows(path: Path, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each line that is not blank."""
    if format_ending(path) in set(TABLE_ENDINGS) - {".csv", ".tsv", ".tab"}:
        table = read_table(path, reading)
        if table.columns and table.columns[:2] != ("1", "2"):  # the numbers of a sheet without a header
            yield 1, list(table.columns)
        for record in table:
            cells = map(record.cells.get, table.columns)
            yield record.line, ["" if cell is None else str(cell) for cell in cells]
        return
    head, lines = peek(read_lines(path, reading), SNIFFED_ROWS)
    sample = [line for line in head if line.strip() and not line.startswith("#")] or head
    separator = next(
        (sign for sign in "\t;," if 2 * sum(s.count(sign) > 1 for s in sample) > len(sample)), ""
    )
    for number, line in enumerate(lines, 1):
        split = next(csv.reader([line], delimiter=separator), []) if separator else line.split()
        if any(stripped := [cell.strip() for cell in split]):
            yield number, stripped


def _is_header(cells: Sequence[str]) -> bool:
    return {"a", "b"} <= _find_columns(cells).keys() or not _parse_pair(cells, {})


def _find_columns(header: Sequence[str]) -> dict[str, int]:
    names = [re.sub(r"[\W_]", "", name.lower()) for name in header]
    return {
        role: place
        for role, pattern in COLUMN_NAMES.items()
        for place, name in enumerate(names)
        if re.fullmatch(pattern, name)
    }


def _parse_pair(cells: Sequence[str], columns: dict[str, int]) -> Pair | None:
    """Where no header says otherwise, the words come first and the score is the first number after them."""
    if len(cells) <= max(2, *columns.values(), 0):
        return None
    a, b = columns.get("a", 0), columns.get("b", 1)
    candidates = [cells[columns["score"]]] if "score" in columns else cells[max(a, b) + 1 :]
    score = next(filter(math.isfinite, map(_parse_number, candidates)), None)
    if score is None or not cells[a] or not cells[b] or columns.get("score") in (a, b):
        return None
    tags = [cells[columns[role]] for role in ("pos_a", "pos_b") if role in columns]
    return Pair(cells[a], cells[b], score, _parse_tags(tags))


def _parse_number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _parse_tags(tags: Sequence[str]) -> frozenset[str]:
    return frozenset(PARTS_OF_SPEECH.get(tag.lower(), tag) for tag in tags if tag)
