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
from functools import cache
from pathlib import Path

import numpy as np
from kept import parser
from setting import corpus_path, print_machine, print_table

import gemel
from gemel.ranks import Ranks
from gemel.table.averaging import Averaging

SEEDS = range(3)
TORCHRUN = ("-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1")
LAYERS = '[[stages]]\nencoder = "conv"\n[stages.targets.sentences]\n'
# The seconds, and the steps that stand for them with --many.
JOBS = {"fast": (10, 300), "words": (8, 150), "layers": (20, 400)}


def train(given):
    """As one rank, or as the one process. Leaves each model, and beside it what was sent."""
    sent = Counter()

    def watch(owner, name):
        usual = getattr(owner, name)

        def watched(self, *values):
            started = time.perf_counter()
            result = usual(self, *values)
            sent.update({name: 1, f"{name} seconds": time.perf_counter() - started})
            sent["bytes"] += values[0].nbytes if values else 0
            return result

        setattr(owner, name, watched)

    watch(Ranks, "add_up")
    watch(Averaging, "join")
    for job in given.jobs:
        data = given.data / "labelled" / "newsgroups-train.jsonl.gz"
        for seed in SEEDS:
            sent.clear()
            gemel.pretrain(
                corpus_path(given.data, "wikipedia-en") if job == "words" else data,
                recipe=given.folder.parent / "layers.toml" if job == "layers" else job,
                **({"steps": JOBS[job][1]} if given.many else {"budget": JOBS[job][0]}),
                seed=seed,
                threads=given.threads,
                out=given.folder / f"{job}-{seed}",
                force=True,
                distributed=True,
            )
            if Ranks.started().is_first:
                (given.folder / f"{job}-{seed}.json").write_text(json.dumps(sent))


@cache
def newsgroups(data):
    from few_labels import read_task

    return read_task(data, "newsgroups")


def quality(data, job, model):
    """Mean Spearman on the word pairs, or accuracy of a linear probe on five draws of 50 labels a class."""
    from few_labels import draws
    from sklearn.linear_model import LogisticRegression
    from word_peers import PairLists

    from gemel.evaluation import word_scorer

    if job == "words":
        return 100 * PairLists(data).known_to(word_scorer(model)).mean(word_scorer(model))
    task = newsgroups(data)
    test, scores = model.encode(task.test), []
    for rows in draws(task.labels, "50 labels a class"):
        probe = LogisticRegression(C=10, max_iter=300).fit(
            model.encode([task.train[row] for row in rows]), task.labels[rows]
        )
        scores.append(probe.score(test, task.answers))
    return 100 * np.mean(scores)


def row(given, job, folder):
    models = [gemel.load(folder / f"{job}-{seed}") for seed in SEEDS]
    scores = [quality(given.data, job, model) for model in models]
    steps = np.mean([sum(stage.steps for stage in model.history.stages) for model in models])
    sent = sum((Counter(json.loads(file.read_text())) for file in folder.glob(f"{job}-*.json")), Counter())
    rounds = sent["join"] or len(SEEDS) * steps / int(folder.name.split()[0])
    seconds = sum(model.history.seconds for model in models)
    traffic = (sent["bytes"] / 1e6, 1e3 * seconds, 1e3 * sent["add_up seconds"], 1e3 * sent["join seconds"])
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
    arguments.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments.add_argument("--threads", type=int, help=argparse.SUPPRESS)
    given = arguments.parse_args()
    if given.folder:
        return train(given)
    layouts = [(1, 2), (given.many, 1)] if given.many else [(1, 1), (1, 2), (2, 1)]
    parent = given.cache / ("ranks-by-steps" if given.many else "ranks")
    parent.mkdir(parents=True, exist_ok=True)
    (parent / "layers.toml").write_text(LAYERS)
    folders = [parent / f"{ranks} x {threads}" for ranks, threads in layouts]
    for (ranks, threads), folder in zip(layouts, folders, strict=True):
        if not all((folder / f"{job}-{SEEDS[-1]}.json").exists() for job in given.jobs):
            torchrun = (*TORCHRUN, f"--nproc-per-node={ranks}") if ranks > 1 else ()
            own = (f"--folder={folder}", f"--threads={threads}")
            subprocess.run([sys.executable, *torchrun, *sys.argv, *own], check=True)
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
