"""What a pile that lacks most classes does to accuracy, macro-F1 and calibration on the suite's tasks.

Each task has one model, pretrained on its pile by the default recipe. The classifier gets that pile too, or
with --pile a part of it. Its labels are 100 random rows (500 with over 30 classes), or 8 of each class.
"""

import numpy as np
from sklearn.metrics import f1_score

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.suite import SUITE, calibration_error, draw_balanced, draw_random, load_suite_task
from benchmarks.harness.tables import format_percent, note, print_machine, print_table

DRAWS = {"random": draw_random, "balanced": draw_balanced}
# The share of the pile that is left to the other classes, beside the largest.
PILES = {"whole": None, "skewed": 0.03, "one-class": 0}


def thin_pile(task, others):
    """Return the texts of the largest class, and so many of the rest that they have the share `others`."""
    if others is None:
        return task.unlabelled
    classes, counts = np.unique(task.labels, return_counts=True)
    is_largest = task.labels == classes[counts.argmax()]
    rest = np.flatnonzero(~is_largest)[: round(counts.max() * others / (1 - others))]
    return task.take([*np.flatnonzero(is_largest), *rest])[0]


def score(task, model, rows, pile):
    """Return accuracy, macro-F1 and calibration error."""
    classifier = gemel.Classifier(model, unlabelled=pile, threads=1).fit(*task.take(rows))
    (decision,) = classifier.decide(task.test)
    predicted = classifier.classes_[decision.predicted]
    right, f1 = predicted == task.truth, f1_score(task.truth, predicted, average="macro")
    return right.mean(), f1, calibration_error(decision.confidence, right)


def main():
    parser = Parser(__doc__)
    parser.add_argument("--tasks", nargs="+", choices=SUITE, default=SUITE)
    parser.add_argument("--labels", choices=DRAWS, default="random")
    parser.add_argument("--pile", choices=[*PILES, "none"], default="whole")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5), help="tune on those from 100")
    args = parser.parse()
    print_machine()
    scores = {}  # by task, (seeds, measures)
    for name in args.tasks:
        task, model = load_suite_task(args.data, name, args.cache)
        pile = None if args.pile == "none" else thin_pile(task, PILES[args.pile])
        draws = (DRAWS[args.labels](task, seed) for seed in args.seeds)
        scores[name] = np.array([score(task, model, rows, pile) for rows in draws])
        note(f"{name}: {scores[name].round(4).tolist()}")
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    rows = [[name, *map(format_percent, each.T)] for name, each in scores.items()]
    print_table(
        f"Labels: {args.labels}; pile: {args.pile}", ["", "Accuracy", "Macro-F1", "Calibration"], rows
    )


if __name__ == "__main__":
    main()
