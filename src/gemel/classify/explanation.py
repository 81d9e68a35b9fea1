"""What `Classifier.explain` returns, and what counts as a word in it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from gemel.data import Dataset
from gemel.vectors.encoder import Floats, Ints
from gemel.vectors.grouping import sum_by

# A link, a character of a script without spaces, a word with its # or @, or any other sign.
WORD = regex.compile(
    r"(?V1)https?://\S*|[\p{Han}\p{Katakana}]|[#@]?[\w--[\p{Han}\p{Katakana}]]+(?:['’]\w+)*|\S"
)
MOST_WORDS = 5  # of an item


@dataclass(frozen=True)
class Word:
    word: str
    effect: float


@dataclass(frozen=True, eq=False)
class Heat:
    """What each cell of an image or sound adds to each class's logit.

    A class's map sums to its logit. What has no place, such as the intercept, is spread evenly.
    """

    picture: NDArray[np.uint8]  # (height, width, channels): the item, which the maps cover
    overall: NDArray[np.float32]  # (rows, columns): each cell's share in what stands out for any class
    classes: NDArray[np.float32]  # (classes, rows, columns): one map a class, in the order of `classes_`
    predicted: int  # the place of the prediction among those


@dataclass(frozen=True)
class Fact:
    """A value of the metadata that speaks for the prediction. `value` is None for a gap."""

    name: str
    value: str | None
    effect: float

    def __str__(self) -> str:
        return f"{self.name}: {'not given' if self.value is None else self.value}"


@dataclass(frozen=True)
class Reason:
    """An item, and the words in it that speak most for the prediction.

    An `effect` is about how far the log-odds of the prediction would fall without that item or word.
    """

    index: int  # within its set
    item: Any
    effect: float
    words: tuple[Word, ...] = ()
    heat: Heat | None = None  # of the deciding image or sound, if it was asked for
    visit: str | None = None


@dataclass(frozen=True)
class Habit:
    """A trait of a whole set, such as its share of repeated texts, that speaks for the prediction."""

    name: str
    rank: float  # among the sets that the classifier learned from: 0 has the least of it, and 1 the most
    effect: float

    def __str__(self) -> str:
        return f"{self.name}: {'low' if self.rank < 1 / 3 else 'high' if self.rank > 2 / 3 else 'middling'}"


@dataclass(frozen=True)
class Explanation:
    prediction: Any
    confidence: float
    items: tuple[Reason, ...]  # the strongest first; for a single item, itself
    habits: tuple[Habit, ...] = ()
    facts: tuple[Fact, ...] = ()
    tags: Mapping[Any, "Explanation"] = field(default_factory=dict)  # of each predicted tag alone


def rank_items(
    data: Dataset, row: int, effects: NDArray[Any], k: int, word_effects: Callable[[int], Mapping[str, Any]]
) -> tuple[Reason, ...]:
    """Return the `k` items of a `row` with the largest `effects`, each with its strongest words."""

    def top_words(item: int) -> tuple[Word, ...]:
        ranked = Counter(word_effects(item)).most_common(MOST_WORDS) if data.kind == "text" else ()
        return tuple(Word(word, float(effect)) for word, effect in ranked if effect > 0)

    first, visits = int(data.offsets[row]), data.visits
    return tuple(
        Reason(
            at,
            data.items[first + at],
            float(effects[at]),
            top_words(at),
            visit=visits[first + at] if visits else None,
        )
        for at in find_strongest(effects, k).tolist()
    )


def find_strongest(effects: NDArray[Any], k: int) -> Ints:
    return np.argsort(-effects, kind="stable")[:k]


def join_tags(row: Dataset, tags: Mapping[Any, Explanation], confidence: float, k: int) -> Explanation:
    """Return the explanation of one `row`'s set of tags. An item's or word's effects add up."""
    effects, words = np.zeros(len(row.items)), defaultdict[int, Counter[str]](Counter)
    for reason in (reason for each in tags.values() for reason in each.items):
        effects[reason.index] += reason.effect
        words[reason.index].update({each.word: each.effect for each in reason.words})
    return Explanation(set(tags), confidence, rank_items(row, 0, effects, k, words.__getitem__), tags=tags)


class Words:
    """The matches of `WORD` in some texts, one text after another, and each text's distinct words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.matches = [list(WORD.finditer(text)) for text in texts]
        self.spellings = [match[0] for found in self.matches for match in found]
        self.texts = np.arange(len(texts)).repeat(list(map(len, self.matches)))  # of each match
        numbers: dict[tuple[int, str], int] = {}
        keys = zip(self.texts.tolist(), map(str.lower, self.spellings), strict=True)
        self.numbers = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)  # likewise
        self.names = [name for _, name in numbers]  # of the distinct words, in lower case
        self.offsets = np.searchsorted([text for text, _ in numbers], np.arange(len(texts) + 1))  # into those

    def sum_parts(self, vectors: Sequence[Floats], ends: Sequence[Ints]) -> Floats:
        """Return each distinct word's sum of the `vectors` of its tokens, from those and `ends` by text."""
        firsts, words, parts = np.searchsorted(self.texts, np.arange(len(self.matches))), [], []
        for found, first, part_vectors, part_ends in zip(self.matches, firsts, vectors, ends, strict=True):
            owners = first + np.searchsorted([match.end() for match in found[:-1]], part_ends)
            words.append(self.numbers[owners if found else owners[:0]])
            parts.append(part_vectors[: len(words[-1])])
        return np.asarray(sum_by(np.concatenate(words), np.concatenate(parts), len(self.names)))

    def name(self, effects: NDArray[Any]) -> list[dict[str, float]]:
        """Return for each text the `effects` of the distinct words, by their names."""
        pairs = list(zip(self.names, effects.tolist(), strict=True))
        return [dict(pairs[start:end]) for start, end in pairwise(self.offsets.tolist())]


def add_effects(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Return each word's sum over the `parts`."""
    total: dict[str, float] = {}
    for part in parts:
        total |= {word: total.get(word, 0) + effect for word, effect in part.items()}
    return total
