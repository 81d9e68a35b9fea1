"""gemel beside TF-IDF, MiniLM, model2vec and SetFit on the suite's thirteen tasks, from few labels.

Every system gets the same pile, test rows and draws: 8 labels a class, or 100 random rows (500 with over 30
classes), with seeds 0 to 4. Each draw's result is kept in --cache, under results/SYSTEM, and the tables show
all that is there. Times are processor seconds on one thread.

A task's pile is its first 6,000 training texts, and its test the first 1,500 test rows. The tasks of
authors have only the draws of 8 texts each.

TF-IDF has word and character n-grams of the pile, and in Chinese only characters. MiniLM is all-MiniLM-L6-v2
by sentence-transformers, in float32, and outside English paraphrase-multilingual-MiniLM-L12-v2. model2vec is
distilled from those at its defaults. All three get a logistic regression at C = 10 with balanced class
weights. SetFit has its paper's 20 iterations and one epoch. Only gemel's classifier self-trains on the pile
and uses the names of the classes.

A timed fit starts from an empty cache and includes pretraining, but not imports, downloads or distilling.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

from sklearn.metrics import accuracy_score, f1_score

from benchmarks.harness import systems
from benchmarks.harness.arguments import Parser
from benchmarks.harness.authors import AUTHOR_TASKS, read_author_task
from benchmarks.harness.cache import cached_json, remembering_features
from benchmarks.harness.suite import NOT_ENGLISH, SUITE, draw_balanced, draw_random, read_suite_task
from benchmarks.harness.tables import print_machine
from benchmarks.harness.timing import ONE_THREAD
from benchmarks.text.suite_tables import SETFIT_DRAWS, TIMED_DRAW, TITLES, list_draws, locate, print_tables

DRAWS = {"balanced": draw_balanced, "random": draw_random}


def list_systems(args):
    def read_foreign():
        tasks = [read_suite_task(args.data, name) for name in NOT_ENGLISH]
        return [text for task in tasks for text in (*task.train, *task.test)]

    return {
        "tfidf": systems.tfidf,
        "minilm": systems.minilm,
        "model2vec": partial(
            systems.model2vec, distilled=args.cache / "model2vec", read_foreign=read_foreign
        ),
        "setfit": systems.setfit,
        "baseline": partial(systems.with_gemel, folder="baseline"),
        "gemel": partial(systems.with_gemel, folder="gemel"),
        "teacher": partial(systems.with_gemel, folder="teacher", pretraining={"teacher": "auto"}),
        "published": partial(systems.with_gemel, folder="gemel", published="auto"),
    }


def score(prepare, task, rows):
    start = time.process_time()
    predict = prepare()(*task.take(rows))
    fitted = time.process_time()
    predicted = predict(task.test)
    return {
        "rate": len(task.test) / (time.process_time() - fitted),
        "seconds": fitted - start,
        "f1": f1_score(task.truth, predicted, average="macro"),
        "accuracy": accuracy_score(task.truth, predicted),
    }


def measure(name, system, task, folder):
    """Score each draw that has no result yet."""
    prepare, draws = cache(lambda: system(task, folder)), list_draws(name, task.name)

    def score_cached(regime, seed):
        return score(prepare, task, DRAWS[regime](task, seed))

    def score_uncached(regime, seed):
        prepare()  # so that imports and downloads are not timed
        with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, GEMEL_CACHE=empty):
            return score(lambda: system(task, Path(empty)), task, DRAWS[regime](task, seed))

    timed = [TIMED_DRAW] if task.name in SETFIT_DRAWS else []
    with nullcontext() if name == "baseline" else remembering_features():
        for draw in (draw for draw in draws if draw not in timed):
            cached_json(locate(folder, name, task.name, *draw), score_cached, *draw)
    for draw in timed:
        cached_json(locate(folder, name, task.name, *draw), score_uncached, *draw)


def main():
    parser = Parser(__doc__)
    parser.add_argument("--tasks", nargs="+", choices=SUITE + AUTHOR_TASKS, default=SUITE + AUTHOR_TASKS)
    parser.add_argument("--systems", nargs="*", choices=TITLES, default=list(TITLES))
    parser.add_argument("--baseline", type=Path, help="the checkout of gemel that is the system baseline")
    parser.add_argument("--worker", action="store_true", help="measure in this process, and print no tables")
    args = parser.parse()
    for name in args.systems:
        if args.worker:
            for task in args.tasks:
                read = read_suite_task if task in SUITE else read_author_task
                measure(name, list_systems(args)[name], read(args.data, task), args.cache)
        elif name != "baseline" or args.baseline:
            source = {"PYTHONPATH": str(args.baseline / "src")} if name == "baseline" else {}
            command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--worker", "--systems", name]
            subprocess.run(command, env=os.environ | ONE_THREAD | source, check=True)
    if not args.worker:
        print_machine()
        print_tables(args.cache)


if __name__ == "__main__":
    main()
