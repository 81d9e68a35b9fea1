"""Table 4.2 of the dissertation: party from four tweets, cross-validated over all members of Congress.

Each model and each fold is kept in --cache, so a stopped run goes on where it was.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json
from benchmarks.harness.tables import note, print_machine, print_table
from benchmarks.papers.congress import (
    FROM_SCRATCH,
    Members,
    fit_probe,
    fit_tfidf,
    format_interval,
    format_seeds,
    plot_curves,
)
from benchmarks.papers.news import DISSERTATION

SIZE = 4  # of a set
NONE, WORDS = "no pretraining", "word vectors alone"


class Experiment:
    """Its scores are each person's accuracy, by a classifier that was fitted on the other folds."""

    def __init__(self, args):
        self.args, self.members = args, Members.read(args.data)
        self.folder = args.cache / f"authors-width-{args.width}-folds-{args.folds}"

    def fine_tuned(self, name, steps, seed):
        def fit(sets, parties, owners):
            finetune = {"steps": args.finetune, "merge": args.merge} | (FROM_SCRATCH if name == NONE else {})
            classifier = gemel.Classifier(
                self._model(name, steps, seed), finetune=finetune, seed=seed, threads=1
            )
            note(classifier.fit(sets, parties, owners).finetuning_.summary)
            return classifier.predict

        args = self.args
        return self._cross_validate(f"{name} {steps} {args.merge} {args.finetune}", seed, fit, self.members)

    def frozen(self, name, steps, seed):
        """A linear probe on each set's mean and variance."""

        def merge(sets):
            return np.hstack([np.mean(sets, axis=1), np.var(sets, axis=1)])

        def fit(sets, parties, _):
            return fit_probe(merge, sets, parties)

        def measure():
            tweets = self.members.tweets
            vectors = self._model(name, steps, seed).encode(list(tweets.flat)).reshape(*tweets.shape, -1)
            return self._cross_validate(key, seed, fit, replace(self.members, tweets=vectors)).tolist()

        key = f"{name} {steps} frozen"
        return np.array(cached_json(self.folder / f"{key} {seed}.json", measure))

    def tfidf(self, seed):
        return self._cross_validate("TF-IDF", seed, lambda *rows: fit_tfidf(*rows[:2]), self.members)

    def default(self, seed):
        """It pretrains on the training people's own tweets."""
        classifier = gemel.Classifier(budget="1h", seed=seed, threads=1)
        return self._cross_validate("gemel", seed, lambda *rows: classifier.fit(*rows).predict, self.members)

    def _model(self, name, steps, seed):
        if name in DISSERTATION:
            return DISSERTATION[name].model(self.args, seed, steps)
        return DISSERTATION["S+T"].model(self.args, seed, 0).untrained(keep_table=name == WORDS)

    def _cross_validate(self, name, seed, fit, members):
        def measure(train, test):
            return members.score(fit(*members.deal(train, SIZE)), test, SIZE)

        scores, folds = (
            np.empty(len(members.parties)),
            StratifiedKFold(self.args.folds, shuffle=True, random_state=seed),
        )
        for fold, (train, test) in enumerate(folds.split(scores, members.parties)):
            scores[test] = cached_json(self.folder / f"{name} {seed} {fold}.json", measure, train, test)
        return scores


def print_pretrainings(title, score, args):
    rows = {NONE: 0, WORDS: 0} | dict.fromkeys(args.pretrainings, args.steps)
    by_seed = [[score(name, steps, seed) for name, steps in rows.items()] for seed in range(args.seeds)]
    scores = dict(zip(rows, np.swapaxes(by_seed, 0, 1), strict=True))
    bases = (NONE, WORDS, args.pretrainings[0])
    table = [
        (
            name,
            format_interval(own),
            format_seeds(own),
            *(format_interval(own - scores[base], "+") for base in bases),
        )
        for name, own in scores.items()
    ]
    print_table(title, ("", "Accuracy", "By seed", *(f"Over {base}" for base in bases)), table)


def measure_curves(score, args):
    """Return the first seed's accuracy without pretraining, and each pretraining's (seconds, accuracy)."""
    curves = {}
    for name in args.pretrainings:
        start = [(0, score(WORDS, 0, 0).mean())] if name != "S, last state" else []
        seconds, points = partial(DISSERTATION[name].seconds, args, 0), sorted({*args.curve, args.steps})
        curves[name] = start + [(seconds(steps), score(name, steps, 0).mean()) for steps in points]
        print(name, *(f"{time:.0f} s: {accuracy:.1f}" for time, accuracy in curves[name]), sep=" | ")
    return score(NONE, 0, 0).mean(), curves


def main():
    parser = Parser(__doc__, threads=1)
    parser.add_argument("--pretrainings", nargs="+", choices=DISSERTATION, default=[*DISSERTATION][:4])
    parser.add_argument("--merge", default="mean-var")
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--steps", type=int, default=2000, help="of pretraining the layers")
    parser.add_argument("--curve", type=int, nargs="+", default=[8000], help="further steps, for --plot")
    parser.add_argument("--finetune", type=int, default=300, help="its steps")
    parser.add_argument("--folds", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path, help="a PNG file for accuracy against pretraining time")
    args = parser.parse()
    print_machine()
    experiment = Experiment(args)
    scorers = {"Fine-tuned": experiment.fine_tuned, "Frozen": experiment.frozen}
    for title, score in scorers.items():
        print_pretrainings(f"Party from {SIZE} tweets: {title}", score, args)
    if args.plot:
        plot_curves({title: measure_curves(score, args) for title, score in scorers.items()}, args.plot)
    peers = {
        "TF-IDF": [*map(experiment.tfidf, range(args.seeds))],
        "gemel's default": [experiment.default(0)],
    }
    print_table(
        "Other systems", ("", "Accuracy"), [(name, format_interval(own)) for name, own in peers.items()]
    )


if __name__ == "__main__":
    main()
