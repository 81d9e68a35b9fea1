"""A model of one's own together with all-MiniLM-L6-v2, on banking77 with 8 labels a class.

The protocol is that of few_labels.py.
"""

from dataclasses import replace

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.baselines import logistic
from benchmarks.harness.cache import CachingEncoder, cached_model
from benchmarks.harness.data import draw_per_class, read_task
from benchmarks.harness.peers import MINILM
from benchmarks.harness.tables import format_percent, note, print_machine, print_table


def main():
    args = Parser(__doc__).parse()
    print_machine()
    task = read_task(args.data, "banking77")
    own, published = cached_model(args.cache / task.name, task.unlabelled), gemel.load(f"hf:{MINILM}")
    published = replace(published, encoder=CachingEncoder(published.encoder))

    def with_gemel(models):
        classifier = gemel.Classifier(models, unlabelled=task.unlabelled)
        return lambda rows, _: classifier.fit(*task.take(rows)).predict(task.test)

    systems = {
        "MiniLM with logistic regression": logistic(*map(published.encode, (task.train, task.test))),
        "gemel, its own model and MiniLM": with_gemel([own, published]),
        "gemel, its own model": with_gemel(own),
    }
    table = []
    for name, predict in systems.items():
        runs = [predict(rows, task.labels[rows]) for rows in draw_per_class(task.labels, 8)]
        table.append([name, format_percent(np.mean(run == task.truth) for run in runs)])
        note(": ".join(table[-1]))
    print_table("8 labels a class", ["", "Accuracy"], table)


if __name__ == "__main__":
    main()
