"""A small corpus with known topics, for the tests of training."""

import os
import random
from string import ascii_lowercase

import numpy as np
import pytest

import gemel

# The threads of PyTorch and BLAS would spin while they wait, on the cores that the test processes share.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def own_cache_and_no_wait_for_the_disk(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)  # only a power cut could tell
        patch.setenv("GEMEL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


class Pile:
    """Texts of made-up words. Each text keeps to one topic, and no word belongs to two."""

    def __init__(self, topics=4, words=40, texts=600, length=30, seed=0, letters=ascii_lowercase):
        draw = random.Random(seed)
        self.topics = [["".join(draw.choices(letters, k=8)) for _ in range(words)] for _ in range(topics)]
        self.texts = [" ".join(draw.choices(self.topics[i % topics], k=length)) for i in range(texts)]

    def purity(self, model):
        """The share of words whose nearest other word is of their topic. Chance is one over the topics."""
        from gemel.vectors import score_matrix

        vectors = model.encode([word for topic in self.topics for word in topic])
        scores = score_matrix(model.encoder.similarity, vectors, vectors)
        np.fill_diagonal(scores, -np.inf)
        topics = np.arange(len(vectors)) // len(self.topics[0])
        return np.mean(topics[scores.argmax(axis=1)] == topics)

    def train(self, options=None, **settings):
        """A narrow model that repeats exactly. Looking for boilerplate would take half the time."""
        settings = {"threads": 1, **({} if "budget" in settings else {"steps": 40}), **settings}
        return gemel.pretrain(
            self.texts, options={"width": 24, "boilerplate": False, **(options or {})}, **settings
        )


@pytest.fixture(scope="session")
def make_pile():
    return Pile


@pytest.fixture(scope="session")
def pile():
    return Pile()


@pytest.fixture(scope="session")
def pile_model(pile):
    return pile.train()


@pytest.fixture(scope="session")
def pile_file(pile, tmp_path_factory):
    path = tmp_path_factory.mktemp("pile") / "pile.txt"
    path.write_text("\n".join(pile.texts), "utf-8")
    return path
