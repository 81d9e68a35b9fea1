"""Table 1 of the PAN 2019 paper: the party of the test members of Congress, from 100 tweets and from 10.

Each model and each cell is kept in --cache, so a stopped run goes on where it was.
"""

from itertools import chain
from pathlib import Path

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json
from benchmarks.harness.tables import note, print_machine, print_table
from benchmarks.papers.congress import (
    FROM_SCRATCH,
    TWEETS,
    Members,
    fit_probe,
    fit_tfidf,
    format_interval,
    format_seeds,
    plot_curves,
)
from benchmarks.papers.news import PAN

SIZES = (TWEETS, 10)  # of the sets that are scored
NONE, WORDS, WHOLE = "not pretrained", "pretrained embeddings", "pretrained siamese"


class Experiment:
    """Its scores are accuracies, of shape (SIZES, test people)."""

    def __init__(self, args):
        self.args, self.members = args, Members.read(args.data)

    def fine_tuned(self, name, steps, seed):
        def fit(sets, parties):
            model, finetune = PAN.model(self.args, seed, steps), {"steps": self.args.finetune}
            if name == NONE:
                model, finetune = model.untrained(), finetune | FROM_SCRATCH
            classifier = gemel.Classifier(model, finetune=finetune, seed=seed, threads=1).fit(sets, parties)
            note(classifier.finetuning_.summary)
            return classifier.predict

        return self._score(f"{name} {steps} {self.args.finetune} {seed}", fit)

    def frozen(self, steps, seed):
        """A linear probe on the mean of each set's vectors, trained on sets of the smaller size."""

        def fit(*_):
            def merge(sets):
                return model.encode(list(chain(*sets))).reshape(len(sets), len(sets[0]), -1).mean(axis=1)

            model = PAN.model(self.args, seed, steps)
            sets, parties, _ = self.members.deal(np.flatnonzero(~self.members.is_test), min(SIZES))
            return fit_probe(merge, sets, parties)

        return self._score(f"frozen {steps} {seed}", fit)

    def tfidf(self):
        return self._score("TF-IDF", fit_tfidf)

    def default(self):
        """It pretrains on the training people's own tweets."""
        return self._score("gemel", lambda *rows: gemel.Classifier(budget="1h", threads=1).fit(*rows).predict)

    def _score(self, name, fit):
        def measure():
            train, test = np.flatnonzero(~self.members.is_test), np.flatnonzero(self.members.is_test)
            predict = fit(*self.members.deal(train, TWEETS)[:2])
            return [self.members.score(predict, test, size) for size in SIZES]

        return np.array(
            cached_json(self.args.cache / f"pan-width-{self.args.width}" / f"{name}.json", measure)
        )


def plot(experiment, args):
    """Draw the seeds' mean accuracy against pretraining time, and print what each longer run gains."""
    seeds, points = range(args.seeds), sorted({*args.curve, args.steps})

    def score(name, steps):
        return np.array([experiment.fine_tuned(name, steps, seed) for seed in seeds])

    seconds = [0, *(np.mean([PAN.seconds(args, seed, steps) for seed in seeds]) for steps in points)]
    scores, panels = np.array([score(WORDS, 0), *(score(WHOLE, steps) for steps in points)]), {}
    for at, size in enumerate(SIZES):
        own = scores[:, :, at]
        curve = list(zip(seconds, own.mean(axis=(1, 2)), strict=True))
        panels[f"From {size} tweets"] = score(NONE, 0)[:, at].mean(), {"pan-2019": curve}
        table = [
            (steps, f"{time:.0f}", format_interval(new), format_seeds(new), format_interval(new - old, "+"))
            for steps, time, old, new in zip(points, seconds[1:], own[:-1], own[1:], strict=True)
        ]
        print_table(f"Longer runs, {size} tweets", ("Steps", "Seconds", "Accuracy", "By seed", "Gain"), table)
    plot_curves(panels, args.plot)
    frozen = {steps: np.array([experiment.frozen(steps, seed) for seed in seeds]) for steps in (0, *points)}
    table = [(steps, *map(format_interval, own.swapaxes(0, 1))) for steps, own in frozen.items()]
    print_table("The frozen encoder", ("Steps", *(f"From {size} tweets" for size in SIZES)), table)


def main():
    parser = Parser(__doc__, threads=1)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--steps", type=int, default=2000, help="of pretraining the GRU")
    parser.add_argument("--curve", type=int, nargs="+", default=[500, 6000, 18_000], help="steps for --plot")
    parser.add_argument("--finetune", type=int, default=400, help="its steps")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path, help="a PNG file for accuracy against pretraining time")
    args = parser.parse()
    print_machine()
    experiment, rows = Experiment(args), {NONE: 0, WORDS: 0, WHOLE: args.steps}
    by_seed = [[experiment.fine_tuned(*row, seed) for row in rows.items()] for seed in range(args.seeds)]
    if args.plot:
        plot(experiment, args)
    peers = {"TF-IDF": experiment.tfidf(), "gemel's default": experiment.default()}
    for at, size in enumerate(SIZES):
        scores = dict(zip(rows, np.swapaxes(by_seed, 0, 1)[:, :, at], strict=True))
        scores |= {name: own[None, at] for name, own in peers.items()}
        table = [
            (
                name,
                format_interval(own),
                format_seeds(own),
                *(format_interval(own - scores[base], "+") for base in (NONE, WORDS)),
            )
            for name, own in scores.items()
        ]
        print_table(
            f"Party from {size} tweets", ("", "Accuracy", "By seed", f"Over {NONE}", f"Over {WORDS}"), table
        )


if __name__ == "__main__":
    main()
