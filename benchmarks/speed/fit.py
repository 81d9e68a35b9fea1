"""The whole of `gemel fit` and `gemel predict`, from the start of the process, in processor seconds.

`fit` gets a model and no pile, and writes its report. With --baseline, another checkout of gemel runs the
same commands, on a model of its own. Each result is kept in --cache, under speed/.
"""

import json
import os
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json
from benchmarks.harness.data import read_labelled
from benchmarks.harness.suite import PILE_ROWS
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.harness.timing import measure_python

FITTED = {"airline-complaints": (300, 3000), "banking77": (300, 3000), "imdb": (300,)}  # rows
PREDICTED = {"airline-complaints": 50_000, "imdb": 6000}  # so many rows that starting up is a small part
CLASSES = ((1000, 3), (100, 30), (100, 3))  # with the rows of each


class Checkout:
    def __init__(self, folder, source=None):
        self.folder, self._environment = folder, {"PYTHONPATH": str(source)} if source else {}

    def run(self, command, data, *arguments, out):
        """Return processor seconds and peak GB. The result is `self.folder / out`."""

        def measure():
            self.folder.mkdir(parents=True, exist_ok=True)
            with patch.dict(os.environ, self._environment):
                return measure_python(
                    "-m", "gemel", command, data, *arguments, "-o", self.folder / out, "--force"
                )[1:]

        return cached_json(self.folder / f"{out}.json", measure)

    def fit(self, labelled, pile):
        self.run("pretrain", pile, "--threads", 1, out=f"{pile.stem}-model")
        return self.run(
            "fit", labelled, "--model", self.folder / f"{pile.stem}-model", "--threads", 1, out=labelled.stem
        )

    def predict(self, labelled, data, *flags):
        return self.run(
            "predict", self.folder / labelled.stem, data, *flags, out=f"{data.stem}{''.join(flags)}.csv"
        )


def make_classes(rows, count, size):
    """A made-up class is a pair of intents, and each of its texts joins a request of either."""
    rng, by_intent = np.random.default_rng(0), {}
    for row in rows:
        by_intent.setdefault(row["label"], []).append(row["text"])
    intents = sorted(by_intent)
    pairs = [(a, b) for a in intents for b in intents if a < b]
    return [
        {"text": " ".join(rng.choice(by_intent[each]) for each in pairs[at]), "label": " ".join(pairs[at])}
        for at in rng.permutation(len(pairs))[:count]
        for _ in range(size)
    ]


def main():
    parser = Parser(__doc__)
    parser.add_argument("--baseline", type=Path, help="another checkout of gemel")
    args = parser.parse()
    (folder := args.cache / "speed").mkdir(parents=True, exist_ok=True)
    ours = Checkout(folder / "gemel")
    checkouts = [ours, *([Checkout(folder / "baseline", args.baseline / "src")] if args.baseline else [])]

    def write(name, rows):
        (path := folder / f"{name}.jsonl").write_text(
            "".join(json.dumps(row) + "\n" for row in rows), "ascii"
        )
        return path

    def first(task, size):
        rows = read_labelled(args.data, f"{task}-train")
        return write(f"{task}-{size}", rows[:size])

    table = []

    def add(name, result, other=None):
        ratio = [f"{other[0]:.1f}", f"{result[0] / other[0]:.2f}"] if other else ["", ""]
        table.append([name, f"{result[0]:.1f}", f"{result[1]:.2f}", *ratio])

    for task, sizes in FITTED.items():
        for size in sizes:
            results = [each.fit(first(task, size), first(task, PILE_ROWS)) for each in checkouts]
            add(f"`fit`, {size:,} rows of {task}, against the baseline", *results)
    for task, size in PREDICTED.items():
        rows, labelled = read_labelled(args.data, f"{task}-train"), first(task, FITTED[task][0])
        data = write(f"{task}-new", [{"text": rows[at % len(rows)]["text"]} for at in range(size)])
        results = [each.predict(labelled, data) for each in checkouts]
        add(f"`predict`, {size:,} rows of {task}, against the baseline", *results)
        add("with `--explain`, against without", ours.predict(labelled, data, "--explain"), results[0])
    intents = read_labelled(args.data, "banking77-train")
    labelled = [write(f"{count}-of-{size}", make_classes(intents, count, size)) for count, size in CLASSES]
    many, *others = (ours.fit(each, first("banking77", PILE_ROWS)) for each in labelled)
    for few, (count, size) in zip(others, CLASSES[1:], strict=True):
        add("`fit`, {:,} classes of {} rows, against {} of {}".format(*CLASSES[0], count, size), many, few)
    print_machine()
    print_table("Whole commands", ["", "Seconds", "Peak GB", "Against, s", "Ratio"], table)


if __name__ == "__main__":
    main()
