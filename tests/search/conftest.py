import numpy as np
import pytest

from gemel import Model
from gemel.recipes import TableSettings
from gemel.table import TableEncoder
from gemel.text.tokeniser import blank_tokeniser, with_words

WORDS = ["cat", "kitten", "sleeps", "bank", "loan", "rain", *(f"w{number}" for number in range(300))]


@pytest.fixture(scope="session")
def model_of():
    """Makes a model of random rows, in which a kitten is nearly a cat."""

    def make(similarity="cosine", bits=False):
        rows = np.random.default_rng(0).standard_normal((len(WORDS) + 1, 70), np.float32) * 2
        rows[0], rows[2] = 0, rows[1] + rows[2] / 10
        activation = "sigmoid" if "jaccard" in similarity else "none"
        settings = TableSettings(width=70, activation=activation, bits=bits, centre=False, smoothing=0)
        tokeniser = with_words(blank_tokeniser(lowercase=True, punctuation=False), WORDS)
        encoder = TableEncoder.from_rows(tokeniser, settings, similarity, rows, np.ones(len(rows), np.int64))
        return Model(encoder, dict.fromkeys(WORDS, 1))

    return make


@pytest.fixture(scope="session")
def model(model_of):
    return model_of()


@pytest.fixture(scope="session")
def texts():
    return [" ".join(words) for words in np.random.default_rng(1).choice(WORDS[6:], (3000, 5))]
