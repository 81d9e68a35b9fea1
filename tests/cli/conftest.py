import csv
import io
import random
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import pytest

from gemel.cli import main

TOPICS = ("animal", "vehicle", "plant", "tool", "colour")


@dataclass
class Result:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Whether the run ended with status 2 and one last line that has all these words."""
        line = self.err.splitlines()[-1]
        return self.status == 2 and line.startswith("Error: ") and all(word in line for word in words)


def run(*arguments, stdin="", encoding="utf-8"):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding, write_through=True) for _ in range(2))
    given = io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode())))
    with (
        redirect_stdout(out),
        redirect_stderr(err),
        patch.object(sys, "stdin", given),
        pytest.raises(SystemExit) as end,
    ):
        main([str(argument) for argument in arguments])
    return Result(end.value.code, *(stream.buffer.getvalue().decode(encoding) for stream in (out, err)))


def write(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class Topics:
    """Topics of 150 made-up words each: so many that a few labelled texts miss most of them."""

    def __init__(self):
        self._random = random.Random(0)
        self.words = {
            topic: ["".join(self._random.choices("abcdefghiklmnoprstuvw", k=6)) for _ in range(150)]
            for topic in TOPICS
        }

    def rows(self, count, length=3, among=2):
        topics = (TOPICS[row % among] for row in range(count))
        return [(" ".join(self._random.choices(self.words[topic], k=length)), topic) for topic in topics]


@pytest.fixture(scope="session")
def command():
    return run


@pytest.fixture(scope="session")
def write_csv():
    return write


@pytest.fixture(scope="session")
def read_csv():
    return read


@pytest.fixture
def topics():
    return Topics()


@pytest.fixture(scope="session")
def pile_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("pile") / "pile.txt"
    path.write_text("\n".join(text for text, _ in Topics().rows(1000, length=70, among=len(TOPICS))))
    return path


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory, pile_file):
    folder = tmp_path_factory.mktemp("model")
    assert (
        run("pretrain", pile_file, "-o", folder, "--steps", 20, "--option", "width=32", "--threads", 1).status
        == 0
    )
    return folder


@pytest.fixture(scope="session")
def classifier_folder(tmp_path_factory, model_folder):
    folder = tmp_path_factory.mktemp("classifier")
    rows = [("see above", *row) for row in Topics().rows(20, length=6)]
    labels = write(folder / "labels.csv", ("text", "wording", "label"), rows)
    assert (
        run("fit", labels, "--text", "wording", "--model", model_folder, "-o", folder / "saved").status == 0
    )
    return folder / "saved"
