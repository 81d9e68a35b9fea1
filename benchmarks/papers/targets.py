"""Table 3.46 of the dissertation: S, S+T and S+T+M on the same layers, beside those layers untrained.

The models are those of `benchmarks.papers.authors`, and they are scored by SentEval's cheap probe.
"""

import numpy as np

from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json
from benchmarks.harness.data import read_senteval
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.papers.news import DISSERTATION
from gemel.evaluation import score_sentences


def score(args, suite, name, steps, seed):
    """Return each task's accuracy, their mean, and the correlation on STS-B."""

    def measure():
        scores = score_sentences(DISSERTATION[name].model(args, seed, steps).encode, suite, threads=1)
        return [*scores.accuracies.values(), scores.mean, scores.stsb.spearman]

    return cached_json(args.cache / f"senteval-width-{args.width}" / f"{name} {steps} {seed}.json", measure)


def main():
    parser = Parser(__doc__, threads=1)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--steps", type=int, default=2000, help="of pretraining the layers")
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse()
    print_machine()
    rows = {"untrained": ("S+T", 0)} | {name: (name, args.steps) for name in ("S", "S+T", "S+T+M")}
    rows |= {"last state, untrained": ("S, last state", 0), "S, last state": ("S, last state", args.steps)}
    suite, table = read_senteval(args.data), []
    for name, row in rows.items():
        means = np.mean([score(args, suite, *row, seed) for seed in range(args.seeds)], axis=0)
        table.append([name, *(f"{each:.1f}" for each in means)])
    print_table("SentEval", ["", *(task.name for task in suite.tasks[:-1]), "Mean", "STS-B"], table)


if __name__ == "__main__":
    main()
