"""`multi-target` after ten minutes on the three large corpora, beside two published models, on SentEval.

    python benchmarks/multi_target.py --data DIR

BERT needs most of an hour for all the texts, so the table that it is in has a sample of each task's rows.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from kept import kept_model, kept_row, parser
from published import ENGLISH
from setting import LARGE_CORPORA, corpus_path, print_machine, print_table

import gemel
from gemel.evaluation import read_tasks, score_sentences

SAMPLED_ROWS = {"all": 800, "train": 600, "dev": 150, "test": 400}


def sampled(suite):
    """The nine tasks with a seeded sample of each split, and only the texts of those rows."""
    rng, numbers, tasks = np.random.default_rng(0), {}, []
    for task in (task for task in suite.tasks if task.name != "STS-B"):
        chosen = {name: rng.permutation(rows)[: SAMPLED_ROWS[name]] for name, rows in task.splits.items()}
        rows, names = np.concatenate([*chosen.values()]), np.repeat([*chosen], [*map(len, chosen.values())])
        texts = np.array(
            [[numbers.setdefault(text, len(numbers)) for text in row] for row in task.texts[rows]]
        )
        splits = {name: np.flatnonzero(names == name) for name in chosen}
        tasks.append(replace(task, texts=texts, labels=task.labels[rows], splits=splits))
    return replace(suite, texts=tuple(suite.texts[number] for number in numbers), tasks=tuple(tasks))


def main():
    arguments = parser(__doc__)
    given = arguments.parse_args()
    print_machine()
    folder, paths = given.cache / "multi-target", [corpus_path(given.data, name) for name in LARGE_CORPORA]
    model = kept_model(folder / "model", paths, "multi-target", budget="10m", threads=None)
    whole = read_tasks(given.data / "text" / "senteval")
    sample = sampled(whole)

    def published(name):
        return lambda texts: gemel.load(f"hf:{name}").encode(texts)

    rows = {
        "`multi-target`, probe": (model.encode, whole, "probe"),
        "its layers untrained, probe": (model.untrained(keep_table=True).encode, whole, "probe"),
        "its table alone, probe": (model.table.encode, whole, "probe"),
        "`multi-target`, full": (model.encode, whole, "full"),
        "`multi-target`, full, sample": (model.encode, sample, "full"),
        "all-MiniLM-L6-v2, full, sample": (published(ENGLISH), sample, "full"),
        "bert-base-uncased, full, sample": (published("google-bert/bert-base-uncased"), sample, "full"),
    }

    def cells(encode, suite, protocol):
        scores = score_sentences(encode, suite, protocol=protocol)
        numbers = [f"{number:.1f}" for number in (*scores.accuracies.values(), scores.mean)]
        return [*numbers, f"{scores.stsb.spearman:.1f}" if scores.stsb else ""]

    table = [[name, *kept_row(folder / f"{name}.json", partial(cells, *row))] for name, row in rows.items()]
    header = ["", *(task.name for task in sample.tasks), "Mean", "STS-B"]
    print_table("SentEval", header, table)


if __name__ == "__main__":
    main()
