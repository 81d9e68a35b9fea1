"""`multi-target` on the three large corpora, with and without a teacher, by SentEval's probe.

A teacher only adds columns afterwards, so one run gives both models. Its time counts, from an empty cache.
"""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json
from benchmarks.harness.data import LARGE_CORPORA, corpus_path, read_senteval
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.harness.timing import timed
from gemel.evaluation import score_sentences
from gemel.storage.cache import cache_root
from gemel.training.teacher import split_taught

SEEDS = (0, 1)


def pretrain(args, seed):
    """Save the taught model. Return the seconds of the whole call, less those of tokenising the corpus."""
    paths = [corpus_path(args.data, name) for name in LARGE_CORPORA]
    settings = {"budget": args.budget, "threads": args.threads, "seed": seed}
    (tokens := cache_root().resolve() / "corpora").mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, GEMEL_CACHE=empty):
        Path(empty, tokens.name).symlink_to(tokens)  # only the teacher's vectors must be new
        model, seconds = timed(gemel.pretrain, paths, recipe="multi-target", teacher="auto", **settings)
    model.save(args.runs / f"multi-target-{seed}")
    return seconds - model.history.preparation_seconds


def load_variants(args, seed):
    """Return the seconds and the model of each row of the table."""
    seconds = cached_json(args.runs / f"multi-target-{seed}.json", pretrain, args, seed)
    taught = gemel.load(args.runs / f"multi-target-{seed}")
    own, _ = split_taught(taught, taught.recipe)
    return {
        "its table alone": (None, own.table),
        "untrained layers": (None, own.untrained(keep_table=True)),
        "trained layers": (own.history.seconds, own),
        "with a teacher": (seconds, taught),
    }


def score(model, suite):
    scores = score_sentences(model.encode, suite)
    return [f"{number:.1f}" for number in (*scores.accuracies.values(), scores.mean, scores.stsb.spearman)]


def main():
    args = Parser(__doc__, budget=525, threads=2).parse()
    print_machine()
    suite, table = read_senteval(args.data), []
    for seed in SEEDS:
        for name, (seconds, model) in load_variants(args, seed).items():
            scores = cached_json(args.runs / f"multi-target-{seed}, {name}.json", score, model, suite)
            table.append([name, str(seed), f"{seconds:.0f}" if seconds else "", *scores])
    tasks = [task.name for task in suite.tasks if task.name != "STS-B"]
    print_table("SentEval", ["", "Seed", "Seconds", *tasks, "Mean", "STS-B"], table)


if __name__ == "__main__":
    main()
