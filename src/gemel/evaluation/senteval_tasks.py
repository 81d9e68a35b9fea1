"""Reading SentEval's tasks, from its own layout of files or from one folder of TSV files a task."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.data import Reading
from gemel.data.decoding import read_lines
from gemel.data.files import existing
from gemel.errors import GemelError
from gemel.vectors.encoder import Ints

STSB = "STS-B"  # the one task whose labels are scores
ALIASES = {"sickentailment": "SICK-E", "stsbenchmark": STSB}  # as SentEval calls them
ROOTS = (".", "downstream", "data/downstream")  # the user may name SentEval's repository, or either below
CELL, SCORE = r"[^\t]*", r"\d+(?:\.\d*)?"
PAIR = rf"(?P<a>{CELL})\t(?P<b>{CELL})"


@dataclass(frozen=True, eq=False)
class SentEvalTask:
    name: str
    texts: Ints  # (examples, 1 or 2): indices into the suite's texts
    labels: NDArray[Any]  # (examples,): class numbers from 0, or scores
    splits: Mapping[str, Ints]  # the rows of "train", "dev" and "test", or of "all"


@dataclass(frozen=True, eq=False, repr=False)
class Suite:
    """Tasks that are read once, to score any number of encoders."""

    texts: tuple[str, ...]  # each once, however many tasks have it
    tasks: tuple[SentEvalTask, ...]
    missing: tuple[str, ...]


@dataclass(frozen=True)
class _Layout:
    folder: str | Path
    files: dict[str, str]  # name -> split
    line: str  # a pattern; where it has no group `label`, each file is a class
    header: bool = False
    encoding: str = "utf-8"


def _file_per_class(folder: str, *files: str) -> _Layout:
    return _Layout(folder, dict.fromkeys(files, "all"), "(?P<a>.*)", encoding="latin-1")


def _name_splits(template: str, splits: str = "train dev test") -> dict[str, str]:
    return {template.format(split): split for split in splits.split()}


LAYOUTS = {
    "MR": _file_per_class("MR", "rt-polarity.pos", "rt-polarity.neg"),
    "CR": _file_per_class("CR", "custrev.pos", "custrev.neg"),
    "SUBJ": _file_per_class("SUBJ", "subj.subjective", "subj.objective"),
    "MPQA": _file_per_class("MPQA", "mpqa.pos", "mpqa.neg"),
    "SST2": _Layout("SST/binary", _name_splits("sentiment-{}"), rf"(?P<a>{CELL})\t(?P<label>\d)"),
    "SST5": _Layout("SST/fine", _name_splits("sentiment-{}"), r"(?P<label>\d) (?P<a>.*)"),
    "TREC": _Layout(
        "TREC",
        {"train_5500.label": "train", "TREC_10.label": "test"},
        r"(?P<label>\w+):\S+ (?P<a>.*)",
        encoding="latin-1",
    ),
    "MRPC": _Layout(
        "MRPC",
        _name_splits("msr_paraphrase_{}.txt", "train test"),
        rf"(?P<label>\d)\t{CELL}\t{CELL}\t{PAIR}",
        header=True,
    ),
    "SICK-E": _Layout(
        "SICK",
        {"SICK_train.txt": "train", "SICK_trial.txt": "dev", "SICK_test_annotated.txt": "test"},
        rf"{CELL}\t{PAIR}\t{CELL}\t(?P<label>\w+)",
        header=True,
    ),
    STSB: _Layout(
        "STS/STSBenchmark",
        _name_splits("sts-{}.csv"),
        rf"(?:{CELL}\t){{4}}(?P<label>{SCORE})\t{PAIR}(?:\t.*)?",
    ),
}


def is_senteval(folder: Path) -> bool:
    return any(_find_layout(folder, task) for task in LAYOUTS)


def read_tasks(folder: str | os.PathLike[str], tasks: Iterable[str] | None = None) -> Suite:
    """Read the named `tasks`, which must be there; or all that are there, and list the others as missing."""
    root = existing([folder])[0]
    asked = {_resolve_name(name) for name in ([tasks] if isinstance(tasks, str) else tasks or ())}
    layouts = {task: _find_layout(root, task) for task in LAYOUTS if task in asked or not asked}
    missing = tuple(task for task, layout in layouts.items() if layout is None)
    if missing and (asked or len(missing) == len(layouts)):
        raise GemelError(
            f"{root} lacks the files of {', '.join(missing)}; name SentEval's data/downstream, "
            "or a folder that holds MR/all.tsv, SST2/train.tsv and the like."
        )
    indices: dict[str, int] = {}
    read = tuple(_read_task(task, layout, indices) for task, layout in layouts.items() if layout)
    return Suite(tuple(indices), read, missing)


def _resolve_name(given: str) -> str:
    names = {task.lower().replace("-", ""): task for task in LAYOUTS} | ALIASES
    if name := names.get(re.sub(r"[\W_]", "", given.lower())):
        return name
    raise GemelError(f"There is no task {given!r}; choose from {', '.join(LAYOUTS)}.")


def _tsv_layout(task: str) -> _Layout:
    """A folder a task and a file a split, with a header; each line is a text or two, then the label."""
    texts = PAIR if PAIR in LAYOUTS[task].line else f"(?P<a>{CELL})"
    label = SCORE if task == STSB else r"[^\t]+"
    files = {f"{split}.tsv": split for split in LAYOUTS[task].files.values()}
    return _Layout(task, files, rf"{texts}\t(?P<label>{label})", header=True)


def _find_layout(folder: Path, task: str) -> _Layout | None:
    """Return the first layout whose files are all under `folder`, with its whole path."""
    for root in ROOTS:
        for layout in (_tsv_layout(task), LAYOUTS[task]):
            if all(_find_file(folder / root / layout.folder / name).is_file() for name in layout.files):
                return replace(layout, folder=folder / root / layout.folder)
    return None


def _find_file(path: Path) -> Path:
    return path if path.is_file() else path.with_name(f"{path.name}.gz")


def _read_task(task: str, layout: _Layout, indices: dict[str, int]) -> SentEvalTask:
    """New texts are added to `indices`."""
    texts, labels, splits = [], [], []
    for name, split in layout.files.items():
        for cells in _read_examples(task, layout, _find_file(Path(layout.folder, name))):
            texts.append([indices.setdefault(cells[side], len(indices)) for side in "ab" if side in cells])
            labels.append(cells.get("label", name))
            splits.append(split)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise GemelError(f"Every example of {task} has the same label; fetch its files again.")
    rows = {split: np.flatnonzero(np.array(splits) == split) for split in sorted(set(splits))}
    return SentEvalTask(task, np.array(texts), np.array(labels, float) if task == STSB else codes, rows)


def _read_examples(task: str, layout: _Layout, path: Path) -> Iterator[dict[str, str]]:
    pattern, empty = re.compile(layout.line), True
    for number, line in enumerate(read_lines(path, Reading(encoding=layout.encoding)), 1):
        if layout.header and number == 1:
            continue
        if match := pattern.fullmatch(line.rstrip()):
            empty = False
            yield match.groupdict()
        elif line.strip():
            raise GemelError(f"{path}, line {number}: this is no line of {task}; correct or remove it.")
    if empty:
        raise GemelError(f"{path} holds no examples; fetch it again.")
