"""Table 3.28 of Bryan's dissertation: what parts of speech as a second target do to word vectors.

    python benchmarks/dissertation_pos.py --data DIR

Each model trains on wikipedia-en for the same time and is scored by SentEval's cheap probe.
"""

from dissertation_variations import SIMILARITIES
from prepared import Prepared
from setting import corpus, note, parser, print_machine, print_table

from gemel import Recipe
from gemel.evaluation import read_tasks, score_sentences


def with_pos(recipe, tags):
    """`recipe` with the network and the `pos` target of dissertation-words-pos."""
    (stage,), (tagging,) = recipe.stages, Recipe.load("dissertation-words-pos").with_options(tags).stages
    targets = stage.targets.model_copy(update={"pos": tagging.targets.pos})
    stage = stage.model_copy(update={"network": tagging.network, "targets": targets})
    return recipe.model_copy(update={"stages": (stage,)})


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=20)
    arguments.add_argument("--threads", type=int, default=1)
    given = arguments.parse_args()
    print_machine()
    suite, rows = read_tasks(given.data / "text" / "senteval"), []
    tags = {"pos.tags": str(given.data / "text" / "pos" / "en_ewt-ud-train.conllu.gz")}
    prepared = Prepared(corpus(given.data, "wikipedia-en"), "dissertation-words-cosine")
    for similarity in SIMILARITIES:
        recipe = Recipe.load(f"dissertation-words-{similarity}")
        models = (
            prepared.train(each, given.seconds, threads=given.threads, stop_on_collapse=False)
            for each in (recipe, with_pos(recipe, tags))
        )
        old, new = (score_sentences(model.encode, suite, threads=given.threads) for model in models)
        gains = [
            *(new.accuracies[task] - old.accuracies[task] for task in old.accuracies),
            new.mean - old.mean,
        ]
        rows.append([similarity, f"{old.mean:.1f}", *(f"{gain:+.1f}" for gain in gains)])
        note(rows[-1])
    print_table("Table 3.28: points gained", ["", "Mean without", *old.accuracies, "Mean"], rows)


if __name__ == "__main__":
    main()
