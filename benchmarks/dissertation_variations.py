"""Tables 3.26, 3.27 and 3.29 of Bryan's dissertation: selected words, triplets, the share of negatives.

    python benchmarks/dissertation_variations.py --data DIR

Each of the 68 models trains on wikipedia-en for the same time and is scored by SentEval's cheap probe.
"""

import math
from dataclasses import replace

import numpy as np
from prepared import Prepared
from setting import corpus, note, parser, print_machine, print_table

from gemel.evaluation import read_tasks, score_sentences

SIMILARITIES = ("cosine", "euclidean", "jaccard", "weighted-jaccard")
RECIPES = [f"dissertation-words-{name}" for name in SIMILARITIES]
RATIOS = (0, 0.1, 0.5, 1, 2, 10, math.inf)
TRIPLET = {"loss": "triplet", "negative_pairs": "anchor", "power": 0.75}


def only(suite, task):
    used = np.unique(task.texts)
    alone = replace(task, texts=np.searchsorted(used, task.texts))
    return replace(suite, texts=tuple(suite.texts[i] for i in used), tasks=(alone,))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=4)
    arguments.add_argument("--threads", type=int, default=1)
    given = arguments.parse_args()
    print_machine()
    texts, suite = corpus(given.data, "wikipedia-en"), read_tasks(given.data / "text" / "senteval")
    suite = replace(suite, tasks=tuple(task for task in suite.tasks if task.name != "STS-B"))

    def scores(prepared, tasks, **options):
        models = (
            prepared.train(each, given.seconds, threads=given.threads, stop_on_collapse=False, **options)
            for each in RECIPES
        )
        results = [score_sentences(model.encode, tasks, threads=given.threads) for model in models]
        note(f"{options or tasks.tasks[0].name}: {[round(each.mean, 1) for each in results]}")
        return results

    whole = Prepared(texts, RECIPES[0])
    ratios = {ratio: scores(whole, suite, negatives=ratio) for ratio in RATIOS}
    rows = [[ratio, *(f"{each.mean:.1f}" for each in row)] for ratio, row in ratios.items()]
    print_table("Table 3.29: negatives for each positive", ["", *SIMILARITIES], rows)
    triplets, rows = scores(whole, suite, **TRIPLET), []
    for task in suite.tasks:
        alone, name = only(suite, task), task.name
        selected = scores(Prepared(texts, RECIPES[0], only_words=alone.texts), alone)
        pairs = zip([*selected, *triplets], ratios[1] * 2, strict=True)
        rows.append([name, *(new.accuracies[name] - old.accuracies[name] for new, old in pairs)])
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0)])
    header = ["", *(f"{table}, {name}" for table in ("selected", "triplet") for name in SIMILARITIES)]
    print_table(
        "Tables 3.26 and 3.27: points gained",
        header,
        [[n, *(f"{g:+.1f}" for g in gains)] for n, *gains in rows],
    )


if __name__ == "__main__":
    main()
