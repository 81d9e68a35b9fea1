"""Metadata as features: standardised numbers, one-hot categories, and marks for gaps."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self
from unicodedata import normalize

import numpy as np

from gemel.classify.explanation import Fact
from gemel.classify.features.featurizer import Attribution, Blocks, FeatureConfig, Featurizer, Gradients
from gemel.data import Dataset
from gemel.data.columns import named_column
from gemel.data.labels import GAP_WORDS, cell_label
from gemel.data.table import listed
from gemel.errors import GemelError, warn
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats

# Its default weights. Beside a few telling columns, a scan's thousands of features mostly add noise. Texts
# tell more than most scans do, so beside them it is the metadata that must earn its weight.
BESIDE_MEDIA, BESIDE_TEXT = 10.0, 0.05

GAPS = {*GAP_WORDS, ".", "--", "n.a.", "<na>", "nat", "#div/0!", "#value!"}
NUMERIC_SHARE = 0.8  # a column with this share of numbers is numeric, and anything else in it a slip
FURTHEST = 4  # standard deviations, so that one wild value does not decide
MOST_CATEGORIES = 50
FEWEST_ROWS = 3  # of a category; a rarer one may be an id, whose weight would tell its row's label
FEWEST_GAPS = 5  # for a gap to be a feature; fewer would only lend their rows' labels to the next gap
MOST_FACTS = 3
# Round a number: a limit's sign, a currency, per cent. Within it: spaces and apostrophes between thousands.
TRIMMINGS = re.compile(r"^[<>≤≥=~ ]*[$€£]? ?| ?[%$€£]$|(?<=\d)[ '’](?=\d{3}\b)")


@dataclass(frozen=True)
class Value:
    """A cell that is not empty."""

    text: str
    location: str

    @property
    def category(self) -> str:
        return normalize("NFKC", self.text).casefold().removesuffix(".")

    def number(self) -> float | None:
        """Parse it. "<5" counts as 5, and of a point and a comma the last marks decimals."""
        text = TRIMMINGS.sub("", normalize("NFKC", self.text)).replace("−", "-")
        text = re.sub(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2", text)  # as accounts write a negative one
        if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
            raise GemelError(
                f"{self.location} has {text}, whose comma may mark decimals or thousands; "
                "use a point or none."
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
    def fit(column: str, last: bool, values: Sequence[Value | None]) -> Field:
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

    def encode(self, value: Value | None) -> list[float]:
        """Return its features. A gap among numbers counts as the median."""
        gap = [float(value is None)] * self.gaps
        if not self.scale:
            category = value and (digest(value.category) if self.hashed else value.category)
            return [*(float(category == each) for each in self.categories), *gap]
        lowest, median, highest, mean, spread = self.scale
        if (number := value.number() if value else median) is None:
            assert value
            raise GemelError(
                f"{value.location} has {value.text!r:.40} among the numbers of {self.column!r}; "
                "write a number, or leave it empty."
            )
        number = number if math.isfinite(number) else highest if number > 0 else lowest
        return [min(max((number - mean) / spread, -FURTHEST), FURTHEST), *gap]


@dataclass(frozen=True)
class MetadataFeatures(Featurizer):
    """The columns that `meta` names. Gaps are filled, and numbers scaled, by each fit's training rows."""

    per_fold = True
    block: ClassVar[str] = "metadata"

    fields: tuple[Field, ...]
    beside_text: bool = False

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        return bool(config.meta)

    @classmethod
    def fit(cls, data: Dataset, columns: Sequence[str]) -> Self:
        fields = []
        for column in columns:
            ends = [cls._read_ends(data, row, column) for row in range(len(data))]
            changes = any(first and last and first.category != last.category for first, last in ends)
            fields += [
                Field.fit(column, bool(end), [each[end] for each in ends]) for end in range(1 + changes)
            ]
        return cls(tuple(fields), data.kind == "text")

    @classmethod
    def fit_transform(cls, raw: Dataset, clean: Dataset, config: FeatureConfig) -> tuple[Self, Blocks]:
        return (fitted := cls.fit(raw, config.meta)), fitted.transform(raw, clean)

    def transform(self, raw: Dataset, clean: Dataset) -> Blocks:
        rows = (zip(self.fields, self.read(raw, row), strict=True) for row in range(len(raw)))
        table = [[x for field, value in row for x in field.encode(value)] for row in rows]
        return {self.block: np.array(table, np.float32) / np.float32(math.sqrt(len(self.fields)))}

    def read(self, data: Dataset, row: int) -> list[Value | None]:
        """Return one row's value for each field."""
        return [self._read_ends(data, row, field.column)[field.last] for field in self.fields]

    @property
    def default_weights(self) -> dict[str, float]:
        return {self.block: BESIDE_TEXT if self.beside_text else BESIDE_MEDIA}

    def attribution(self, raw: Dataset, clean: Dataset) -> Attribution:
        return _FactAttribution(self, raw)

    def facts(self, row: Dataset, effects: Floats) -> tuple[Fact, ...]:
        """Return the values of one `row` that speak most for its prediction, from each feature's effect."""
        ends = np.cumsum([len(field.encode(None)) for field in self.fields])
        parts = zip(self.fields, self.read(row, 0), np.split(effects, ends[:-1]), strict=True)
        facts = [
            Fact(field.name, value.text if value else None, float(part.sum())) for field, value, part in parts
        ]
        return tuple(
            fact for fact in sorted(facts, key=lambda fact: -fact.effect)[:MOST_FACTS] if fact.effect > 0
        )

    def to_bundles(self) -> dict[str, Bundle]:
        saved = {"fields": [*map(asdict, self.fields)], "counts": isinstance(self, CountFeatures)}
        return {self.block: Bundle("metadata", {"metadata": json.dumps(saved)})}

    @classmethod
    def from_bundles(cls, parts: Mapping[str, Bundle], encoder: Encoder) -> Self | None:
        if cls.block not in parts:
            return None
        saved: dict[str, Any] = json.loads(parts[cls.block].documents["metadata"])
        return cls(tuple(Field(**each) for each in saved["fields"]), encoder.kind == "text")

    @classmethod
    def _read_ends(cls, data: Dataset, row: int, column: str) -> tuple[Value | None, Value | None]:
        """Return the first and the last value that a row's items have in `column`."""
        given = []
        for at in data.positions(row):
            location = data.locations[at] if data.locations else f"row {row}"
            if not (cells := data.cells and data.cells[at]):
                raise GemelError(
                    f"There is no metadata in {location}; give a table or dicts with {column!r}."
                )
            name = column if column in cells else named_column(column, list(cells), location, "--meta")
            if (cell := cell_label(cells[name], location)) is not None and str(cell).lower() not in GAPS:
                given.append(Value(str(cell), location))
        return (given[0], given[-1]) if given else (None, None)


class CountFeatures(MetadataFeatures):
    """For a baseline: only how many items and visits a set has, since the ill are often scanned more."""

    block = "counts"

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        return False

    @classmethod
    def fit_transform(cls, raw: Dataset, clean: Dataset, config: FeatureConfig) -> tuple[Self, Blocks]:
        return super().fit_transform(raw, clean, replace(config, meta=("items", "visits")))

    @classmethod
    def _read_ends(cls, data: Dataset, row: int, column: str) -> tuple[Value, Value]:
        items = data.positions(row)
        visits = {data.visits[at] for at in items} if data.visits else {None}
        count = Value(str(math.log(len(items if column == "items" else visits))), "")
        return count, count


class _FactAttribution(Attribution):
    def __init__(self, features: MetadataFeatures, data: Dataset) -> None:
        self.blocks, self._features, self._data = features.transform(data, data), features, data

    def facts(self, gradients: Gradients, row: int) -> tuple[Fact, ...]:
        block = self._features.block
        return self._features.facts(self._data.take([row]), self.blocks[block][row] * gradients[block][row])


def check_metadata(data: Dataset, columns: Sequence[str]) -> None:
    """Refuse columns that are empty or have a slip among their numbers, and warn of useless ones."""
    features = MetadataFeatures.fit(data, columns)
    features.transform(data, data)
    by_field = zip(*(features.read(data, row) for row in range(len(data))), strict=True)
    given = [[value for value in values if value] for values in by_field]
    if not any(given):
        raise GemelError(f"There is nothing in {listed(columns)}; name columns that hold values.")
    for field, values in zip(features.fields, given, strict=True):
        if field.last or field.scale:
            continue
        unused = [value for value in values if digest(value.category) not in field.categories]
        if not values:
            warn(f"The column {field.column!r} is empty in every labelled row, so it tells nothing.")
        elif len(unused) > len(values) / 2:
            warn(
                f"The column {field.column!r} counts as many separate categories, such as "
                f"{unused[0].category!r:.40}, and those of fewer than {FEWEST_ROWS} rows are not used; "
                "if it holds amounts or dates, write them as bare numbers."
            )


def digest(category: str) -> str:
    """Return what is saved of a category: a hash so short that many values of a long number share it."""
    return hashlib.blake2b(category.encode(errors="replace"), digest_size=5).hexdigest()
