"""A pile of four topics, in which row `n` has the class `CLASSES[n % 4]`."""

import csv

import pytest

import gemel
from tests.web.fixtures import browser, page, serving, window  # noqa: F401

CLASSES = ("ant", "bee", "cat", "dog")


@pytest.fixture
def write(tmp_path):
    def write(header, rows, name="pile.csv"):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return tmp_path / name

    return write


@pytest.fixture
def texts(pile):
    return pile.texts[:120]


@pytest.fixture
def truth(texts):
    return {text: CLASSES[row % 4] for row, text in enumerate(texts)}


@pytest.fixture
def opened(tmp_path, pile_model):
    """Opens a file's labelling."""

    def opened(path, folder="work", **reading):
        return gemel.Labelling(
            path, tmp_path / folder, reading=gemel.Reading(**reading), model=pile_model, threads=1
        )

    return opened


@pytest.fixture
def work(opened, write, texts):
    return opened(write(["text"], zip(texts)))
