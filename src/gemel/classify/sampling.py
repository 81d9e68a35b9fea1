"""An even sample of a stream of texts, taken while something else reads it."""

import heapq
import random
from collections.abc import Iterable, Iterator

# Beyond these, more unlabelled texts no longer help the head; pretraining still reads them all.
MOST_TEXTS, MOST_CHARACTERS = 10_000, 10_000_000
# A longer text, such as a book, enters the sample in pieces.
LONGEST = 20_000


class Sample:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._kept: list[tuple[float, str]] = []  # a heap of the highest draws
        self._characters = 0
        self._bar = 0.0

    def watch(self, texts: Iterable[str]) -> Iterator[str]:
        """`texts`, unchanged."""
        for text in texts:
            for start in range(0, len(text), LONGEST):
                if (draw := self._random.random()) > self._bar:
                    self._keep(draw, text[start : start + LONGEST])
            yield text

    def texts(self) -> list[str]:
        """In random order, each once."""
        return list(dict.fromkeys(text for _, text in sorted(self._kept)))

    def _keep(self, draw: float, text: str) -> None:
        heapq.heappush(self._kept, (draw, text))
        self._characters += len(text)
        while len(self._kept) > MOST_TEXTS or self._characters > MOST_CHARACTERS:
            self._bar, dropped = heapq.heappop(self._kept)
            self._characters -= len(dropped)
