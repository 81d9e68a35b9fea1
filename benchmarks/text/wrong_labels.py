"""How many of 30 wrong labels, planted in 600 random rows, are among the first 30 that the report lists.

A planted label is another class, drawn evenly. The tasks' own wrong labels count against gemel.
"""

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.suite import SUITE, load_suite_task
from benchmarks.harness.tables import print_machine, print_table
from gemel.evaluation import Examples, assess

TASKS = ("sms-spam", "amazon-cf", "newsgroups", "banking77", "phrasebank")
ROWS, PLANTED = 600, 30


def plant(task, seed):
    """Return texts and labels, of which the first `PLANTED` are wrong."""
    rng = np.random.default_rng(seed)
    texts, labels = task.take(rng.permutation(len(task.train))[:ROWS])
    classes = np.unique(labels)
    labels[:PLANTED] = [rng.choice(classes[classes != label]) for label in labels[:PLANTED]]
    return texts, labels


def count_found(task, model, seed):
    """Return the planted labels among the first listed, those in the whole list, and its length."""
    classifier = gemel.Classifier(model, unlabelled=task.unlabelled, seed=seed, threads=1)
    examples = Examples.of(*plant(task, seed))
    planted = {examples.location(row) for row in range(PLANTED)}
    # Test rows spare the baselines' folds, and change nothing in how the training rows are judged.
    found = assess(classifier, examples, Examples.of(task.test[:20], task.truth[:20]))
    is_planted = [row.place in planted for row in found.wrong_labels]
    return sum(is_planted[:PLANTED]), sum(is_planted), len(is_planted)


def main():
    parser = Parser(__doc__)
    parser.add_argument("--tasks", nargs="+", choices=SUITE, default=TASKS)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse()
    print_machine()
    rows = []
    for name in args.tasks:
        task, model = load_suite_task(args.data, name, args.cache)
        counts = np.transpose([count_found(task, model, seed) for seed in range(args.seeds)])
        rows.append([name, *(", ".join(map(str, each)) for each in counts)])
    print_table("By seed", ["Task", "Planted, of the first 30", "Planted, of all listed", "Listed"], rows)


if __name__ == "__main__":
    main()
