"""A set's habits: the form of its texts, and how alike they are. N-grams and a mean vector hide both."""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gemel.classify.blocks import row_batches
from gemel.data import Sets
from gemel.vectors.encoder import Floats
from gemel.vectors.merges import merged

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
class Habits:
    quantiles: Floats  # (QUANTILES, habits), among the sets that were learned from

    @staticmethod
    def learn(sets: Sets) -> tuple[Habits, Floats]:
        measures = measured(sets)
        levels = (np.arange(QUANTILES) + 0.5) / QUANTILES
        habits = Habits(np.ascontiguousarray(np.quantile(measures, levels, axis=0, method="nearest")))
        return habits, habits._block(measures)

    def transform(self, sets: Sets) -> Floats:
        """(sets, habits times waves)."""
        return self._block(measured(sets))

    def ranks(self, measures: Floats) -> Floats:
        """(sets, habits), from 0 for the least to 1 for the most."""
        signs = np.sign(measures[:, None, :] - self.quantiles)
        ranks: Floats = (1 + signs.mean(axis=1)) / 2
        return ranks

    def _block(self, measures: Floats) -> Floats:
        def waves(measures: Floats) -> Floats:
            turns = np.pi * np.arange(1, len(WAVES) + 1, dtype=np.float32)
            waves: Floats = (WAVES * np.cos(self.ranks(measures)[..., None] * turns)).reshape(
                len(measures), -1
            )
            return waves

        usual = waves(self.quantiles)
        scale = np.sqrt(usual.var(axis=0).sum()) or np.float32(1)
        has_text = measures[:, : len(KINDS)].any(axis=1, keepdims=True)
        block: Floats = (waves(measures) - usual.mean(axis=0)) / scale * has_text
        return block


def measured(sets: Sets) -> Floats:
    """(sets, habits), in the order of `NAMES`."""
    parts = []
    for batch in row_batches(sets, BATCH_CHARACTERS, BATCH_TEXTS):
        forms = merged("mean-var", _forms(batch.items), batch.bounds)[:, : len(FORMS) + len(KINDS) + 1]
        likeness = [_likeness(batch.members(row)) for row in range(len(batch))]
        parts.append(np.hstack([forms, likeness]))
    return np.vstack(parts).round(5).astype(np.float32)  # rounding keeps ties, whatever the items' order


def _forms(texts: Sequence[str]) -> NDArray[np.float64]:
    """(texts, forms). Links count as links, not for their characters."""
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


def _likeness(members: Sequence[str]) -> list[float]:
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
    """The kind of each character of the first two planes."""
    categories = (unicodedata.category(chr(code)) for code in range(0x20000))
    names = (CATEGORIES.get(each, "letters" if each[0] in "LM" else "other signs") for each in categories)
    kinds = np.array([KINDS.index(name) for name in names], np.uint8)
    kinds[0x1F300:0x1FB00] = KINDS.index("emoji")  # with those that this Python does not know yet
    for signs, name in SIGNS.items():
        kinds[[ord(sign) for sign in signs]] = KINDS.index(name)
    return kinds
