"""Where the files of SentEval's tasks lie and what their lines look like, in both layouts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gemel.data.decoding import read_lines
from gemel.data.reading import Reading
from gemel.errors import GemelError

ROOTS = (".", "downstream", "data/downstream")  # the user may name SentEval's repository, or either below
CELL = r"[^\t]*"
SCORE = r"\d+(?:\.\d*)?"
PAIR = rf"(?P<a>{CELL})\t(?P<b>{CELL})"


@dataclass(frozen=True)
class Layout:
    """`files` gives each file's split. Where `line` has no group `label`, a file is a class."""

    folder: str
    files: dict[str, str]
    line: str
    header: bool = False
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Example:
    split: str
    texts: tuple[str, ...]
    label: str


def _classes(folder: str, *files: str) -> Layout:
    return Layout(folder, dict.fromkeys(files, "all"), "(?P<a>.*)", encoding="latin-1")


def _splits(name: str, splits: str = "train dev test") -> dict[str, str]:
    return {name.format(split): split for split in splits.split()}


SENTEVAL = {
    "MR": _classes("MR", "rt-polarity.pos", "rt-polarity.neg"),
    "CR": _classes("CR", "custrev.pos", "custrev.neg"),
    "SUBJ": _classes("SUBJ", "subj.subjective", "subj.objective"),
    "MPQA": _classes("MPQA", "mpqa.pos", "mpqa.neg"),
    "SST2": Layout("SST/binary", _splits("sentiment-{}"), rf"(?P<a>{CELL})\t(?P<label>\d)"),
    "SST5": Layout("SST/fine", _splits("sentiment-{}"), r"(?P<label>\d) (?P<a>.*)"),
    "TREC": Layout(
        "TREC",
        {"train_5500.label": "train", "TREC_10.label": "test"},
        r"(?P<label>\w+):\S+ (?P<a>.*)",
        encoding="latin-1",
    ),
    "MRPC": Layout(
        "MRPC",
        _splits("msr_paraphrase_{}.txt", "train test"),
        rf"(?P<label>\d)\t{CELL}\t{CELL}\t{PAIR}",
        header=True,
    ),
    "SICK-E": Layout(
        "SICK",
        {"SICK_train.txt": "train", "SICK_trial.txt": "dev", "SICK_test_annotated.txt": "test"},
        rf"{CELL}\t{PAIR}\t{CELL}\t(?P<label>\w+)",
        header=True,
    ),
    "STS-B": Layout(
        "STS/STSBenchmark", _splits("sts-{}.csv"), rf"(?:{CELL}\t){{4}}(?P<label>{SCORE})\t{PAIR}(?:\t.*)?"
    ),
}
TASKS = tuple(SENTEVAL)


def _plain(task: str) -> Layout:
    """A folder a task and a file a split, with a header; each line is a text or two, then the label."""
    original = SENTEVAL[task]
    texts = PAIR if PAIR in original.line else f"(?P<a>{CELL})"
    label = SCORE if SCORE in original.line else r"[^\t]+"
    files = {f"{split}.tsv": split for split in original.files.values()}
    return Layout(task, files, rf"{texts}\t(?P<label>{label})", header=True)


def find_task(folder: Path, task: str) -> Iterator[Example] | None:
    """The examples of `task`, which are read when asked for, or None if any of its files is missing."""
    for root in ROOTS:
        for layout in (_plain(task), SENTEVAL[task]):
            paths = [folder / root / layout.folder / name for name in layout.files]
            paths = [path if path.is_file() else path.with_name(f"{path.name}.gz") for path in paths]
            if all(path.is_file() for path in paths):
                return _examples(task, layout, paths)
    return None


def _examples(task: str, layout: Layout, paths: list[Path]) -> Iterator[Example]:
    pattern = re.compile(layout.line)
    sides = [side for side in "ab" if side in pattern.groupindex]
    for path, split in zip(paths, layout.files.values(), strict=True):
        empty = True
        for number, line in enumerate(read_lines(path, Reading(encoding=layout.encoding)), 1):
            if layout.header and number == 1:
                continue
            if match := pattern.fullmatch(line.rstrip()):
                cells, empty = match.groupdict(), False
                yield Example(split, tuple(cells[side] for side in sides), cells.get("label", path.name))
            elif line.strip():
                raise GemelError(f"{path}, line {number}: this is no line of {task}; mend or remove it.")
        if empty:
            raise GemelError(f"{path} holds no examples; fetch it again.")
