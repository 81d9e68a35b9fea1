"""Accuracy from few labels on five tasks, beside TF-IDF, gensim, fastText and MiniLM.

gemel pretrains for at most 30 s on each task's training texts without their labels, one task at a time.
Then every system gets the same five draws of labelled rows, and is scored on the first 3,000 test rows.
"""

import numpy as np
from joblib import Parallel, delayed

import gemel
from benchmarks.harness import peers
from benchmarks.harness.arguments import Parser
from benchmarks.harness.baselines import logistic, tfidf
from benchmarks.harness.data import draw_per_class, read_task
from benchmarks.harness.tables import format_percent, note, print_machine, print_table
from benchmarks.harness.timing import timed

TASKS = ("imdb", "newsgroups", "banking77", "muchocine", "chnsenticorp")
DRAWS = 5
REGIMES = ("8 labels a class", "50 labels a class", "60 labels drawn at random", "All labels")
OURS, NO_PILE = "gemel", "gemel, the model without the pile"


def draw_rows(labels, regime):
    """Return the labelled rows of each draw."""
    if regime == "All labels":
        return [np.arange(len(labels))]
    size = int(regime.split()[0])
    if "random" in regime:
        return [np.random.default_rng(seed).permutation(len(labels))[:size] for seed in range(DRAWS)]
    return draw_per_class(labels, size, DRAWS)


def score_gemel(task, model, regimes):
    """Return accuracies by (regime, system)."""
    scores = {}
    for regime, system in [
        *((regime, OURS) for regime in regimes),
        *((regime, NO_PILE) for regime in REGIMES[::2] if regime in regimes),
    ]:
        for rows in draw_rows(task.labels, regime):
            unlabelled = task.unlabelled if system == OURS else None
            classifier = gemel.Classifier(model, unlabelled=unlabelled, threads=1).fit(*task.take(rows))
            scores.setdefault((regime, system), []).append(classifier.score(task.test, task.truth))
        note(f"{task.name}, {regime}, {system}: {format_percent(scores[regime, system])}")
    return scores


def score_peers(task, cache, regimes):
    """Return accuracies by (regime, system)."""
    vectors, seconds = timed(peers.train_word2vec, task.unlabelled)
    note(f"{task.name}: gensim trained for {seconds:.0f} s on one thread")
    name = peers.MULTILINGUAL_MINILM if task.name in ("muchocine", "chnsenticorp") else peers.MINILM
    systems = {
        "TF-IDF": tfidf(task.train, task.test, characters=(1, 2) if task.name == "chnsenticorp" else (2, 5)),
        "gensim, averaged": peers.averaged(vectors, task.train, task.test),
        "fastText": peers.fasttext(vectors, task.train, task.test),
        "MiniLM": logistic(*(peers.encode_published(name, each, cache) for each in (task.train, task.test))),
    }
    scores = {}
    for regime in regimes:
        for system, predict in systems.items():
            runs = [predict(rows, task.labels[rows]) for rows in draw_rows(task.labels, regime)]
            scores[regime, system] = [np.mean(run == task.truth) for run in runs]
            note(f"{task.name}, {regime}, {system}: {format_percent(scores[regime, system])}")
    return scores


def main():
    parser = Parser(__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--regimes", nargs="+", choices=REGIMES, default=REGIMES)
    args = parser.parse()
    regimes, header = args.regimes, ["", *args.tasks]
    print_machine()
    tasks = [read_task(args.data, name) for name in args.tasks]
    models = [gemel.pretrain(task.unlabelled, budget="30s") for task in tasks]
    rows = [
        ["Tokens", *(f"{model.history.tokens:,}" for model in models)],
        ["Preparing, s", *(f"{model.history.preparation_seconds:.1f}" for model in models)],
        ["Training, s", *(f"{model.history.seconds:.1f}" for model in models)],
    ]
    print_table("Pretraining", header, rows)
    jobs = [delayed(score_gemel)(task, model, regimes) for task, model in zip(tasks, models, strict=True)]
    results = Parallel(-1)([*jobs, *(delayed(score_peers)(task, args.cache, regimes) for task in tasks)])
    scores = [ours | theirs for ours, theirs in zip(results, results[len(tasks) :], strict=False)]
    for regime in regimes:
        systems = [system for each, system in scores[0] if each == regime]
        rows = [[system, *(format_percent(task[regime, system]) for task in scores)] for system in systems]
        print_table(regime, header, rows)


if __name__ == "__main__":
    main()
