"""An open quote that a later one happens to close, as in `5"`, makes one valid cell of several rows.

Such a cell is told from a text of several lines by its line breaks. Before each stand the last cells of a
row, and after it the first cells of the next, and those are like the cells of their columns in nearby rows.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from math import log10
from statistics import mode

from gemel.data.formats.grid import Row
from gemel.data.formats.input_file import InputFile
from gemel.data.table import peek
from gemel.errors import GemelError

NEARBY_ROWS = 200
# The evidence from a line break with the right number of separators around it, and from one without.
FITS, MISFITS = 0.25, -4
KNOWN_VALUE, INCH_MARK = 3, 1  # from a cell that its column has elsewhere, and from a quote after a digit
ENOUGH = 2  # it grows with the file's texts of several lines, of which some will look like rows by chance
WORDS, NUMBERS = re.compile("[A-Za-z_]+"), re.compile(r"\d+")


def refuse_merged_rows(rows: Iterator[Row], separator: str, file: InputFile) -> Iterator[Row]:
    """Yield the `rows`, unless a cell of one seems to hold further rows.

    Where no other column can show it, warn of a file's first cell of several lines if it ends as `5"` does.
    """
    texts, earlier = 0, list[Row]()
    while batch := peek(rows, NEARBY_ROWS, lambda row: sum(map(len, row[1])))[0]:
        nearby = _Columns([cells for _, cells in (*earlier, *batch) if cells])
        found = [(line, cells, at) for line, cells in batch for at, cell in enumerate(cells) if "\n" in cell]
        texts += len(found)
        for line, cells, column in found:
            evidence = nearby.weigh_evidence(cells, column, separator)
            last = line + "".join(cells[: column + 1]).count("\n")
            fault = f"{file.name}, line {line}: a double quote opens a cell that runs on to line {last}"
            if evidence >= ENOUGH + log10(texts):
                raise GemelError(
                    f"{fault}, over what look like rows; close it in its own row, or if those lines are one "
                    "text, save the table as a workbook or as JSON Lines."
                )
            if evidence >= INCH_MARK and texts == 1 and sum(map(bool, cells)) == 1:
                file.reading.notify(f"{fault}; if those lines are rows, close it in its own.")
        yield from batch
        earlier = batch


class _Columns:
    """What the columns of some rows hold."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows

    def weigh_evidence(self, cells: Sequence[str], column: int, separator: str) -> float:
        """Return the evidence that the lines of one of a row's `cells` are rows themselves."""
        lines, width = list(filter(None, cells[column].split("\n"))), max(self._width, len(cells))
        if '"' in cells[column]:  # a program that doubles quotes closes them too
            return 0
        evidence: float = INCH_MARK * cells[column][-1].isdecimal()
        if width == 1:
            return evidence
        for number, (above, below) in enumerate(pairwise(lines), 2):
            ends, starts = above.split(separator)[1:][::-1], below.split(separator)
            expected = width if number < len(lines) else column + 1 + width - len(cells)
            around = dict(zip(range(width - 1, column, -1), ends, strict=False))
            around |= enumerate(starts[:column])
            is_sentence = 0 < column < len(starts) and starts[column].startswith(" ")
            if len(starts) == expected and len(around) == width - 1 and not is_sentence:
                evidence += FITS + sum(map(self._weigh_cell, around, around.values()))
            else:
                evidence += MISFITS
        return evidence

    def _weigh_cell(self, column: int, cell: str) -> float:
        """A new value of a known shape counts as far as the column's values seldom recur."""
        values, shapes = self._values[column], self._shapes[column]
        if cell in values:
            return KNOWN_VALUE if cell else 0
        if _shape(cell) in shapes:
            return len(values) / len(self._rows)
        return MISFITS if cell.startswith(" ") else -FITS  # a space follows the comma of a sentence

    @cached_property
    def _width(self) -> int:
        return mode(map(len, self._rows))

    @cached_property
    def _values(self) -> list[set[str]]:
        columns = range(max(map(len, self._rows)))
        return [{row[column] for row in self._rows if column < len(row)} for column in columns]

    @cached_property
    def _shapes(self) -> list[set[str]]:
        return [set(map(_shape, values)) for values in self._values]


def _shape(cell: str) -> str:
    """Return what identifiers, dates or names have in common. Their starts are enough to show it."""
    return NUMBERS.sub("0", WORDS.sub("a", cell[:30]))
