"""Table 3.28 of Bryan's dissertation: what parts of speech as a second target do to word vectors.

Each model trains on wikipedia-en for the same time and is scored by SentEval's cheap probe.
"""

from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import pos_options, read_senteval
from benchmarks.harness.tables import note, print_machine, print_table
from benchmarks.papers.variations import SIMILARITIES, pretrain
from gemel import Recipe
from gemel.evaluation import score_sentences


def with_pos(recipe, tags):
    """`recipe` with the network and the `pos` target of dissertation-words-pos."""
    (stage,), (tagging,) = recipe.stages, Recipe.load("dissertation-words-pos").with_options(tags).stages
    targets = stage.targets.model_copy(update={"pos": tagging.targets.pos})
    stage = stage.model_copy(update={"network": tagging.network, "targets": targets})
    return recipe.model_copy(update={"stages": (stage,)})


def main():
    args = Parser(__doc__, budget=20, threads=1).parse()
    print_machine()
    suite, rows = read_senteval(args.data), []
    tags = pos_options(args.data, "dissertation-words-pos")
    for similarity in SIMILARITIES:
        recipe = Recipe.load(f"dissertation-words-{similarity}")
        models = (pretrain(args, each) for each in (recipe, with_pos(recipe, tags)))
        old, new = (score_sentences(model.encode, suite, threads=args.threads) for model in models)
        gains = [new.accuracies[task] - old.accuracies[task] for task in old.accuracies]
        gains.append(new.mean - old.mean)
        rows.append([similarity, f"{old.mean:.1f}", *(f"{gain:+.1f}" for gain in gains)])
        note(rows[-1])
    print_table("Table 3.28: points gained", ["", "Mean without", *old.accuracies, "Mean"], rows)


if __name__ == "__main__":
    main()
