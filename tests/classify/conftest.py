"""A made-up language with known topics, and word vectors for it that need no training."""

from string import ascii_lowercase

import numpy as np
import pytest

import gemel


class Language:
    """Each topic has its own `words`. The last row of `self.words` belongs to none."""

    def __init__(self, folder, topics=3, words=60, seed=0):
        rng = np.random.default_rng(seed)
        letters = rng.choice(list(ascii_lowercase), (topics + 1, words, 6))
        self.words = np.array([["".join(word) for word in topic] for topic in letters])
        self.folder, self.topics = folder, topics

    def draw(self, count, seed=0, *, length=10, on_topic=0.5):
        """Texts and their topics. A word that is not `on_topic` is drawn from all words."""
        rng = np.random.default_rng(seed)
        labels, shape = np.arange(count) % self.topics, (count, length)
        topics = np.where(
            rng.random(shape) < on_topic, labels[:, None], rng.integers(self.topics + 1, size=shape)
        )
        words = self.words[topics, rng.integers(self.words.shape[1], size=shape)]
        return [" ".join(row) for row in words], labels

    def draw_sets(self, count, seed=0, *, size=20):
        """Sets and their topics. One of their texts alone says little."""
        texts, labels = self.draw(count * size, seed, length=6, on_topic=0.25)
        return [texts[start::count] for start in range(count)], labels[:count]

    def vectors(self, signal=3.0, width=16):
        """A file of word vectors: noise, and so much `signal` along the axis of the word's topic."""
        vectors = np.random.default_rng(1).standard_normal((*self.words.shape, width))
        vectors += signal * np.eye(self.topics + 1, width)[:, None]
        pairs = zip(self.words.flat, vectors.reshape(-1, width).round(4), strict=True)
        path = self.folder / f"vectors-{signal}-{width}.txt"
        path.write_text("\n".join(" ".join([word, *map(str, row)]) for word, row in pairs), "utf-8")
        return path

    def model(self, signal=3.0, width=16):
        return gemel.load(self.vectors(signal, width))


@pytest.fixture(scope="session")
def make_language(tmp_path_factory):
    return lambda **settings: Language(tmp_path_factory.mktemp("language"), **settings)


@pytest.fixture(scope="session")
def language(make_language):
    return make_language()


@pytest.fixture(scope="session")
def model(language):
    return language.model()


@pytest.fixture(scope="session")
def few(language):
    return language.draw(24)


@pytest.fixture(scope="session")
def unseen(language):
    return language.draw(300, seed=1)


@pytest.fixture(scope="session")
def unlabelled(language):
    return language.draw(300, seed=2)[0]


@pytest.fixture(scope="session")
def fitted(model, few, unlabelled):
    return gemel.Classifier(model, unlabelled=unlabelled, threads=1).fit(*few)
