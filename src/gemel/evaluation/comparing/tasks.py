"""What a task offers a comparison, and telling from a file's content which kind it is."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from gemel.data import Reading, read_labelled
from gemel.data.files import existing, name_of
from gemel.errors import GemelError
from gemel.evaluation.comparing.few_labels import FewLabels
from gemel.evaluation.comparing.sentences import Sentences
from gemel.evaluation.comparing.word_pairs import Pairs
from gemel.evaluation.sentences.tasks import holds_tasks, read_tasks
from gemel.evaluation.words.pairs import NotPairsError, read_word_pairs
from gemel.model import Model

# Any line with a number in it can pass for a pair, but a real list is long and its entries are short.
FEWEST_PAIRS, MOST_WORDS = 3, 4


class Task(Protocol):
    """Scores are out of 100 and by part; the first part sums up the others."""

    @property
    def method(self) -> str:
        """A sentence that says how it is scored."""

    @property
    def content(self) -> object:
        """Everything that the scores depend on, in JSON's types."""

    def score(self, model: Model, seed: int, threads: int) -> dict[str, float]: ...

    def score_tfidf(self, corpus: Iterable[str], seed: int) -> dict[str, float]: ...


def read_all(paths: Iterable[str | os.PathLike[str]], labels: int, reading: Reading) -> dict[str, Task]:
    """The tasks under the names of their files, or under their paths if two names are the same."""
    found = list(dict.fromkeys(existing(paths)))
    if not found:
        raise GemelError("There is no task; give labelled texts, word pairs or a SentEval folder.")
    names = [path.resolve().name.partition(".")[0] for path in found]
    if len(set(filter(None, names))) < len(found):
        names = [name_of(path) for path in found]
    return {name: _read(path, labels, reading) for name, path in zip(names, found, strict=True)}


def _read(path: Path, labels: int, reading: Reading) -> Task:
    if holds_tasks(path):
        return Sentences(read_tasks(path))
    notices: list[str] = []
    try:
        labelled = read_labelled([path], replace(reading, notify=notices.append))
    except GemelError as error:
        if pairs := _pairs(path, reading):
            return pairs
        raise GemelError(
            f"The task {name_of(path)} is neither word pairs nor a SentEval folder, and as labelled texts: "
            + str(error).replace("--text", "--task-text")
        ) from None
    for notice in notices:
        reading.notify(notice)
    return FewLabels.of(labelled, labels, name_of(path))


def _pairs(path: Path, reading: Reading) -> Pairs | None:
    try:
        lists = read_word_pairs(path, replace(reading, text=(), label=None))
    except NotPairsError:
        return None
    short = all(len(word.split()) <= MOST_WORDS for each in lists for p in each.pairs for word in (p.a, p.b))
    return Pairs(lists) if short and min(len(each.pairs) for each in lists) >= FEWEST_PAIRS else None
