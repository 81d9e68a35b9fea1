"""What boilerplate costs: banking77 as it is, and with every text dressed as an exported message.

For each style, gemel pretrains for at most 30 s on the dressed training texts without their labels. Then
gemel and TF-IDF get the same draw of 8 labels a class, and are scored on 3,000 dressed test rows.
The style `gmail` has HTML, a signature and a quoted reply; `mixed` draws a style for each text.
"""

from dataclasses import replace

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.baselines import tfidf
from benchmarks.harness.data import draw_per_class, read_task
from benchmarks.harness.tables import note, print_machine, print_table
from tests.text.dressing import STYLES, dress

SYSTEMS = ("gemel", "TF-IDF")


def dress_task(task, style):
    train = dress(task.train, style, seed=0)
    return replace(task, name=style, train=train, test=dress(task.test, style, seed=1), unlabelled=train)


def score(task, rows):
    """In points, in the order of `SYSTEMS`."""
    classifier = gemel.Classifier(gemel.pretrain(task.unlabelled, budget="30s"), unlabelled=task.unlabelled)
    classifier.fit(*task.take(rows))
    runs = classifier.predict(task.test), tfidf(task.train, task.test)(rows, task.labels[rows])
    scores = np.array([100 * np.mean(run == task.truth) for run in runs])
    note(f"{task.name}: {scores.round(1)}")
    return scores


def main():
    parser = Parser(__doc__)
    parser.add_argument("--styles", nargs="+", choices=STYLES, default=("gmail", "mixed"))
    args = parser.parse()
    print_machine()
    task = read_task(args.data, "banking77")
    rows = draw_per_class(task.labels, 8)[0]
    clean = score(task, rows)
    table = [["clean", *(f"{each:.1f}" for each in clean)]]
    for style in args.styles:
        scores = zip(score(dress_task(task, style), rows), clean, strict=True)
        table.append([style, *(f"{after:.1f} ({after - before:+.1f})" for after, before in scores)])
    print_table("banking77, 8 labels a class", ["Texts", *SYSTEMS], table)


if __name__ == "__main__":
    main()
