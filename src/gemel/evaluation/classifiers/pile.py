"""Figures that hold for the pile, from held-out rows that may be no fair sample of it.

The answers on the pile say of which class its rows seem. The held-out rows say how far such answers are
right. Intervals come from a Bayesian bootstrap of the held-out rows' groups.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit

from gemel.classify.decision import Bools, Decision, Doubles
from gemel.classify.labels import binarize_tags, class_numbers
from gemel.data import Dataset
from gemel.data.dataset import CHOSEN, LIKE, RANDOM
from gemel.data.labels import Label
from gemel.evaluation.classifiers.metrics import Estimate, make_interval

Bounds = tuple[float, float]

RESAMPLES, NULL_DRAWS = 400, 2000
MOST_ROWS = 3000  # held-out ones; more would hardly narrow an interval
FEWEST_RANDOM, FEWEST_OF_A_CLASS = 10, 5  # rows; a figure from fewer would be noise
MOST_SHIFTED_CLASSES = 100  # solving for the shares takes time as the cube of their number
MOST_PICKED = 0.1  # held-out rows of which a greater share was picked are no fair sample, and need no test
# A gap counts from this size. Self-training is surer of the pile, which it has seen, than of new rows, and of
# a small pile by far. So held-out rows differ by their confidence only if it is the higher.
SIGNIFICANCE, LEAST_RATIO, LEAST_RANK_GAP = 0.005, 1.2, 0.15
# A weak normal prior on the intercept and slope of a right answer's log-odds, against the confidence's rank.
PRIOR, PRIOR_PRECISION, NEWTON_STEPS = np.array([0, 3.0]), np.array([0.01, 0.2]), 12
# Both were measured on five tasks, with 90 to 360 labels. A chosen row lies far from the other labels, so
# when it is held out, its log-odds of being right are so much lower than those of an equally sure row.
CHOSEN_HANDICAP = 0.25
LAST_FOLD_GAIN = 0.035  # the share of its mistakes that a head loses with the last fifth of the labels


@dataclass(frozen=True)
class PileEstimate:
    """What holds for the pile. A figure that the labels cannot support is None, or lacks in its mapping."""

    differs: bool  # whether the held-out rows are plainly no fair sample of the pile
    random_rows: int  # of the held-out ones
    accuracy: Estimate | None = None
    shares: Mapping[Label, Estimate] = field(default_factory=dict)  # by class, as are the next two
    precision: Mapping[Label, Estimate] = field(default_factory=dict)
    recall: Mapping[Label, Estimate] = field(default_factory=dict)
    # Too few random rows give no `shares`, but only the least and the most that each may be.
    share_bounds: Mapping[Label, Bounds] = field(default_factory=dict)

    @property
    def caveat(self) -> str:
        """What to say beside the held-out scores, if anything."""
        if not self.differs:
            return ""
        remedy = "" if self.accuracy else " For a score on the pile, label more rows from gemel suggest."
        return f"The held-out rows are no fair sample of the pile, so their scores do not hold there.{remedy}"


def estimate_pile(
    data: Dataset,
    column: str,
    classes: Sequence[Label],
    held_out: Decision,
    on_pile: Decision | None,
    *,
    by_folds: bool = False,
    lone: Collection[Label] = (),
    self_trained: int = 0,
) -> PileEstimate | None:
    """Return the estimates for one label `column` of `data`, whose `drawn` tells how each row was drawn.

    `held_out` has the answers for `data`, by heads that had not seen those labels, and `on_pile` the same
    heads' answers for a random sample of the unlabelled rows. With neither that nor `drawn`, return None.
    With `by_folds` the heads lacked a fold of the labels each, and the accuracy is that of one with all.
    The `lone` classes have one label each, without which they would be unknown. Their random rows count as
    wrong even if the class's name found them, since they stand for the classes that have no label yet.
    If the heads self-trained on the pile without `data`, and so are surer of it, `self_trained` is its size.
    """
    if len(data) > MOST_ROWS:
        sample = np.random.default_rng(0).permutation(len(data))[:MOST_ROWS]
        data, held_out = data.take(sample), held_out.take(sample)
    drawn, groups = np.array(data.drawn or [None] * len(data)), data.group_ids
    if on_pile is None and not any(drawn):
        return None
    labels, predicted, is_random = data.labels[column], held_out.predicted, drawn == RANDOM
    if data.has_tags:
        truth = binarize_tags(labels, classes)
    else:
        numbers = np.arange(len(classes))
        truth, predicted = class_numbers(labels, classes)[:, None] == numbers, predicted[:, None] == numbers
    weights = np.random.default_rng(0).exponential(size=(1 + RESAMPLES, groups.max() + 1))[:, groups]
    weights[0] = 1  # which gives the estimate itself

    def count(rows: Bools) -> int:
        return len(np.unique(groups[rows]))

    def average(values: Bools, rows: Bools) -> Estimate:
        return _summarise(_average(values[rows], weights[:, rows]), count(rows))

    def average_by_class(values: Bools, among: Bools) -> dict[Label, Estimate]:
        columns = zip(classes, values.T, among.T & is_random, strict=True)
        return {name: average(each, rows) for name, each, rows in columns if count(rows) >= FEWEST_OF_A_CLASS}

    differs = are_picked = bool(np.mean((drawn == CHOSEN) | (drawn == LIKE)) > MOST_PICKED)
    if on_pile is not None and not (are_picked or is_random.all()):
        differs = _differ(held_out, on_pile, groups.max() + 1)
    estimate = PileEstimate(differs, count(is_random))
    if estimate.random_rows < FEWEST_RANDOM:
        can_shift = not data.has_tags and len(classes) <= MOST_SHIFTED_CLASSES and truth.any(axis=0).all()
        if on_pile is None or are_picked or not can_shift:
            return estimate
        bounds = _bound_shares(truth, held_out.probabilities, on_pile.probabilities, weights)
        return replace(estimate, share_bounds=dict(zip(classes, bounds, strict=True)))

    is_lone = truth[:, [name in lone for name in classes]].any(axis=1)
    is_right = (truth == predicted).all(axis=1) & ~(is_lone & is_random)
    accuracy, draws = average(is_right, is_random), _average(truth[is_random], weights[:, is_random])
    if CHOSEN in drawn:
        regressed = _regress_accuracy(data, is_right, held_out, on_pile, weights, self_trained)
        accuracy = _include(regressed, accuracy.value)
    if on_pile is not None:
        # Prediction-powered inference: correct for how the random rows happen to differ from the pile.
        seeming = _average(held_out.probabilities[is_random], weights[:, is_random])
        draws = (draws + on_pile.probabilities.mean(axis=0) - seeming).clip(0, 1)
        draws /= 1 if data.has_tags else draws.sum(axis=1, keepdims=True)
    if by_folds:  # the lower bound stays, since more labels need not help
        value, high = (each + LAST_FOLD_GAIN * (1 - each) for each in (accuracy.value, accuracy.high))
        accuracy = replace(accuracy, value=value, high=high)
    return replace(
        estimate,
        accuracy=accuracy,
        shares={
            name: _summarise(each, estimate.random_rows) for name, each in zip(classes, draws.T, strict=True)
        },
        precision=average_by_class(truth, predicted),
        recall=average_by_class(predicted, truth),
    )


def _regress_accuracy(
    data: Dataset,
    is_right: Bools,
    held_out: Decision,
    on_pile: Decision | None,
    weights: Doubles,
    self_trained: int,
) -> Estimate:
    """Estimate the accuracy from the confidence of the pile's rows, by how often so sure an answer is right.

    Chosen rows tell that of the doubtful answers, but may not outweigh the random ones.
    """
    is_random, is_chosen = (np.array(data.drawn) == how for how in (RANDOM, CHOSEN))
    random_rows, chosen_rows = (len(np.unique(data.group_ids[each])) for each in (is_random, is_chosen))
    trust = min(random_rows / chosen_rows, 1)
    at_random = held_out.take(np.flatnonzero(is_random))
    counted, ranks = weights * (is_random + trust * is_chosen), _rank(held_out, at_random)
    curves = _regress_on_rank(is_right, ranks, counted, CHOSEN_HANDICAP * is_chosen)
    if on_pile is not None and not self_trained:
        draws = _follow(curves, _rank(on_pile, at_random)).mean(axis=1)
        rows = random_rows + trust * chosen_rows
    else:  # the pile's confidence is unknown or would mislead, so the random rows stand in
        draws = np.average(_follow(curves, ranks[is_random]), axis=1, weights=weights[:, is_random])
        rows = random_rows
    if self_trained:
        # The pile has become easier since they were drawn: each chosen row that left it raised its mean by
        # their gap over the number of rows left.
        gap = draws - _average(is_right[is_chosen], weights[:, is_chosen])
        draws = (draws + gap * np.log1p(chosen_rows / self_trained)).clip(0, 1)
    if on_pile is not None:  # the luck of a small pile's own rows adds to that of the labelled ones
        rows /= 1 + rows / len(on_pile.confidence)
    return _summarise(draws, round(rows))


def _differ(held_out: Decision, on_pile: Decision, rows: int) -> bool:
    """Test whether so many random `rows` of the pile would seldom seem of these classes, or be so sure."""
    ours, theirs = (
        np.column_stack([each.probabilities, _rank(each, on_pile)]) for each in (held_out, on_pile)
    )
    size, means, spread = len(theirs), theirs.mean(axis=0), theirs.std(axis=0) + 1e-9
    counts = np.random.default_rng(0).multinomial(rows, np.full(size, 1 / size), NULL_DRAWS)
    # The squared gaps of random rows are a little wider than these, as the pile's are a sample too.
    by_luck = np.square((counts @ theirs / rows - means) / spread) * (1 + rows / size)
    gaps = ours.mean(axis=0) - means
    seen, ratios = np.square(gaps / spread), 1 + gaps[:-1] / (means[:-1] + 1e-9)
    other_shares = np.mean(by_luck[:, :-1].sum(axis=1) >= seen[:-1].sum()) < SIGNIFICANCE
    other_ranks = np.mean(by_luck[:, -1] >= seen[-1]) < SIGNIFICANCE
    return bool(
        (other_shares and (ratios.max() > LEAST_RATIO or ratios.min() < 1 / LEAST_RATIO))
        or (other_ranks and gaps[-1] > LEAST_RANK_GAP)
    )


def _rank(answers: Decision, among: Decision) -> Doubles:
    """Return the rank of each answer's confidence `among` others, from -0.5 to 0.5."""
    others = np.sort(among.confidence)
    below, up_to = others.searchsorted(answers.confidence), others.searchsorted(answers.confidence, "right")
    return np.asarray((below + up_to) / (2 * len(others)) - 0.5)


def _regress_on_rank(is_right: Bools, ranks: Doubles, weights: Doubles, handicaps: Doubles) -> Doubles:
    """Return the intercept and slope of a right answer's log-odds, for each draw of `weights`, (draws, rows).

    It is a logistic regression on the rank of the confidence, which owes nothing to calibration.
    """
    inputs = np.vander(ranks, 2, increasing=True)
    coefficients = np.tile(PRIOR, (len(weights), 1))
    for _ in range(NEWTON_STEPS):
        proba = expit(coefficients @ inputs.T - handicaps)
        gradient = (weights * (is_right - proba)) @ inputs - PRIOR_PRECISION * (coefficients - PRIOR)
        hessian = np.einsum("dr,ri,rj->dij", weights * proba * (1 - proba), inputs, inputs)
        hessian += np.diag(PRIOR_PRECISION)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        coefficients += step.clip(-1, 1)  # long steps can diverge
    return coefficients


def _follow(curves: Doubles, ranks: Doubles) -> Doubles:
    """Return how likely answers of these `ranks` are right, (draws, rows), on each draw's curve."""
    return np.asarray(expit(curves[:, :1] + curves[:, 1:] * ranks))


def _bound_shares(truth: Bools, held_out: Doubles, on_pile: Doubles, weights: Doubles) -> list[Bounds]:
    """Black-box shift estimation: the mix of the classes' mean probabilities that gives the pile's mean.

    It assumes that a class's labelled rows are typical of it. As they may not be, each interval also holds
    the share that the probabilities give uncorrected. The estimate itself is left out, since for a rare
    class it is often 0.
    """
    from scipy.optimize import nnls  # slow to import

    seeming, rng, draws = on_pile.mean(axis=0), np.random.default_rng(0), []
    for number, each in enumerate(weights):
        means = _average(held_out, truth.T * each)  # (true classes, classes)
        mean = _average(on_pile, rng.exponential(size=(1, len(on_pile))))[0] if number else seeming
        shares = nnls(means.T, mean, maxiter=50 * len(mean))[0]
        draws.append(shares / shares.sum())
    found = (_summarise(each, len(on_pile)) for each in np.transpose(draws))
    return [(each.low, each.high) for each in map(_include, found, seeming.tolist())]


def _average(values: Bools | Doubles, weights: Doubles) -> Doubles:
    """Return the mean of `values`, (rows, ...), for each draw of `weights`, (draws, rows)."""
    return np.asarray(weights / weights.sum(axis=1, keepdims=True) @ values).clip(0, 1)


def _summarise(draws: Doubles, count: int) -> Estimate:
    """The first draw is the estimate. `count` is the number of rows that it rests on."""
    return make_interval(float(draws[0]), draws[1:], count)


def _include(estimate: Estimate, value: float) -> Estimate:
    """Widen the interval to hold a `value` that rests on other assumptions."""
    return replace(estimate, low=min(estimate.low, value), high=max(estimate.high, value))
