"""Two ranks of one thread beside one process of two threads, and what the ranks send each other.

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

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.baselines import logistic, probe
from benchmarks.harness.data import corpus_path, draw_per_class, read_task, read_word_lists, unpack
from benchmarks.harness.tables import format_percent, print_machine, print_table
from gemel.distributed import Ranks
from gemel.evaluation import known_to, score_word_pairs, word_scorer
from gemel.neural.stage import NeuralStage
from gemel.table.stage import Averaging

SEEDS = range(3)
TORCHRUN = ("-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1")
# The seconds, and the steps that stand for them with --many.
JOBS = {"fast": (10, 300), "words": (8, 150), "audio": (20, 200)}


def train(args):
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
    for job in args.jobs:
        for seed in SEEDS:
            sent.clear()
            gemel.pretrain(
                pile(args, job),
                recipe=job,
                **({"steps": JOBS[job][1]} if args.many else {"budget": JOBS[job][0]}),
                seed=seed,
                threads=args.rank_threads,
                out=args.folder / f"{job}-{seed}",
                force=True,
                distributed=True,
            )
            if Ranks.from_environment().is_first:
                (args.folder / f"{job}-{seed}.json").write_text(json.dumps(sent))


def pile(args, job):
    if job == "audio":
        return [row["path"] for row in unpack(args, "spoken_digits")]
    if job == "words":
        return corpus_path(args.data, "wikipedia-en")
    return args.data / "labelled" / "newsgroups-train.jsonl.gz"


def quality(args, job, model):
    """Mean Spearman on the word pairs, or the accuracy of a linear probe over several draws of labels."""
    if job == "words":
        scorer = word_scorer(model)
        return 100 * score_word_pairs(scorer, known_to([scorer], read_word_lists(args.data))).mean_spearman
    if job == "audio":
        rows = unpack(args, "spoken_digits")
        vectors = model.encode([row["path"] for row in rows])
        labels = np.array([row["label"] for row in rows])
        chosen = (np.isin(np.arange(len(rows)), draw) for draw in draw_per_class(labels, 5, 10))
        return np.mean([probe(vectors[own], labels[own], vectors[~own], labels[~own]) for own in chosen])
    task = read_task(args.data, "newsgroups")
    predict = logistic(model.encode(task.train), model.encode(task.test), max_iter=300)
    draws = draw_per_class(task.labels, 50)
    return 100 * np.mean([predict(rows, task.labels[rows]) == task.truth for rows in draws])


def row(args, job, folder):
    models = [gemel.load(folder / f"{job}-{seed}") for seed in SEEDS]
    scores = [quality(args, job, model) for model in models]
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
    traffic = [f"{each / rounds:.1f}" if sent["bytes"] else "" for each in traffic]
    return [job, folder.name, format_percent(np.divide(scores, 100)), f"{steps:.0f}", *traffic]


def main():
    parser = Parser(__doc__)
    parser.add_argument("--many", type=int, default=0)
    parser.add_argument("--jobs", nargs="+", default=list(JOBS), choices=JOBS)
    parser.add_argument("--train-only", action="store_true", help="a later run scores the models")
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--rank-threads", type=int, help=argparse.SUPPRESS)
    args = parser.parse()
    if args.folder:
        return train(args)
    layouts = [(1, 2), (args.many, 1)] if args.many else [(1, 2), (2, 1)]
    parent = args.cache / ("ranks-by-steps" if args.many else "ranks")
    folders = [parent / f"{ranks} x {threads}" for ranks, threads in layouts]
    for (ranks, threads), folder in zip(layouts, folders, strict=True):
        if not all((folder / f"{job}-{SEEDS[-1]}.json").exists() for job in args.jobs):
            torchrun = (*TORCHRUN, f"--nproc-per-node={ranks}") if ranks > 1 else ()
            own = (f"--folder={folder}", f"--rank-threads={threads}")
            subprocess.run([sys.executable, *torchrun, "-m", __spec__.name, *sys.argv[1:], *own], check=True)
    if args.train_only:
        return None
    rows = [row(args, job, folder) for job in args.jobs for folder in folders]
    header = ["Job", "Ranks x threads", "Quality", "Steps"]
    header += ["MB a round", "ms a round", "ms in all-reduce", "ms averaging"]
    print_table("Ranks", header, rows)
    return print_machine()


if __name__ == "__main__":
    main()
