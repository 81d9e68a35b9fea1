"""What a pile of nearly one class does to self-training: macro-F1 from 8 labels a class.

The model is pretrained on the whole pile. The classifier gets none of it, or the texts of its largest class.
"""

import numpy as np
from sklearn.metrics import f1_score

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.suite import draw_balanced, load_suite_task
from benchmarks.harness.tables import format_percent, print_machine, print_table

TASKS = ("sms-spam", "phrasebank", "amazon-cf", "airline-complaints", "chnsenticorp")
SEEDS = range(3)
PILES = {"no pile": None, "the largest class alone": 0, "with 3% of the others": 0.03}


def thin_pile(task, others):
    """Return the texts of the largest class, and so many of the rest that they have the share `others`."""
    classes, counts = np.unique(task.labels, return_counts=True)
    is_largest = task.labels == classes[counts.argmax()]
    rest = np.flatnonzero(~is_largest)[: round(counts.max() * others / (1 - others))]
    return task.take([*np.flatnonzero(is_largest), *rest])[0]


def score(task, model, others, seed):
    classifier = gemel.Classifier(
        model, unlabelled=None if others is None else thin_pile(task, others), threads=1
    )
    predicted = classifier.fit(*task.take(draw_balanced(task, seed))).predict(task.test)
    return f1_score(task.truth, predicted, average="macro")


def main():
    args = Parser(__doc__).parse()
    print_machine()
    scores = {}  # by task, (piles, seeds)
    for name in TASKS:
        task, model = load_suite_task(args.data, name, args.cache)
        scores[name] = [[score(task, model, others, seed) for seed in SEEDS] for others in PILES.values()]
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    print_table(
        "Macro-F1", ["", *PILES], [[name, *map(format_percent, each)] for name, each in scores.items()]
    )


if __name__ == "__main__":
    main()
