"""How many labels `suggest` saves, with the data's own labels standing in for a person's.

    python benchmarks/suggest.py --data DIR

gemel pretrains on the training texts, which are also the pile to choose from. The first rows are suggested
by the model alone, and each further round by the classifier fitted on all rows so far.
"""

import numpy as np
from few_labels import cell, read_task
from kept import kept_model, parser
from setting import note, print_machine, print_table

import gemel

TASKS = ("newsgroups", "banking77")
ROUNDS, RANDOM = (100, 200, 275, 350), 500  # labels in all


def fitted(task, model, rows, seed):
    classifier = gemel.Classifier(model, unlabelled=task.pile, seed=seed, threads=1)
    return classifier.fit([task.train[row] for row in rows], task.labels[rows])


def by_suggestion(task, model, seed):
    classifier, rows = gemel.Classifier(model, seed=seed, threads=1), []
    for total in ROUNDS:
        left = np.setdiff1d(np.arange(len(task.train)), rows)
        found = classifier.suggest([task.train[row] for row in left], total - len(rows))
        rows += [left[each.row] for each in found]
        classifier = fitted(task, model, rows, seed)
    return classifier


def at_random(task, model, seed):
    return fitted(task, model, np.random.default_rng(seed).permutation(len(task.train))[:RANDOM], seed)


SYSTEMS = {f"{RANDOM} at random": at_random, f"{ROUNDS[-1]} suggested": by_suggestion}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    arguments.add_argument("--seeds", type=int, default=3)
    given = arguments.parse_args()
    print_machine()
    scores = {}
    for name in given.tasks:
        task = read_task(given.data, name)
        model = kept_model(given.cache / name, task.pile)
        for seed in range(given.seeds):
            for system, train in SYSTEMS.items():
                runs = scores.setdefault(system, {}).setdefault(name, [])
                runs.append(train(task, model, seed).score(task.test, task.answers))
                note(f"{name}, seed {seed}, {system}: {cell(runs[-1:])}")
    rows = [[system, *map(cell, tasks.values())] for system, tasks in scores.items()]
    print_table("Accuracy", ["Labels", *given.tasks], rows)


if __name__ == "__main__":
    main()
