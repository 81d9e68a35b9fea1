"""Two ranks of one thread beside one process of two threads, and what the ranks send each other.

    python benchmarks/ranks.py --data DIR [--many 8]

Each layout trains for the same seconds, with three seeds. With `--many`, so many ranks share the cores and
take the same steps as one process, which shows what averaging costs in quality and nothing about time.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from kept import parser
from media_setting import drawn, probe, unpacked
from setting import corpus_path, print_machine, print_table

import gemel
from gemel.distributed import Ranks
from gemel.neural.stage import NeuralStage
from gemel.table.averaging import Averaging

SEEDS = range(3)
TORCHRUN = ("-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1")
# The seconds, and the steps that stand for them with --many.
JOBS = {"fast": (10, 300), "words": (8, 150), "audio": (20, 200)}


def train(given):
    """As one rank, or as the one process. Leaves each model, and beside it what was sent."""
    sent = Counter()

    def watch(owner, name):
        usual = getattr(owner, name)

        def watched(self, *values):
            started = time.perf_counter()
            result = usual(self, *values)
            sent.update({name: 1, f"{name} seconds": time.perf_counter() - started})
            sent["bytes"] += sum(getattr(each, "nbytes", 0) for each in values)
            return result

        setattr(owner, name, watched)

    watch(Ranks, "all_reduce")
    watch(Averaging, "join")
    watch(NeuralStage, "step")
    for job in given.jobs:
        for seed in SEEDS:
            sent.clear()
            gemel.pretrain(
                pile(given, job),
                recipe=job,
                **({"steps": JOBS[job][1]} if given.many else {"budget": JOBS[job][0]}),
                seed=seed,
                threads=given.threads,
                out=given.folder / f"{job}-{seed}",
                force=True,
                distributed=True,
            )
            if Ranks.from_environment().is_first:
                (given.folder / f"{job}-{seed}.json").write_text(json.dumps(sent))


def pile(given, job):
    if job == "audio":
        return [row["path"] for row in unpacked(given, "spoken_digits")]
    if job == "words":
        return corpus_path(given.data, "wikipedia-en")
    return given.data / "labelled" / "newsgroups-train.jsonl.gz"


def quality(given, job, model):
    """Mean Spearman on the word pairs, or the accuracy of a linear probe over several draws of labels."""
    from few_labels import draws, read_task
    from sklearn.linear_model import LogisticRegression
    from word_peers import PairLists

    from gemel.evaluation import word_scorer

    if job == "words":
        return 100 * PairLists(given.data).known_to(word_scorer(model)).mean(word_scorer(model))
    if job == "audio":
        rows = unpacked(given, "spoken_digits")
        vectors, labels = (
            model.encode([row["path"] for row in rows]),
            np.array([row["label"] for row in rows]),
        )
        chosen = (np.isin(np.arange(len(rows)), drawn(labels, 5, seed)) for seed in range(10))
        return np.mean([probe(vectors[own], labels[own], vectors[~own], labels[~own]) for own in chosen])
    task = read_task(given.data, "newsgroups")
    train, test = model.encode(task.train), model.encode(task.test)
    heads = (
        LogisticRegression(C=10, max_iter=300).fit(train[rows], task.labels[rows])
        for rows in draws(task.labels, "50 labels a class")
    )
    return 100 * np.mean([head.score(test, task.answers) for head in heads])


def row(given, job, folder):
    models = [gemel.load(folder / f"{job}-{seed}") for seed in SEEDS]
    scores = [quality(given, job, model) for model in models]
    steps = np.mean([sum(stage.steps for stage in model.history.stages) for model in models])
    sent = sum((Counter(json.loads(file.read_text())) for file in folder.glob(f"{job}-*.json")), Counter())
    rounds = sent["join"] or sent["step"] or 1
    seconds = sum(model.history.seconds for model in models)
    traffic = (
        sent["bytes"] / 1e6,
        1e3 * seconds,
        1e3 * sent["all_reduce seconds"],
        1e3 * sent["join seconds"],
    )
    spread = f"{np.mean(scores):.1f} ± {np.std(scores, ddof=1) / len(scores) ** 0.5:.1f}"
    return [
        job,
        folder.name,
        spread,
        f"{steps:.0f}",
        *(f"{each / rounds:.1f}" if sent["bytes"] else "" for each in traffic),
    ]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--many", type=int, default=0)
    arguments.add_argument("--jobs", nargs="+", default=list(JOBS), choices=JOBS)
    arguments.add_argument("--train-only", action="store_true", help="a later run scores the models")
    arguments.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments.add_argument("--threads", type=int, help=argparse.SUPPRESS)
    given = arguments.parse_args()
    if given.folder:
        return train(given)
    layouts = [(1, 2), (given.many, 1)] if given.many else [(1, 2), (2, 1)]
    parent = given.cache / ("ranks-by-steps" if given.many else "ranks")
    folders = [parent / f"{ranks} x {threads}" for ranks, threads in layouts]
    for (ranks, threads), folder in zip(layouts, folders, strict=True):
        if not all((folder / f"{job}-{SEEDS[-1]}.json").exists() for job in given.jobs):
            torchrun = (*TORCHRUN, f"--nproc-per-node={ranks}") if ranks > 1 else ()
            own = (f"--folder={folder}", f"--threads={threads}")
            subprocess.run([sys.executable, *torchrun, *sys.argv, *own], check=True)
    if given.train_only:
        return None
    rows = [row(given, job, folder) for job in given.jobs for folder in folders]
    header = [
        "Job",
        "Ranks x threads",
        "Quality",
        "Steps",
        "MB a round",
        "ms a round",
        "ms in all-reduce",
        "ms averaging",
    ]
    print_table("Ranks", header, rows)
    return print_machine()


if __name__ == "__main__":
    main()
