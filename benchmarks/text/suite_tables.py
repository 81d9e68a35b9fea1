"""Which draws the suite has, where their results lie, and the tables and targets that are made of them."""

import json

import numpy as np

from benchmarks.harness.authors import AUTHOR_TASKS
from benchmarks.harness.suite import SUITE
from benchmarks.harness.tables import print_table

TITLES = {
    "tfidf": "TF-IDF",
    "model2vec": "model2vec",
    "minilm": "MiniLM",
    "setfit": "SetFit",
    "baseline": "baseline",
    "gemel": "gemel",
    "teacher": "`--teacher`",
    "published": "`--published`",
}
REGIMES, SEEDS = ("balanced", "random"), range(5)
# SetFit takes minutes a draw, so it gets just these tasks, with so many draws of 8 labels a class.
SETFIT_DRAWS = {"sms-spam": 1, "amazon-cf": 1, "phrasebank": 1, "airline-complaints": 1}
TIMED_DRAW = ("balanced", 0)  # on SetFit's tasks, every system fits this one with nothing cached
ON_AUTHORS = ("tfidf", "baseline", "gemel")


def list_draws(system, task):
    """Return the regime and seed of each."""
    if system == "setfit":
        return [("balanced", seed) for seed in range(SETFIT_DRAWS.get(task, 0))]
    if task in AUTHOR_TASKS:
        return [("balanced", seed) for seed in SEEDS if system in ON_AUTHORS]
    return [(regime, seed) for regime in REGIMES for seed in SEEDS]


def locate(cache, system, task, regime, seed):
    return cache / "results" / system / f"{task} {regime} {seed}.json"


class Results:
    """A figure is NaN until all its draws have been measured."""

    def __init__(self, cache):
        self._cache = cache

    def mean(self, system, tasks, draws, measure="f1"):
        paths = [locate(self._cache, system, task, *draw) for task in tasks for draw in draws]
        values = [json.loads(path.read_bytes())[measure] if path.exists() else np.nan for path in paths]
        return np.mean(values) * (100 if measure in ("f1", "accuracy") else 1)

    def score(self, system, tasks=SUITE, regimes=REGIMES, measure="f1"):
        return self.mean(system, tasks, [(regime, seed) for regime in regimes for seed in SEEDS], measure)

    def by_task(self, system):
        return np.array([self.score(system, [task]) for task in SUITE])

    def beside_setfit(self, system, tasks=SETFIT_DRAWS):
        return np.mean([self.mean(system, [task], list_draws("setfit", task)) for task in tasks])

    def seconds(self, system):
        return self.mean(system, SETFIT_DRAWS, [TIMED_DRAW], "seconds")

    def rate(self, system):
        return 1 / np.mean([1 / self.mean(system, [task], [TIMED_DRAW], "rate") for task in SETFIT_DRAWS])


def list_targets(results):
    """Return (what is measured, its value, the least that it should be)."""
    score, by_task = results.score, results.by_task
    better = np.maximum(by_task("gemel"), by_task("minilm"))
    return [
        ("gemel over the baseline", score("gemel") - score("baseline"), 2),
        ("gemel over TF-IDF, on its worst task", np.min(by_task("gemel") - by_task("tfidf")), -1),
        ("`--published` over MiniLM", score("published") - score("minilm"), 6),
        ("over the better of gemel and MiniLM, on its worst task", np.min(by_task("published") - better), -3),
        (
            "`--published` over SetFit",
            results.beside_setfit("published") - results.beside_setfit("setfit"),
            0,
        ),
        ("times as fast to fit as SetFit", results.seconds("setfit") / results.seconds("published"), 5),
        ("`--teacher` over MiniLM", score("teacher") - score("minilm"), 2),
        ("`--teacher` over model2vec", score("teacher") - score("model2vec"), 5),
        ("times as fast to predict as MiniLM", results.rate("teacher") / results.rate("minilm"), 10),
    ]


def print_tables(cache):
    results, on_all = Results(cache), [system for system in TITLES if system != "setfit"]

    def show(title, systems, rows):
        cells = [
            [name, *(describe(system).replace("nan", "-") for system in systems)] for name, describe in rows
        ]
        print_table(title, ["", *map(TITLES.get, systems)], cells)

    def both(tasks, measure="f1"):
        return lambda system: " / ".join(
            f"{results.score(system, tasks, [each], measure):.1f}" for each in REGIMES
        )

    means = [("**Mean**", both(SUITE)), ("Mean accuracy", both(SUITE, "accuracy"))]
    show("Macro-F1, 8 a class / random", on_all, [*((task, both([task])) for task in SUITE), *means])

    def few(tasks):
        return lambda system: f"{results.beside_setfit(system, tasks):.1f}"

    speeds = [
        ("Seconds to fit", lambda system: f"{results.seconds(system):.1f}"),
        ("Texts a second", lambda system: f"{results.rate(system):,.0f}"),
    ]
    rows = [*((task, few([task])) for task in SETFIT_DRAWS), ("**Mean**", few(SETFIT_DRAWS)), *speeds]
    show("On SetFit's tasks and draws", TITLES, rows)

    def author(task):
        return lambda system: f"{results.score(system, [task], ['balanced']):.1f}"

    show("Authors, from 8 texts each", ON_AUTHORS, [(task, author(task)) for task in AUTHOR_TASKS])
    verdicts = [
        (
            name,
            f"{value:.1f}",
            least,
            "not measured" if np.isnan(value) else "met" if value >= least else "missed",
        )
        for name, value, least in list_targets(results)
    ]
    print_table("Targets, over both regimes", ["", "Measured", "At least", ""], verdicts)
