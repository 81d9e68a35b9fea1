import random
from itertools import accumulate

import pytest

import gemel

SMALL_WORDS = "the and of to a in that it was he with for his as not you be but at on"
PLAY = """\
ACT 1

Scene 2

KEEPER
The lantern of the drowned bell-ringer swings
Beneath the harbour, and i' th' weedy dark
He tolls the herrings home.

WIDOW
Sorrow is a thrifty tenant; joy a spendthrift guest.

KEEPER
Go, fetch old Grimbold. I have sold my winter
For a pocketful of swallows.

WIDOW
The meek shall inherit the orchard, and the wasps the plums.
"""


class Books:
    """A short play, and prose of made-up words in which to hide what is quoted from it."""

    play = PLAY

    def __init__(self):
        draw = random.Random(0)
        made_up = ["".join(draw.choices("bdfgklmnprstz", k=3)) + draw.choice("aio") for _ in range(3000)]
        self._words = [*SMALL_WORDS.split(), *made_up]
        self._weights = list(accumulate(1 / (rank + 2) for rank in range(len(self._words))))
        self.sources = [PLAY, self.prose(seed=1)]
        options = {"width": 16}
        texts = [*self.sources, self.prose(length=600)]
        self.model = gemel.pretrain(texts, recipe="quotations", options=options, steps=4, threads=1)

    def prose(self, *sentences, seed=2, length=100):
        draw = random.Random(seed)
        drawn = (draw.choices(self._words, cum_weights=self._weights, k=12) for _ in range(length))
        lines = [" ".join(words).capitalize() + "." for words in drawn]
        for number, sentence in enumerate(sentences, 1):
            lines.insert(number * length // (len(sentences) + 1), sentence)
        return "\n".join(lines)

    def find(self, *sentences, sources=(), **settings):
        """The matches of prose that holds these sentences."""
        settings = {"model": self.model, "threads": 1} | settings
        return gemel.find_reuse([*self.sources, *sources], [self.prose(*sentences)], **settings).matches


@pytest.fixture(scope="session")
def books():
    return Books()
