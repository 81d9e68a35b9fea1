"""`multi-target` on the three large corpora, with and without a teacher, by SentEval's probe.

The teacher's time, from an empty cache, is taken off the budget.
"""

import os
import tempfile
from unittest.mock import patch

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, pretrain_on_budget
from benchmarks.harness.data import LARGE_CORPORA, corpus_path, read_senteval
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.harness.timing import timed
from gemel.evaluation import score_sentences

SEEDS = (0, 1)


def corpora(args):
    return [corpus_path(args.data, name) for name in LARGE_CORPORA]


def time_teacher(args):
    """Return the seconds of a run of no steps, less those of tokenising the corpus."""
    settings = {"recipe": "multi-target", "teacher": "auto", "steps": 0, "threads": args.threads}
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, GEMEL_CACHE=empty):
        model, seconds = timed(gemel.pretrain, corpora(args), **settings)
    return seconds - model.history.preparation_seconds


def pretrain(args, seed, teacher):
    spent = cached_json(args.runs / "teacher's seconds.json", time_teacher, args) if teacher else 0
    settings = {"recipe": "multi-target", "seed": seed, "teacher": teacher, "budget": args.budget - spent}
    return pretrain_on_budget(args, f"multi-target-{seed}-{teacher}", corpora(args), **settings)


def score(model, suite, protocol="probe"):
    scores = score_sentences(model.encode, suite, protocol=protocol)
    return [f"{number:.1f}" for number in (*scores.accuracies.values(), scores.mean, scores.stsb.spearman)]


def main():
    args = Parser(__doc__, budget=600, threads=1).parse()
    print_machine()
    suite, table = read_senteval(args.data), []
    for teacher in (None, "auto"):
        for seed in SEEDS:
            model = pretrain(args, seed, teacher)
            for layers, each in (("trained", model), ("untrained", model.untrained(keep_table=True))):
                path = args.runs / f"multi-target-{seed}-{teacher}-{layers}.json"
                table.append([teacher or "", str(seed), layers, *cached_json(path, score, each, suite)])
    tasks = [task.name for task in suite.tasks if task.name != "STS-B"]
    print_table("SentEval", ["Teacher", "Seed", "Layers", *tasks, "Mean", "STS-B"], table)


if __name__ == "__main__":
    main()
