"""How many labels `suggest` saves, with the data's own labels standing in for a person's.

gemel pretrains on the training texts, which are also the pile to choose from. The first rows are suggested
by the model alone, and each further round by the classifier fitted on all rows so far.
"""

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_model
from benchmarks.harness.data import read_task
from benchmarks.harness.tables import format_percent, note, print_machine, print_table

TASKS = ("newsgroups", "banking77")
ROUNDS, RANDOM = (100, 200, 275, 350), 500  # labels in all


def fit(task, model, rows, seed):
    classifier = gemel.Classifier(model, unlabelled=task.unlabelled, seed=seed, threads=1)
    return classifier.fit(*task.take(rows))


def by_suggestion(task, model, seed):
    classifier, rows = gemel.Classifier(model, seed=seed, threads=1), []
    for total in ROUNDS:
        left = np.setdiff1d(np.arange(len(task.train)), rows)
        found = classifier.suggest([task.train[row] for row in left], total - len(rows))
        rows += [left[each.row] for each in found]
        classifier = fit(task, model, rows, seed)
    return classifier


def at_random(task, model, seed):
    return fit(task, model, np.random.default_rng(seed).permutation(len(task.train))[:RANDOM], seed)


SYSTEMS = {f"{RANDOM} at random": at_random, f"{ROUNDS[-1]} suggested": by_suggestion}


def main():
    parser = Parser(__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse()
    print_machine()
    scores = {}
    for name in args.tasks:
        task = read_task(args.data, name)
        model = cached_model(args.cache / name, task.unlabelled)
        for seed in range(args.seeds):
            for system, train in SYSTEMS.items():
                runs = scores.setdefault(system, {}).setdefault(name, [])
                runs.append(train(task, model, seed).score(task.test, task.truth))
                note(f"{name}, seed {seed}, {system}: {format_percent(runs[-1:])}")
    rows = [[system, *map(format_percent, tasks.values())] for system, tasks in scores.items()]
    print_table("Accuracy", ["Labels", *args.tasks], rows)


if __name__ == "__main__":
    main()
