"""Whether confidence knows its limits: for other languages and noise, unknown classes, and on the suite.

Every classifier has 8 labels a class, five draws of them, and the task's pile.

English classifiers are shown 200 texts each of Spanish, German, Chinese, Thai and keyboard noise. For unknown
classes, a quarter of the classes have labels, while the pile and the test hold all of them. The calibration
error is the mean gap between confidence and accuracy, over ten bins of as many rows.
"""

from dataclasses import replace
from string import ascii_lowercase

import numpy as np
from sklearn.metrics import roc_auc_score

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json
from benchmarks.harness.suite import SUITE, calibration_error, draw_balanced, load_suite_task, read_suite_task
from benchmarks.harness.tables import format_percent, print_table

SEEDS = range(5)
THRESHOLD = 0.8
PILE_ROWS = 600  # that are predicted too, since a head is surer of rows on which it has self-trained
STRANGERS = 200  # of each kind
LANGUAGES = {
    "Spanish": "muchocine",
    "German": "germeval18-de",
    "Chinese": "chnsenticorp",
    "Thai": "wisesight-th",
}
HOSTS = ("sms-spam", "imdb", "banking77")  # the tasks whose classifiers are shown the strangers
UNKNOWN_CLASSES = ("banking77", "clinc150")
SUITE_COLUMNS = ("accuracy", "calibration error", "unfamiliar", "overconfidence", "on the pile")
KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


def make_noise(rng):
    """One to eight words, each a run of neighbouring keys or of random letters."""

    def make_word():
        if rng.random() < 0.5:
            return "".join(rng.choice(list(ascii_lowercase), rng.integers(2, 9)))
        keys = rng.choice(KEYBOARD)
        return keys[rng.integers(len(keys) - 2) :][: rng.integers(3, 7)]

    return " ".join(make_word() for _ in range(rng.integers(1, 9)))


def read_strangers(data):
    strangers = {
        language: read_suite_task(data, name).test[:STRANGERS] for language, name in LANGUAGES.items()
    }
    rng = np.random.default_rng(0)
    return strangers | {"noise": [make_noise(rng) for _ in range(STRANGERS)]}


def fit(task, model, rows, *, with_pile=True):
    return gemel.Classifier(model, unlabelled=task.unlabelled if with_pile else None, threads=1).fit(
        *task.take(rows)
    )


def count_passing(classifier, strangers):
    return [float(np.mean(classifier.confidence(texts) >= THRESHOLD)) for texts in strangers.values()]


def score_draw(task, model, seed, strangers):
    """Return the scores of one draw with every class known."""
    rows = draw_balanced(task, seed)
    classifier = fit(task, model, rows)
    (decision,) = classifier.decide(task.test)
    right = classifier.classes_[decision.predicted] == task.truth
    texts, labels = task.take(np.setdiff1d(np.arange(PILE_ROWS), rows))
    (on_pile,) = classifier.decide(texts)
    scores = {
        "accuracy": right.mean(),
        "overconfidence": float(np.mean(decision.confidence - right)),
        "on the pile": float(
            np.mean(on_pile.confidence - (classifier.classes_[on_pile.predicted] == labels))
        ),
        "calibration error": calibration_error(decision.confidence, right),
        "unfamiliar": np.mean(decision.familiarity < 0.5),
    }
    if task.name in HOSTS:
        scores["with its pile"] = count_passing(classifier, strangers)
        scores["with no pile"] = count_passing(fit(task, model, rows, with_pile=False), strangers)
    return scores


def score_unknown(task, model, seed):
    """A quarter of the classes have labels. Return the AUROC, and how often each side is unfamiliar."""
    classes, rows = np.unique(task.labels), draw_balanced(task, seed)
    known = np.random.default_rng(0).permutation(classes)[: len(classes) // 4]
    (decision,) = fit(task, model, rows[np.isin(task.labels[rows], known)]).decide(task.test)
    is_known, is_unfamiliar = np.isin(task.truth, known), decision.familiarity < 0.5
    return [
        roc_auc_score(is_known, decision.confidence),
        is_unfamiliar[~is_known].mean(),
        is_unfamiliar[is_known].mean(),
    ]


def score_medical(task, model, seed, strangers):
    """Two classes of newsgroups, whose pile holds some noise: 10 medical posts and 30 others."""
    labels = task.labels == "sci.med"
    order = np.random.default_rng(seed).permutation(len(labels))
    rows = np.concatenate([order[labels[order]][:10], order[~labels[order]][:30]])
    return count_passing(fit(replace(task, labels=labels), model, rows), strangers)


def main():
    parser = Parser(__doc__)
    parser.add_argument("--tasks", nargs="+", choices=SUITE, default=SUITE)
    args = parser.parse()
    strangers, passing, unknown, suite = read_strangers(args.data), {}, {}, {}

    def run(score, task, model, *more):
        files = (args.cache / "confidence" / f"{task.name} {score.__name__} {seed}.json" for seed in SEEDS)
        return [cached_json(file, score, task, model, seed, *more) for seed, file in enumerate(files)]

    for name in args.tasks:
        task, model = load_suite_task(args.data, name, args.cache)
        draws = run(score_draw, task, model, strangers)
        suite[name] = [100 * np.mean([draw[each] for draw in draws]) for each in SUITE_COLUMNS]
        for setting in ("with its pile", "with no pile") if name in HOSTS else ():
            passing[f"{name}, {setting}"] = [draw[setting] for draw in draws]
        if name == "newsgroups":
            passing["medical posts"] = run(score_medical, task, model, strangers)
        if name in UNKNOWN_CLASSES:
            unknown[name] = run(score_unknown, task, model)

    rows = [[name, *(100 * np.max(draws, axis=0)).round(1)] for name, draws in passing.items()]
    print_table(f"Per cent that pass {THRESHOLD}, in the worst draw", ["", *strangers], rows)
    rows = [[name, *map(format_percent, np.transpose(draws))] for name, draws in unknown.items()]
    print_table("Unknown classes", ["", "AUROC", "unknown rows unfamiliar", "known rows unfamiliar"], rows)
    suite["mean"] = np.mean(list(suite.values()), axis=0)
    print_table("The suite", ["", *SUITE_COLUMNS], [[name, *np.round(row, 1)] for name, row in suite.items()])


if __name__ == "__main__":
    main()
