import math

import pytest
from scipy.stats import ttest_rel

from gemel import Recipe
from gemel.evaluation.compare.results import Point, Run, compute_cost, compute_standings, estimate_mean
from gemel.history import History, StageHistory

STAGES = (
    StageHistory(targets=("words",), steps=3, seconds=1, parameters=100),
    StageHistory(targets=("pos",), steps=4, seconds=2, parameters=170, discarded=20),
)


def runs_of(scores, layers=None):
    return [
        Run(
            recipe=Recipe.load("fast"),
            history=History(seed=seed, stages=STAGES),
            points=[Point(seconds=0, scores={"task": {"all": value}}) for value in (10, 0, score)],
            untrained_layers=layers and {"task": {"all": layers}},
            kept=150,
            peak_bytes=1000 + seed,
        )
        for seed, score in scores.items()
    ]


def test_gains_are_paired_by_seed():
    first, second = {0: 50, 1: 70, 2: 90, 3: 0}, {0: 51, 1: 71.2, 2: 90.9}
    tfidf = {seed: {"task": {"all": 40.0}} for seed in first}
    a, b, untrained, _, baseline = compute_standings({"a": runs_of(first), "b": runs_of(second, 60)}, tfidf)
    expected = ttest_rel([51, 71.2, 90.9], [50, 70, 90]).confidence_interval()
    assert (b.over_first.low, b.over_first.high) == pytest.approx(tuple(expected))
    assert b.over_first.low > 0  # though the scores' own intervals overlap widely
    assert b.score.low < a.score.value
    assert (a.over_first, a.over_untrained_layers) == (None, None)
    assert (a.over_untrained.value, a.over_tfidf.value) == (42.5, 12.5)
    assert b.over_untrained_layers.value == pytest.approx(b.score.value - 60)
    assert (untrained.system, untrained.score.value, baseline.score.value) == ("a, untrained", 10, 40)


def test_one_seed_has_no_interval():
    assert estimate_mean([3.0]).value == 3
    assert math.isnan(estimate_mean([3.0]).low)


def test_costs_count_the_heads_apart():
    cost = compute_cost(runs_of({0: 1, 1: 1}))
    assert (cost.seconds, cost.steps, cost.peak_bytes) == (3, 7, 1001)
    assert (cost.trained, cost.kept, cost.discarded) == (170, 150, 20)
