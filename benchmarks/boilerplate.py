"""What boilerplate costs: banking77 as it is, and with every text dressed as an exported message.

    python benchmarks/boilerplate.py --data DIR

For each style, gemel pretrains for at most 30 s on the dressed training texts without their labels. Then
gemel and TF-IDF get the same draw of 8 labels a class, and are scored on 3,000 dressed test rows.
The style `gmail` has HTML, a signature and a quoted reply; `mixed` draws a style for each text.
"""

from dataclasses import replace

import numpy as np
import peers
from dressing import STYLES, dress
from few_labels import REGIMES, draws, read_task
from setting import note, parser, print_machine, print_table

import gemel

SYSTEMS = ("gemel", "TF-IDF")


def dressed(task, style):
    train = dress(task.train, style, seed=0)
    return replace(task, name=style, train=train, test=dress(task.test, style, seed=1), pile=train)


def accuracies(task, rows):
    """In points, in the order of `SYSTEMS`."""
    classifier = gemel.Classifier(gemel.pretrain(task.pile, budget="30s"), unlabelled=task.pile)
    classifier.fit([task.train[row] for row in rows], task.labels[rows])
    runs = classifier.predict(task.test), peers.tfidf(task.train, task.test)(rows, task.labels[rows])
    scores = np.array([100 * np.mean(run == task.answers) for run in runs])
    note(f"{task.name}: {scores.round(1)}")
    return scores


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--styles", nargs="+", choices=STYLES, default=("gmail", "mixed"))
    given = arguments.parse_args()
    print_machine()
    task = read_task(given.data, "banking77")
    rows = draws(task.labels, REGIMES[0])[0]
    clean = accuracies(task, rows)
    table = [["clean", *(f"{score:.1f}" for score in clean)]]
    for style in given.styles:
        scores = zip(accuracies(dressed(task, style), rows), clean, strict=True)
        table.append([style, *(f"{score:.1f} ({score - before:+.1f})" for score, before in scores)])
    print_table(f"banking77, {REGIMES[0]}", ["Texts", *SYSTEMS], table)


if __name__ == "__main__":
    main()
