"""Tables 3.26, 3.27 and 3.29 of Bryan's dissertation: selected words, triplets, the share of negatives.

    python benchmarks/dissertation_variations.py --data DIR

Each of the 68 models trains on wikipedia-en for the same time and is scored by SentEval's cheap probe.
"""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import cpu_count
from setting import corpus, note, parser, print_machine, print_table

from gemel import Recipe
from gemel.evaluation import read_tasks, score_sentences
from gemel.history import History
from gemel.pretraining.checkpoint import Checkpoint
from gemel.pretraining.preparing import first_model, prepare_corpus
from gemel.pretraining.training import Training

SIMILARITIES = ("cosine", "euclidean", "jaccard", "weighted-jaccard")
RATIOS = (0, 0.1, 0.5, 1, 2, 10, math.inf)
TRIPLET = {"loss": "triplet", "negative_pairs": "anchor", "power": 0.75}


def recipe_for(similarity, **options):
    recipe = Recipe.load(f"dissertation-words-{similarity}")
    return recipe.with_options({"stop_on_collapse": False, **options}).resolved()


def trained(prepared, recipe, seconds):
    """As `gemel.pretrain` would, but on a corpus that is prepared once for many runs."""
    model = first_model(prepared, recipe, None, History(budget=seconds, finished=False))
    return Training(prepared, recipe, cpu_count(), lambda _: None, None, math.inf).run(Checkpoint(model, {}))


def only(suite, task):
    used = np.unique(task.texts)
    alone = replace(task, texts=np.searchsorted(used, task.texts))
    return replace(suite, texts=tuple(suite.texts[i] for i in used), tasks=(alone,))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=5)
    given = arguments.parse_args()
    print_machine()
    texts, suite = corpus(given.data, "wikipedia-en"), read_tasks(given.data / "text" / "senteval")
    suite = replace(suite, tasks=tuple(task for task in suite.tasks if task.name != "STS-B"))

    def prepare(**options):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        return prepare_corpus(iter(texts), folder, recipe_for("cosine", **options), None, lambda _: None)

    def scores(prepared, tasks, **options):
        note(f"Training with {options or 'a list of words'}")
        models = (trained(prepared, recipe_for(name, **options), given.seconds) for name in SIMILARITIES)
        return [score_sentences(model.encode, tasks) for model in models]

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        whole = prepare()
        ratios = {ratio: scores(whole, suite, negatives=ratio) for ratio in RATIOS}
        rows = [[ratio, *(f"{each.mean:.1f}" for each in row)] for ratio, row in ratios.items()]
        print_table("Table 3.29: negatives for each positive", ["", *SIMILARITIES], rows)
        triplets, rows = scores(whole, suite, **TRIPLET), []
        for task in suite.tasks:
            alone = only(suite, task)
            selected = scores(prepare(only_words=alone.texts), alone)
            pairs = zip([*selected, *triplets], ratios[1] * 2, strict=True)
            rows.append(
                [task.name, *(new.accuracies[task.name] - old.accuracies[task.name] for new, old in pairs)]
            )
    rows.append(["Mean", *np.mean([row[1:] for row in rows], axis=0)])
    header = ["", *(f"{table}, {name}" for table in ("selected", "triplet") for name in SIMILARITIES)]
    print_table(
        "Tables 3.26 and 3.27: points gained",
        header,
        [[n, *(f"{g:+.1f}" for g in gains)] for n, *gains in rows],
    )


if __name__ == "__main__":
    main()
