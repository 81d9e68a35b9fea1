"""banking77 and clinc150 from 10 labels a class, with a published model beside gemel's own.

The pile is the whole training file. Each model is scored on other training rows, from a draw of seed 100,
and the best over both tasks on all test rows, from the draws of seeds 0 to 4. So is `auto`.
The names of the classes count, and clinc150's rows that are out of scope are left out.
"""

from functools import cache

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, cached_model
from benchmarks.harness.data import Task, read_labelled
from benchmarks.harness.peers import MINILM
from benchmarks.harness.suite import OUT_OF_SCOPE, draw_balanced
from benchmarks.harness.tables import format_percent, print_machine, print_table

TASKS = ("banking77", "clinc150")
CANDIDATES = ("auto", f"hf:{MINILM}", "hf:sentence-transformers/all-mpnet-base-v2")
LABELS_A_CLASS, DRAWS = 10, 5
VALIDATION_SEED, VALIDATION_ROWS = 100, 1500


def read_whole_task(data, name):
    def read(split):
        rows = [row for row in read_labelled(data, f"{name}-{split}") if row["label"] != OUT_OF_SCOPE]
        return [row["text"] for row in rows], np.array([row["label"] for row in rows])

    pile, labels = read("train")
    return Task(name, pile, labels, *read("test"), pile)


def main():
    parser = Parser(__doc__, threads=1)
    parser.add_argument("--published", nargs="+", default=CANDIDATES, help="to choose from")
    args = parser.parse()
    tasks = {name: read_whole_task(args.data, name) for name in TASKS}

    @cache
    def pretrained(name):
        return cached_model(args.cache / f"{name}-whole", tasks[name].unlabelled)

    def score(name, published, seed):
        task = tasks[name]
        rows, held_out = draw_balanced(task, seed, LABELS_A_CLASS), (task.test, task.truth)
        if seed == VALIDATION_SEED:
            others = np.setdiff1d(np.arange(len(task.train)), rows)
            held_out = task.take(np.random.default_rng(seed).permutation(others)[:VALIDATION_ROWS])
        settings = {"unlabelled": task.unlabelled, "published": published, "threads": args.threads}
        return gemel.Classifier(pretrained(name), **settings).fit(*task.take(rows)).score(*held_out)

    def scores(published, seeds):
        """Return (tasks, seeds)."""
        folder = args.cache / "intents" / published.rpartition("/")[2]
        return [
            [cached_json(folder / f"{name} {seed}.json", score, name, published, seed) for seed in seeds]
            for name in TASKS
        ]

    def show(title, results):
        rows = [(published, *map(format_percent, found)) for published, found in results.items()]
        print_table(title, ("--published", *TASKS), rows)

    validation = {published: scores(published, [VALIDATION_SEED]) for published in args.published}
    show("Accuracy on training rows", validation)
    best = max(validation, key=lambda published: np.mean(validation[published]))
    show("Accuracy on test rows", {each: scores(each, range(DRAWS)) for each in (best, "auto")})
    print_machine()


if __name__ == "__main__":
    main()
