"""A model of one's own together with all-MiniLM-L6-v2, on banking77 with 8 labels a class.

    python benchmarks/two_models.py --data DIR

The protocol is that of few_labels.py.
"""

import numpy as np
import peers
from few_labels import REGIMES, cell, draws, read_task
from kept import kept_model, parser
from published import ENGLISH
from setting import note, print_machine, print_table

import gemel


class Remembering:
    """An encoder that encodes each of `texts` only once, though many classifiers ask for it."""

    def __init__(self, encoder, texts):
        self._encoder, self._vectors = encoder, dict(zip(texts, encoder.encode(texts), strict=True))

    def __getattr__(self, name):
        return getattr(self._encoder, name)

    def encode(self, texts, *, sublinear_tf=False):
        return np.array([self._vectors[text] for text in texts])


def main():
    arguments = parser(__doc__)
    given = arguments.parse_args()
    print_machine()
    task = read_task(given.data, "banking77")
    own = kept_model(given.cache / task.name, task.pile)
    published = gemel.Model(Remembering(gemel.load(f"hf:{ENGLISH}").encoder, task.train + task.test), {})

    def ours(models):
        classifier = gemel.Classifier(models, unlabelled=task.pile)
        return lambda rows, labels: classifier.fit([task.train[row] for row in rows], labels).predict(
            task.test
        )

    systems = {
        "MiniLM with logistic regression": peers.logistic(*map(published.encode, (task.train, task.test))),
        "gemel, its own model and MiniLM": ours([own, published]),
        "gemel, its own model": ours(own),
    }
    table = []
    for name, predict in systems.items():
        runs = [predict(rows, task.labels[rows]) for rows in draws(task.labels, REGIMES[0])]
        table.append([name, cell([np.mean(run == task.answers) for run in runs])])
        note(": ".join(table[-1]))
    print_table(REGIMES[0], ["", "Accuracy"], table)


if __name__ == "__main__":
    main()
