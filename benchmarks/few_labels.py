"""Accuracy from few labels on five tasks, beside TF-IDF, gensim, fastText and MiniLM.

    python benchmarks/few_labels.py --data DIR

gemel pretrains for at most 30 s on each task's training texts without their labels, one task at a time.
Then every system gets the same five draws of labelled rows, and is scored on the first 3,000 test rows.
"""

import gzip
import json
from dataclasses import dataclass

import numpy as np
import peers
from joblib import Parallel, delayed
from kept import parser
from published import ENGLISH, MULTILINGUAL, published_vectors
from setting import corpus, note, print_machine, print_table, timed

import gemel

TASKS = ("imdb", "newsgroups", "banking77", "muchocine", "chnsenticorp")
SEEDS, TEST_ROWS = range(5), 3000
REGIMES = ("8 labels a class", "50 labels a class", "60 labels drawn at random", "All labels")
OURS, NO_PILE = "gemel", "gemel, the model without the pile"


@dataclass(frozen=True)
class Task:
    name: str
    train: list[str]
    labels: np.ndarray
    test: list[str]
    answers: np.ndarray
    pile: list[str]


def read_task(data, name):
    def rows(split):
        with gzip.open(data / "labelled" / f"{name}-{split}.jsonl.gz", "rt", encoding="utf-8") as file:
            return [json.loads(line) for line in file]

    train, test = rows("train"), rows("test")[:TEST_ROWS]
    classes = sorted({row["label"] for row in train})
    texts = [[row["text"] for row in each] for each in (train, test)]
    labels = [np.array([classes.index(row["label"]) for row in each]) for each in (train, test)]
    pile = texts[0] + (corpus(data, "imdb-unlabelled-en") if name == "imdb" else [])
    return Task(name, texts[0], labels[0], texts[1], labels[1], pile)


def draws(labels, regime):
    if regime == "All labels":
        return [np.arange(len(labels))]
    size, generators = int(regime.split()[0]), [np.random.default_rng(seed) for seed in SEEDS]
    if "random" in regime:
        return [rng.permutation(len(labels))[:size] for rng in generators]
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    return [np.concatenate([rng.permutation(rows)[:size] for rows in classes]) for rng in generators]


def our_scores(task, model, regimes):
    """Accuracies by (regime, system), and gemel's calibration errors under the system "calibration"."""
    scores = {}
    for regime, system in [
        *((regime, OURS) for regime in regimes),
        *((each, NO_PILE) for each in REGIMES[::2] if each in regimes),
    ]:
        for rows in draws(task.labels, regime):
            classifier = gemel.Classifier(model, unlabelled=task.pile if system == OURS else None, threads=1)
            chances = classifier.fit([task.train[row] for row in rows], task.labels[rows]).predict_proba(
                task.test
            )
            right = classifier.classes_[chances.argmax(axis=1)] == task.answers
            scores.setdefault((regime, system), []).append(right.mean())
            if system == OURS:
                scores.setdefault((regime, "calibration"), []).append(
                    calibration_error(chances.max(axis=1), right)
                )
        note(f"{task.name}, {regime}, {system}: {cell(scores[regime, system])}")
    return scores


def calibration_error(confidence, right):
    """The mean gap between confidence and accuracy, over ten bins of as many rows each."""
    bins = np.array_split(np.argsort(confidence), 10)
    return np.mean([abs(confidence[rows].mean() - right[rows].mean()) for rows in bins])


def peer_scores(task, cache, regimes):
    vectors, seconds = timed(lambda: peers.gensim_vectors(task.pile, threads=1))
    note(f"{task.name}: gensim trained for {seconds:.0f} s on one thread")
    name = MULTILINGUAL if task.name in ("muchocine", "chnsenticorp") else ENGLISH
    systems = {
        "TF-IDF": peers.tfidf(
            task.train, task.test, characters=(1, 2) if task.name == "chnsenticorp" else (2, 5)
        ),
        "gensim, averaged": peers.averaged(vectors, task.train, task.test),
        "fastText": peers.fasttext(vectors, task.train, task.test),
        "MiniLM": peers.logistic(
            *(published_vectors(name, texts, cache) for texts in (task.train, task.test))
        ),
    }
    scores = {}
    for regime in regimes:
        for system, predict in systems.items():
            runs = [predict(rows, task.labels[rows]) for rows in draws(task.labels, regime)]
            scores[regime, system] = [np.mean(run == task.answers) for run in runs]
            note(f"{task.name}, {regime}, {system}: {cell(scores[regime, system])}")
    return scores


def cell(values):
    error = f" ± {100 * np.std(values, ddof=1) / len(values) ** 0.5:.1f}" if len(values) > 1 else ""
    return f"{100 * np.mean(values):.1f}{error}"


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    arguments.add_argument("--regimes", nargs="+", choices=REGIMES, default=REGIMES)
    given = arguments.parse_args()
    regimes = given.regimes
    print_machine()
    tasks = [read_task(given.data, name) for name in given.tasks]
    models = [gemel.pretrain(task.pile, budget="30s") for task in tasks]
    histories = [model.history for model in models]
    print_table(
        "Pretraining",
        ["", *given.tasks],
        [
            ["Tokens", *(f"{history.tokens:,}" for history in histories)],
            ["Preparing, s", *(f"{history.preparation_seconds:.1f}" for history in histories)],
            ["Training, s", *(f"{history.seconds:.1f}" for history in histories)],
        ],
    )
    jobs = [delayed(our_scores)(task, model, regimes) for task, model in zip(tasks, models, strict=True)]
    results = Parallel(-1)([*jobs, *(delayed(peer_scores)(task, given.cache, regimes) for task in tasks)])
    scores = [ours | theirs for ours, theirs in zip(results, results[len(tasks) :], strict=False)]
    for regime in regimes:
        systems = [system for each, system in scores[0] if each == regime and system != "calibration"]
        rows = [[system, *(cell(task[regime, system]) for task in scores)] for system in systems]
        print_table(regime, ["", *given.tasks], rows)
    rows = [
        [regime, *(f"{100 * np.mean(task[regime, 'calibration']):.1f}" for task in scores)]
        for regime in regimes
    ]
    print_table("Calibration error, in points", ["", *given.tasks], rows)


if __name__ == "__main__":
    main()
