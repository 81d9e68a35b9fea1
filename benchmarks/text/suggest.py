"""Whether `suggest` saves labels and `fit` then tells the truth about the pile.

The data's own labels stand in for a person's, and all rows are training rows. The truth is the classifier's
score on the rows of the pile that were not labelled.

`rounds` labels three rounds of 50 suggestions. A pile is a task's first 1,500 training texts, or Banking77's
in 12 intents with a long tail. `rare` hides 90 medical posts in 3,000 of Newsgroups, and labels 10 medical
and 30 other posts from outside that pile. `fit` should then state no precision, and only bound the share.
"""

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, cached_model
from benchmarks.harness.data import read_labelled
from benchmarks.harness.tables import print_machine, print_table
from gemel.evaluation import Examples, assess

TASKS = ("banking77", "airline-complaints", "phrasebank", "amazon-cf")
PILE_ROWS, ROUNDS, ROUND_ROWS = 1500, 3, 50
INTENTS, COMMONEST, DECAY = 12, 180, 0.8  # of Banking77, which is cut to a long tail
RARE, RARE_PILE, RARE_SHARE, LABELLED = "sci.med", 3000, 0.03, {True: 10, False: 30}


def read_rows(data, name):
    rows = read_labelled(data, f"{name}-train")
    return np.array([row["text"] for row in rows], object), np.array([row["label"] for row in rows])


def read_pile(data, name):
    texts, labels = read_rows(data, name)
    if name != "banking77":
        return texts[:PILE_ROWS], labels[:PILE_ROWS]
    names, counts = np.unique(labels, return_counts=True)
    commonest = enumerate(names[np.argsort(-counts, kind="stable")[:INTENTS]])
    parts = [np.flatnonzero(labels == each)[: round(COMMONEST * DECAY**rank)] for rank, each in commonest]
    rows = np.sort(np.concatenate(parts))
    return texts[rows], labels[rows]


def holds(estimate, truth):
    return bool(estimate.low <= truth <= estimate.high)


def label_in_rounds(texts, labels, model, seed):
    """Return the figures after the last round, and the accuracy of as many random labels."""
    classifier, drawn, left = gemel.Classifier(model, seed=seed, threads=1), {}, np.arange(len(texts))
    for number in range(1, ROUNDS + 1):
        drawn |= {left[each.row]: each.drawn for each in classifier.suggest(texts[left], ROUND_ROWS)}
        rows, left = list(drawn), np.setdiff1d(left, list(drawn))
        classifier = gemel.Classifier(model, unlabelled=list(texts), seed=seed, threads=1)
        if number < ROUNDS:
            classifier.fit(texts[rows], labels[rows])
    found = assess(classifier, Examples.of(texts[rows], labels[rows], drawn=drawn.values()))
    truth = classifier.score(texts[left], labels[left])
    shares = [holds(each, np.mean(labels[left] == name)) for name, each in found.pile.shares.items()]

    # Both classifiers are scored on the same rows, of which neither has seen a label.
    at_random = np.random.default_rng(seed).permutation(len(texts))[: len(rows)]
    unseen = np.setdiff1d(left, at_random)
    suggested = classifier.score(texts[unseen], labels[unseen])
    random = classifier.fit(texts[at_random], labels[at_random]).score(texts[unseen], labels[unseen])
    return {
        "Suggested": suggested,
        "At random": random,
        "Bias of the held-out rows": found.scores["gemel"].accuracy.value - truth,
        "Bias": found.pile.accuracy.value - truth,
        "Mean error": abs(found.pile.accuracy.value - truth),
        "Interval's width": found.pile.accuracy.high - found.pile.accuracy.low,
        "Interval holds": holds(found.pile.accuracy, truth),
        "Shares' intervals hold": np.mean(shares),
    }


def split_rare(data):
    """Return a pile of posts with whether each has the rare class, and the same of the other posts."""
    texts, labels = read_rows(data, "newsgroups")
    is_rare, count = labels == RARE, round(RARE_PILE * RARE_SHARE)
    in_pile = np.where(is_rare, is_rare.cumsum() <= count, (~is_rare).cumsum() <= RARE_PILE - count)
    return (texts[in_pile], is_rare[in_pile]), (texts[~in_pile], is_rare[~in_pile])


def find_rare_class(pile, others, model, seed):
    """Label far more of the rare class than its share, and ask for more like it."""
    rng, (texts, is_rare) = np.random.default_rng(seed), pile
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(others[1] == side))[:n] for side, n in LABELLED.items()]
    )
    classifier = gemel.Classifier(model, unlabelled=list(texts), seed=seed, threads=1)
    found = assess(classifier, Examples.of(others[0][rows], np.where(others[1][rows], RARE, "other")))
    stated = [row.label == RARE for row in found.rows if row.answer.prediction == RARE]
    low, high = found.pile.share_bounds[RARE]
    like = [each.row for each in classifier.suggest(texts, ROUND_ROWS, like=RARE)]
    return {
        "Precision is withheld": found.pile.differs,
        "Held-out precision": np.mean(stated or [0]),
        "True precision": is_rare[classifier.predict(texts) == RARE].mean(),
        "Least share": low,
        "Most share": high,
        "The bounds hold": low <= RARE_SHARE <= high,
        "Positives with --like": is_rare[like].mean(),
    }


def print_means(title, runs):
    """`runs` has a list of figures for each column."""
    names = next(iter(runs.values()))[0]
    means = (
        [name, *(f"{100 * np.mean([run[name] for run in each]):.1f}" for each in runs.values())]
        for name in names
    )
    print_table(title, ["Mean, in percent", *runs], list(means))


def main():
    parser = Parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=("rounds", "rare"), default=("rounds", "rare"))
    parser.add_argument(
        "--seeds", type=int, nargs="+", help="by default 0 to 4 for rounds, and 0 to 9 for rare"
    )
    args = parser.parse()
    print_machine()
    folder, runs = args.cache / "suggest", {}
    if "rounds" in args.parts:
        for name in TASKS:
            texts, labels = read_pile(args.data, name)
            model = cached_model(folder / name, list(texts))
            runs[name] = [
                cached_json(folder / f"{name}-{seed}.json", label_in_rounds, texts, labels, model, seed)
                for seed in args.seeds or range(5)
            ]
        print_means("Three rounds of 50", runs | {"All": [run for each in runs.values() for run in each]})
    if "rare" in args.parts:
        pile, others = split_rare(args.data)
        model = cached_model(folder / "rare", list(pile[0]))
        draws = [
            cached_json(folder / f"rare-{seed}.json", find_rare_class, pile, others, model, seed)
            for seed in args.seeds or range(10)
        ]
        print_means("A class of 3%", {RARE: draws})


if __name__ == "__main__":
    main()
