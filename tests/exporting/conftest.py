import os
import random
import warnings
from functools import cache

import pytest

import gemel

os.environ["HF_HUB_OFFLINE"] = "1"

TOPICS = [
    "the cat kitten purrs sleeps and drinks milk año 今日は雨",
    "the bank lends money , and a loan earns interest !",
    " ".join(first + second for first in ("re", "un", "pre", "de") for second in "abcdefghijklmnop"),
]


@pytest.fixture(scope="session")
def trained():
    generator = random.Random(0)
    texts = [" ".join(generator.choices(generator.choice(TOPICS).split(), k=40)) for _ in range(300)]

    @cache
    def train(recipe, **options):
        options = {"width": 32, "stop_on_collapse": False, **options}
        with warnings.catch_warnings(action="ignore", category=gemel.GemelWarning):  # too little text
            return gemel.pretrain(texts, recipe=recipe, steps=2, threads=1, options=options)

    return train
