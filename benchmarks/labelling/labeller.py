"""Whether 350 labels from `gemel label` are worth 500 random ones, and whether its estimate holds.

The data's own labels stand in for a person's. They are given through the page's routes, ten at a time,
and the model then catches up. Both kinds of labels fit the same `Classifier`, which is scored on the
test rows.

The piles, test rows and models are the suite's. The estimate is held against 1,000 unlabelled rows.
"""

import tempfile
from pathlib import Path

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json
from benchmarks.harness.suite import load_suite_task
from benchmarks.harness.tables import format_percent, print_machine, print_table
from benchmarks.labelling.client import read_card, squeeze, start
from gemel.storage.tables import write_table

TASKS = ("banking77", "airline-complaints", "newsgroups")
LABELS, RANDOM_LABELS, AT_ONCE = 350, 500, 10


def label_in_app(task, model, seed):
    """Return the rows that were labelled, and the page's last estimate."""
    numbers, rows = {squeeze(text): row for row, text in enumerate(task.train)}, []
    with tempfile.TemporaryDirectory() as scratch:
        write_table(pile := Path(scratch, "pile.jsonl"), ["text"], zip(task.train))
        flags = ["-o", Path(scratch, "work"), "--model", model, "--seed", seed, "--threads", 1]
        with start(pile, *flags) as (_, client):
            while len(rows) < LABELS:
                client.wait_for("model")
                cards = client.next_cards()[: min(AT_ONCE, LABELS - len(rows))]
                rows += (new := [numbers[read_card(card)] for card in cards])
                client.label(cards, task.labels[new].tolist())
            estimate = client.wait_for("score")["score"]["accuracy"]
    return {"rows": rows, "estimate": estimate}


def score(task, model, rows, seed):
    """Return the accuracy on the test rows, and on 1,000 of the pile's unlabelled ones."""
    classifier = gemel.Classifier(model, unlabelled=task.unlabelled, seed=seed, threads=1).fit(
        *task.take(rows)
    )
    rest = np.random.default_rng(seed).permutation(np.setdiff1d(np.arange(len(task.train)), rows))[:1000]
    return {"test": classifier.score(task.test, task.truth), "pile": classifier.score(*task.take(rest))}


def main():
    parser = Parser(__doc__)
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    args = parser.parse()
    folder, table = args.cache / "labeller", []
    for name in args.tasks:
        task, model = load_suite_task(args.data, name, args.cache / "suite")
        ours, theirs, errors, holds = [], [], [], []
        for seed in args.seeds:
            run = cached_json(
                folder / f"{name}-{seed}.json", label_in_app, task, args.cache / "suite" / name, seed
            )
            found = cached_json(folder / f"{name}-{seed}-score.json", score, task, model, run["rows"], seed)
            rows = np.random.default_rng(seed).permutation(len(task.train))[:RANDOM_LABELS]
            theirs.append(
                cached_json(folder / f"{name}-{seed}-random.json", score, task, model, rows, seed)["test"]
            )
            ours.append(found["test"])
            errors.append(run["estimate"]["value"] - found["pile"])
            holds.append(run["estimate"]["low"] <= found["pile"] <= run["estimate"]["high"])
        table.append([name, *map(format_percent, (ours, theirs, errors)), f"{sum(holds)} of {len(holds)}"])
    print_machine()
    header = [
        "",
        f"{LABELS} in the app",
        f"{RANDOM_LABELS} at random",
        "Bias of the estimate",
        "Interval holds",
    ]
    print_table("Accuracy", header, table)


if __name__ == "__main__":
    main()
