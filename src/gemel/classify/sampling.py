"""An even sample of a stream of texts, taken while something else reads it."""

import heapq
import random
from collections.abc import Iterable, Iterator

from gemel.data import Document

# Beyond these, more unlabelled texts no longer help the head; pretraining still reads them all.
MOST_TEXTS, MOST_CHARACTERS = 10_000, 10_000_000
# A longer text, such as a book, enters the sample in pieces.
LONGEST = 20_000
MOST_CHARACTERS_OF_SETS, MOST_TEXTS_A_SET = 20_000_000, 1000


class Sample:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._kept: list[tuple[float, str]] = []  # a heap of the highest draws
        self._characters = 0
        self._bar = 0.0

    def watch(self, texts: Iterable[str]) -> Iterator[str]:
        """`texts`, unchanged."""
        for text in texts:
            self.add(text)
            yield text

    def add(self, text: str) -> None:
        for start in range(0, len(text), LONGEST):
            if (draw := self._random.random()) > self._bar:
                self._keep(draw, text[start : start + LONGEST])

    def texts(self) -> list[str]:
        """In random order, each once."""
        return list(dict.fromkeys(text for _, text in sorted(self._kept)))

    def _keep(self, draw: float, text: str) -> None:
        heapq.heappush(self._kept, (draw, text))
        self._characters += len(text)
        while len(self._kept) > MOST_TEXTS or self._characters > MOST_CHARACTERS:
            self._bar, dropped = heapq.heappop(self._kept)
            self._characters -= len(dropped)


class SetSample:
    """The same for whole sets, whose documents may come in any order."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._draws: dict[str, float] = {}
        self._kept: list[tuple[float, str]] = []  # a heap of the highest draws
        self._texts: dict[str, list[str]] = {}
        self._characters = 0
        self._bar = 0.0

    def watch(self, documents: Iterable[Document]) -> Iterator[Document]:
        """`documents`, unchanged. Those in no set are passed over."""
        for document in documents:
            if (name := document.set) is not None:
                if name not in self._draws:
                    self._draws[name] = self._random.random()
                if self._draws[name] > self._bar:
                    self._keep(name, document.text)
            yield document

    def sets(self) -> list[list[str]]:
        return [self._texts[name] for _, name in sorted(self._kept)]

    def _keep(self, name: str, text: str) -> None:
        if name not in self._texts:
            heapq.heappush(self._kept, (self._draws[name], name))
        if len(texts := self._texts.setdefault(name, [])) < MOST_TEXTS_A_SET:
            texts.append(text)
            self._characters += len(text)
        while len(self._kept) > MOST_TEXTS or self._characters > MOST_CHARACTERS_OF_SETS:
            self._bar, dropped = heapq.heappop(self._kept)
            self._characters -= sum(map(len, self._texts.pop(dropped)))
