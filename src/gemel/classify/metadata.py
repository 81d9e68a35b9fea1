"""Metadata as a block: numbers, categories and gaps. It is learned from the training rows of each fit."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from gemel.classify.predictor import Fact
from gemel.data import Sets
from gemel.data.columns import named_column
from gemel.data.labels import GAP_WORDS, cell_label
from gemel.data.media.visits import visit_of
from gemel.errors import GemelError
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Floats

GAPS = {*GAP_WORDS, ".", "--", "n.a.", "<na>", "nat", "#div/0!", "#value!"}
NUMERIC_SHARE = 0.8  # a column with this share of numbers is numeric, and anything else in it a slip
FURTHEST = 4  # standard deviations, so that one wild value does not decide
MOST_CATEGORIES = 50
FEWEST_ROWS = 3  # of a category; a rarer one may be an id, whose weight would tell its row's label
FEWEST_GAPS = 5  # for a gap to be a feature; fewer would only lend their rows' labels to the next gap
MOST_FACTS = 3
COUNTED = ("items", "visits")
# Round a number: a limit's sign, a currency, per cent. Within it: spaces and apostrophes between thousands.
TRIMMINGS = re.compile(r"^[<>≤≥=~ ]*[$€£]? ?| ?[%$€£]$|(?<=\d)[ '’](?=\d{3}\b)")


@dataclass(frozen=True)
class Value:
    text: str
    place: str

    @property
    def category(self) -> str:
        return normalize("NFKC", self.text).casefold().removesuffix(".")

    def number(self) -> float | None:
        """A limit such as "<5" counts as that number. Of a point and a comma, the last marks the decimals."""
        text = TRIMMINGS.sub("", normalize("NFKC", self.text)).replace("−", "-")
        text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)  # as accounts write a negative one
        if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
            raise GemelError(
                f"{self.place} has {text}, whose comma may mark decimals or thousands; use a point or none."
            )
        if re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d*)?", text) and not text.lstrip("-").startswith("0"):
            text = text.replace(",", "")
        elif re.fullmatch(r"-?\d{1,3}(\.\d{3})+,\d*", text):
            text = text.replace(".", "")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return None


@dataclass(frozen=True)
class Field:
    """A column's first value in a set or, where it changes within sets, also its `last`."""

    column: str
    last: bool
    categories: Sequence[str] = ()
    scale: Sequence[float] = ()  # of numbers: the lowest, median, highest, mean and spread
    gaps: bool = False  # whether a gap is a feature
    hashed: bool = False  # whether the categories are digests, which in older folders they are not

    @staticmethod
    def learn(column: str, last: bool, values: Sequence[Value | None]) -> Field:
        given = [value for value in values if value]
        numbers = [number for value in given if (number := value.number()) is not None]
        gaps = 0 < len(given) <= len(values) - FEWEST_GAPS
        if len(numbers) < NUMERIC_SHARE * len(given) or not given:
            common = Counter(value.category for value in given).most_common(MOST_CATEGORIES)
            digests = [digest(name) for name, rows in sorted(common) if rows >= FEWEST_ROWS]
            return Field(column, last, categories=digests, gaps=gaps, hashed=True)
        finite = [number for number in numbers if math.isfinite(number)] or [0.0]
        bounded = np.clip(numbers, min(finite), max(finite))
        spread = float(bounded.std()) or 1
        decimals = 2 - int(np.clip(np.floor(np.log10(spread)), -300, 300))  # so no row's long number is saved
        ordered = [round(float(each), decimals) for each in np.quantile(bounded, (0, 0.5, 1))]
        scale = *ordered, bounded.mean(), spread
        return Field(column, last, scale=[*map(float, scale)], gaps=gaps)

    @property
    def name(self) -> str:
        return f"last {self.column}" if self.last else self.column

    def features(self, value: Value | None) -> list[float]:
        gap = [float(value is None)] * self.gaps
        if not self.scale:
            category = value and (digest(value.category) if self.hashed else value.category)
            return [*(float(category == each) for each in self.categories), *gap]
        lowest, median, highest, mean, spread = self.scale
        if (number := value.number() if value else median) is None:
            assert value
            raise GemelError(
                f"{value.place} has {value.text!r:.40} among the numbers of {self.column!r}; "
                "write a number, or leave it empty."
            )
        number = number if math.isfinite(number) else highest if number > 0 else lowest
        return [min(max((number - mean) / spread, -FURTHEST), FURTHEST), *gap]


@dataclass(frozen=True)
class Metadata:
    fields: tuple[Field, ...]
    counts: bool  # whether its columns are `COUNTED`, not the table's

    @staticmethod
    def learn(rows: Sets, columns: Sequence[str] | None) -> Metadata:
        """With no `columns`, of the number of items and visits in each row."""
        fields = []
        for column in columns or COUNTED:
            ends = [_ends(rows.members(row), column, not columns) for row in range(len(rows))]
            changes = any(first and last and first.category != last.category for first, last in ends)
            fields += [
                Field.learn(column, bool(end), [each[end] for each in ends]) for end in range(1 + changes)
            ]
        return Metadata(tuple(fields), not columns)

    def values(self, items: Sequence[Any]) -> list[Value | None]:
        return [_ends(items, field.column, self.counts)[field.last] for field in self.fields]

    def transform(self, rows: Sets) -> Floats:
        """A row has a length of about one."""
        table = [
            [
                x
                for field, value in zip(self.fields, self.values(rows.members(row)), strict=True)
                for x in field.features(value)
            ]
            for row in range(len(rows))
        ]
        return np.array(table, np.float32) / np.float32(math.sqrt(len(self.fields)))

    def facts(self, row: Sets, effects: Floats) -> tuple[Fact, ...]:
        """The values of one `row` that speak most for its prediction, from each feature's effect."""
        ends = np.cumsum([len(field.features(None)) for field in self.fields])
        parts = zip(self.fields, self.values(row.items), np.split(effects, ends[:-1]), strict=True)
        facts = [
            Fact(field.name, value.text if value else None, float(part.sum())) for field, value, part in parts
        ]
        return tuple(sorted((each for each in facts if each.effect > 0), key=lambda each: -each.effect))[
            :MOST_FACTS
        ]

    def to_bundle(self) -> Bundle:
        return Bundle("metadata", {"metadata": json.dumps(asdict(self))})

    @staticmethod
    def from_bundle(bundle: Bundle) -> Metadata:
        saved: dict[str, Any] = json.loads(bundle.documents["metadata"])
        return Metadata(tuple(Field(**each) for each in saved["fields"]), saved["counts"])


def digest(category: str) -> str:
    """Return what is saved of a category: a hash so short that many values of a long number share it."""
    return hashlib.blake2b(category.encode(errors="replace"), digest_size=5).hexdigest()


def _ends(items: Sequence[Any], column: str, counts: bool) -> tuple[Value | None, Value | None]:
    """The first and the last value that a row's items have."""
    if counts:
        count = Value(str(math.log(len(items if column == COUNTED[0] else set(map(visit_of, items))))), "")
        return count, count
    given = []
    for item in items:
        if not getattr(item, "cells", None):
            place = getattr(item, "place", "A text")
            raise GemelError(f"{place} has no metadata; give a table, a data frame or dicts with {column!r}.")
        name = (
            column if column in item.cells else named_column(column, list(item.cells), item.origin, "--meta")
        )
        cell = cell_label(item.cells[name], item.origin)
        if cell is not None and str(cell).lower() not in GAPS:
            given.append(Value(str(cell), item.origin))
    return (given[0], given[-1]) if given else (None, None)
