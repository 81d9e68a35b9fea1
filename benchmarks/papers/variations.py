"""Tables 3.26, 3.27 and 3.29 of Bryan's dissertation: selected words, triplets, the share of negatives.

Each of the 68 models trains on wikipedia-en for the same time and is scored by SentEval's cheap probe.
"""

import math
from dataclasses import replace

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import corpus_path, read_senteval
from benchmarks.harness.senteval import select_tasks
from benchmarks.harness.tables import note, print_machine, print_table
from gemel.evaluation import score_sentences

SIMILARITIES = ("cosine", "euclidean", "jaccard", "weighted-jaccard")
RECIPES = [f"dissertation-words-{name}" for name in SIMILARITIES]
RATIOS = (0, 0.1, 0.5, 1, 2, 10, math.inf)
TRIPLET = {"loss": "triplet", "negative_pairs": "anchor", "power": 0.75}


def pretrain(args, recipe, **options):
    """Train on wikipedia-en for the whole budget, even if the vectors collapse."""
    corpus, options = corpus_path(args.data, "wikipedia-en"), options | {"stop_on_collapse": False}
    return gemel.pretrain(corpus, recipe=recipe, budget=args.budget, threads=args.threads, options=options)


def main():
    args = Parser(__doc__, budget=4, threads=1).parse()
    print_machine()
    suite = read_senteval(args.data)
    suite = replace(suite, tasks=tuple(task for task in suite.tasks if task.name != "STS-B"))

    def scores(tasks, **options):
        models = (pretrain(args, recipe, **options) for recipe in RECIPES)
        results = [score_sentences(model.encode, tasks, threads=args.threads) for model in models]
        note([round(each.mean, 1) for each in results])
        return results

    ratios = {ratio: scores(suite, negatives=ratio) for ratio in RATIOS}
    rows = [[ratio, *(f"{each.mean:.1f}" for each in row)] for ratio, row in ratios.items()]
    print_table("Table 3.29: negatives for each positive", ["", *SIMILARITIES], rows)
    triplets, rows = scores(suite, **TRIPLET), []
    for task in suite.tasks:
        alone, name = select_tasks(suite, [task]), task.name
        selected = scores(alone, only_words=alone.texts)
        pairs = zip([*selected, *triplets], ratios[1] * 2, strict=True)
        rows.append([name, *(new.accuracies[name] - old.accuracies[name] for new, old in pairs)])
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0)])
    header = ["", *(f"{table}, {name}" for table in ("selected", "triplet") for name in SIMILARITIES)]
    rows = [[name, *(f"{gain:+.1f}" for gain in gains)] for name, *gains in rows]
    print_table("Tables 3.26 and 3.27: points gained", header, rows)


if __name__ == "__main__":
    main()
