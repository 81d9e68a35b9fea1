"""The class shares that a head predicts for. Both corrections are constants that are added to its logits."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal

import numpy as np

from gemel.classify.decision import Doubles, Hierarchies
from gemel.classify.labels import Classes, class_numbers
from gemel.data import Dataset
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.vectors.encoder import Floats, Ints

Shares = Literal["equal"] | Mapping[Any, float] | None
NamedShares = Mapping[int, Doubles]  # by label column, a share for each class; NaN where none was named

# Chosen on thirteen tasks with random labels: more finds more of the rare classes, and costs accuracy.
ADJUSTMENT = 0.8
AMPLE_LABELS = 100  # a class with far more than these is no longer at a disadvantage
ROUNDING = 0.011  # so that 0.33, 0.33 and 0.33 add up


def adjust_for_rarity(labels: Ints, classes: int) -> Floats:
    """Return the logit adjustment (Menon et al., 2021) that keeps a head from starving its rare classes.

    A few rows cover little of a class, so its new rows get low logits. That fades as labels accumulate,
    hence the effective number of rows (Cui et al., 2019) in place of their count.
    """
    effective = -np.expm1(-(np.bincount(labels, minlength=classes) + 1) / AMPLE_LABELS)
    return np.asarray(ADJUSTMENT * np.log(effective.max() / effective), np.float32)


def shift_priors(priors: Doubles, named: Doubles) -> tuple[Doubles, Floats]:
    """Return the `named` shares in full, and what Bayes' rule adds to logits that hold for the `priors`.

    Unnamed classes divide the rest as they divide the labels. A class without labels gets no share.
    """
    rest = np.where(np.isnan(named), priors, 0)
    shares = np.where(priors > 0, np.nan_to_num(named), 0) + rest * (1 - np.nansum(named)) / (rest.sum() or 1)
    shares /= shares.sum()
    ratios = np.divide(shares, priors, out=np.ones_like(shares), where=priors > 0)
    return shares, np.log(ratios).astype(np.float32)


def parse_shares(shares: Shares, data: Dataset, classes: Classes) -> NamedShares:
    """Return a `Classifier`'s `shares` by the numbers of the label columns and classes that they name."""
    if data.has_tags:
        raise GemelError("Shares are for classes; drop them, since each tag gets a threshold of its own.")
    if isinstance(shares, str) and shares == "equal":
        return {column: np.full(len(each), 1 / len(each)) for column, each in enumerate(classes.values())}
    if not isinstance(shares, Mapping):
        raise GemelError(f'shares cannot be {shares!r}; give "equal", or shares such as {{"spam": 0.03}}.')
    named: dict[int, Doubles] = {}
    for name, share in shares.items():
        if not (isinstance(share, Real) and 0 < float(share) < 1):
            raise GemelError(f"The share of {name!r} cannot be {share!r}; give a number between 0 and 1.")
        places = [(class_numbers([name], each.tolist())[0], len(each)) for each in classes.values()]
        if all(number >= count for number, count in places):
            known = dict.fromkeys(label for each in classes.values() for label in each.tolist())
            raise GemelError(f"There is no class {name!r}; give the shares of {listed(known)}.")
        for column, (number, count) in enumerate(places):
            if number < count:
                named.setdefault(column, np.full(count, np.nan))[number] = share
    for each in named.values():
        total, has_rest = np.nansum(each), np.isnan(each).any()
        if total > 1 - 1e-9 if has_rest else abs(total - 1) > ROUNDING:
            wanted = "leave a share for the other classes" if has_rest else "make them add up to 1"
            raise GemelError(f"The shares add up to {total:g}; {wanted}.")
    return named


def refine_shares(named: NamedShares, labels: Ints, hierarchies: Hierarchies) -> NamedShares:
    """Return `named` with a coarse column's shares passed to the fine column that its answers follow.

    `labels` is (rows, label columns). Shares that name the fine column's own classes win.
    """
    refined = dict(named)
    for column, each in hierarchies.items():
        if column in named and each.fine not in refined:
            fine = np.bincount(labels[:, each.fine], minlength=len(each.parents)) / len(labels)
            coarse = fine @ np.eye(each.classes)[list(each.parents)]
            refined[each.fine] = fine * np.exp(shift_priors(coarse, named[column])[1][list(each.parents)])
    return refined
