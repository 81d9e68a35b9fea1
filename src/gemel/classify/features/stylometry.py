"""Stylometry of sets: the form of their texts, and how alike those are. N-grams and vectors hide both."""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gemel.classify.explanation import Habit
from gemel.classify.features.featurizer import (
    Attribution,
    Blocks,
    FeatureConfig,
    Featurizer,
    Gradients,
    split_batches,
)
from gemel.classify.features.tfidf import TEXT_PART
from gemel.data import Dataset
from gemel.storage.bundle import Bundle
from gemel.vectors.encoder import Encoder, Floats
from gemel.vectors.merges import merge_sets

HABITS, WEIGHT = "habits", 0.05  # the block
MOST_HABITS = 3  # in an explanation
# Kinds of character: by Unicode category, or one by one.
CATEGORIES = {"Lu": "capitals", "Nd": "digits", "Zs": "spaces", "So": "emoji"}
SIGNS = {
    "#": "hashtags",
    "@": "mentions",
    "\n": "line breaks",
    "!": "exclamation marks",
    "?": "question marks",
}
SIGNS |= {".": "full stops", ",": "commas", ":": "colons", "'’": "apostrophes", '"“”': "quotation marks"}
KINDS = ("letters", "other signs", *CATEGORIES.values(), *SIGNS.values())
EDGES = ("letters", "capitals", "digits", "emoji", "mentions", "hashtags", "full stops")
FORMS = (
    *(f"number of {kind}" for kind in (*KINDS, "links")),
    *(f"{edge} with {kind}" for edge in ("opening", "ending") for kind in EDGES),
    "opening with RT",
    "ending with a link",
)
UNITS = ("texts", "opening words", "closing words", "outlines", "words", "mentions", "hashtags", "sites")
# Saved classifiers depend on this order.
NAMES = (
    *FORMS,
    *(f"spread in {form}" for form in FORMS[: len(KINDS) + 1]),
    *(f"{measure} {unit}" for unit in UNITS for measure in ("variety of", "share of the commonest of the")),
    "size when compressed",
)
LINK = re.compile(r"https?://([^\s/]+)\S*")
RUNS = re.compile(r"\w[\w' ’]*")  # what is left without these is a text's outline
COMPARED_TEXTS, COMPARED_CHARACTERS = 100, 600  # of a set, and of a text
QUANTILES = 64
# A habit can be telling at both ends, so its rank among the sets enters as waves of these strengths.
WAVES = np.array([1, 0.7, 0.4], np.float32)
BATCH_CHARACTERS, BATCH_TEXTS = 2_000_000, 32_768


@dataclass(frozen=True, eq=False)
class StylometricFeatures(Featurizer):
    """The rank of each of a set's habits among the sets that it was fitted on, as cosines."""

    quantiles: Floats  # (QUANTILES, habits)

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        return data.kind == "text" and data.is_sets and bool(config.ngrams)

    @classmethod
    def fit_transform(cls, raw: Dataset, clean: Dataset, config: FeatureConfig) -> tuple[Self, Blocks]:
        habits, levels = measure_habits(raw), (np.arange(QUANTILES) + 0.5) / QUANTILES
        fitted = cls(np.ascontiguousarray(np.quantile(habits, levels, axis=0, method="nearest")))
        return fitted, fitted._standardise(habits)

    def transform(self, raw: Dataset, clean: Dataset) -> Blocks:
        return self._standardise(measure_habits(raw))

    @property
    def default_weights(self) -> dict[str, float]:
        return {HABITS: WEIGHT}

    def attribution(self, raw: Dataset, clean: Dataset) -> Attribution:
        habits = measure_habits(raw)
        return _HabitAttribution(self._standardise(habits), self._rank(habits))

    def to_bundles(self) -> dict[str, Bundle]:
        return {TEXT_PART: Bundle(TEXT_PART, arrays={HABITS: self.quantiles})}

    @classmethod
    def from_bundles(cls, parts: Mapping[str, Bundle], encoder: Encoder) -> Self | None:
        saved = parts[TEXT_PART].arrays if TEXT_PART in parts else {}
        return cls(saved[HABITS]) if HABITS in saved else None

    def _rank(self, habits: Floats) -> Floats:
        """Return (sets, habits), from 0 for the least to 1 for the most."""
        ranks: Floats = (1 + np.sign(habits[:, None, :] - self.quantiles).mean(axis=1)) / 2
        return ranks

    def _expand(self, habits: Floats) -> Floats:
        """Return (sets, habits times waves)."""
        turns = np.pi * np.arange(1, len(WAVES) + 1, dtype=np.float32)
        waves: Floats = WAVES * np.cos(self._rank(habits)[..., None] * turns)
        return waves.reshape(len(habits), -1)

    def _standardise(self, habits: Floats) -> Blocks:
        typical = self._expand(self.quantiles)
        scale = np.sqrt(typical.var(axis=0).sum()) or np.float32(1)
        has_text = habits[:, : len(KINDS)].any(axis=1, keepdims=True)
        return {HABITS: (self._expand(habits) - typical.mean(axis=0)) / scale * has_text}


class _HabitAttribution(Attribution):
    def __init__(self, blocks: Blocks, ranks: Floats) -> None:
        self.blocks, self._ranks = blocks, ranks

    def habits(self, gradients: Gradients, row: int) -> tuple[Habit, ...]:
        effects = (self.blocks[HABITS][row] * gradients[HABITS][row]).reshape(len(NAMES), -1).sum(axis=1)
        strongest = (at for at in np.argsort(-effects)[:MOST_HABITS] if effects[at] > 0)
        return tuple(Habit(NAMES[at], float(self._ranks[row, at]), float(effects[at])) for at in strongest)


def measure_habits(sets: Dataset) -> Floats:
    """Return (sets, habits), in the order of `NAMES`."""
    parts = []
    for batch in split_batches(sets, BATCH_CHARACTERS, BATCH_TEXTS):
        forms = merge_sets("mean-var", _measure_forms(batch.items), batch.offsets)[
            :, : len(FORMS) + len(KINDS) + 1
        ]
        parts.append(np.hstack([forms, [*map(_measure_repetition, batch.rows())]]))
    return np.vstack(parts).round(5).astype(np.float32)  # rounding keeps ties, whatever the items' order


def _measure_forms(texts: Sequence[str]) -> NDArray[np.float64]:
    """Return (texts, forms). Links count as links, not for their characters."""
    texts = [text.strip() for text in texts]
    bare, links = zip(*(LINK.subn("", text) for text in texts), strict=True)
    padded = [text.strip() or " " for text in bare]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32)
    kinds, sizes = _kinds()[np.minimum(codes, len(_kinds()) - 1)], np.array([len(text) for text in padded])
    cells = np.repeat(np.arange(len(texts)) * len(KINDS), sizes) + kinds
    counts = np.bincount(cells, minlength=len(texts) * len(KINDS)).reshape(len(texts), -1)
    counts *= np.array([bool(text) for text in texts])[:, None]
    edges, ends = [KINDS.index(kind) for kind in EDGES], np.cumsum(sizes)
    marks = [(text.startswith("RT "), "://" in "".join(text.rsplit(None, 1)[-1:])) for text in texts]
    sides = (kinds[at, None] == edges for at in (ends - sizes, ends - 1))
    return np.column_stack([np.log1p(counts), np.log1p(links), *sides, marks])


def _measure_repetition(members: Sequence[str]) -> list[float]:
    """Return the variety of each of the `UNITS` and the share of its commonest, and the compression ratio."""
    chosen = sorted(members, key=lambda text: (zlib.crc32(text.encode()), text))[:COMPARED_TEXTS]
    texts = [LINK.sub("", text).strip()[:COMPARED_CHARACTERS] for text in chosen]
    split = [text.lower().split() or [""] for text in texts]
    words = [word for each in split for word in each]
    units = (
        texts,
        [each[0] for each in split],
        [each[-1] for each in split],
        [RUNS.sub("a", text) for text in texts],
        words,
        *([word for word in words if word.startswith(sign)] for sign in "@#"),
        LINK.findall(" ".join(chosen)),
    )
    measures: list[float] = []
    for unit in units:
        counts = Counter(unit)
        measures += [len(counts) / len(unit), max(counts.values()) / len(unit)] if unit else [1, 0]
    whole = "\n".join(texts).encode()
    return [*measures, len(zlib.compress(whole)) / (len(whole) + 1)]


@cache
def _kinds() -> NDArray[np.uint8]:
    """Return the kind of each character of the first two planes."""
    categories = (unicodedata.category(chr(code)) for code in range(0x20000))
    names = (CATEGORIES.get(each, "letters" if each[0] in "LM" else "other signs") for each in categories)
    kinds = np.array([KINDS.index(name) for name in names], np.uint8)
    kinds[0x1F300:0x1FB00] = KINDS.index("emoji")  # with those that this Python does not know yet
    for signs, name in SIGNS.items():
        kinds[[ord(sign) for sign in signs]] = KINDS.index(name)
    return kinds
