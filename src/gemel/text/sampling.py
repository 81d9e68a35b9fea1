"""Reservoir sampling: an even sample of bounded size from a stream of texts, or of sets of them."""

import heapq
import random
import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import accumulate

# Beyond these, more unlabelled texts no longer help a classifier's head.
MOST_ROWS, MOST_CHARACTERS = 10_000, 10_000_000
MOST_CHARACTERS_OF_SETS, MOST_TEXTS_A_SET = 20_000_000, 1000
# A longer text, such as a book, enters the sample in pieces.
LONGEST = 20_000
# What a teacher reads, in bytes: in every script they count its tokens better than characters do.
PASSAGE_BYTES, MOST_PASSAGE_BYTES = 300, 600_000


class Reservoir:
    """Each text or set draws a random number, and those with the highest are kept."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._draws: dict[Hashable, float] = {}  # by set
        self._heap: list[float] = []
        self._kept: dict[float, list[str]] = {}  # by draw
        self._characters, self._threshold = 0, 0.0

    def add_text(self, text: str) -> None:
        for start in range(0, len(text), LONGEST):
            self._offer(self._random.random(), text[start : start + LONGEST], MOST_CHARACTERS)

    def watch(self, texts: Iterable[str]) -> Iterator[str]:
        """Yield the texts, and add each."""
        for text in texts:
            self.add_text(text)
            yield text

    def add_to_set(self, name: Hashable, text: str) -> None:
        """The texts of a set may come in any order."""
        if name not in self._draws:
            self._draws[name] = self._random.random()
        self._offer(self._draws[name], text, MOST_CHARACTERS_OF_SETS)

    def texts(self) -> list[str]:
        """Return the texts in random order, each once."""
        return list(dict.fromkeys(text for (text,) in self.sets()))

    def sets(self) -> list[list[str]]:
        return [self._kept[draw] for draw in sorted(self._heap)]

    def _offer(self, draw: float, text: str, most_characters: int) -> None:
        if draw <= self._threshold:
            return
        if draw not in self._kept:
            heapq.heappush(self._heap, draw)
        if len(texts := self._kept.setdefault(draw, [])) < MOST_TEXTS_A_SET:
            texts.append(text)
            self._characters += len(text)
        while len(self._heap) > MOST_ROWS or self._characters > most_characters:
            self._threshold = heapq.heappop(self._heap)
            self._characters -= sum(map(len, self._kept.pop(self._threshold)))


def sample_texts(texts: Iterable[str], seed: int) -> list[str]:
    """Return an even sample of `texts`, in random order and without repeats."""
    reservoir = Reservoir(seed)
    for text in texts:
        reservoir.add_text(text)
    return reservoir.texts()


def sample_passages(texts: Iterable[str]) -> list[str]:
    """Return an even sample of short texts and of parts of long ones, in random order and without repeats."""
    passages = list(dict.fromkeys(each for text in texts for each in _cut_passages(text) if each.strip()))
    random.Random(0).shuffle(passages)
    totals = accumulate(map(_count_bytes, passages))
    return [each for each, total in zip(passages, totals, strict=True) if total <= MOST_PASSAGE_BYTES]


def _cut_passages(text: str) -> list[str]:
    """Return a short text whole, and a longer one cut at spaces where it has them."""
    most = max(PASSAGE_BYTES * len(text) // max(_count_bytes(text), 1), 1)
    return re.findall(rf"(?s).{{1,{most}}}(?:\s|\Z)|.{{{most}}}", text)


def _count_bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
