"""The checks and defaults of `assess`'s test rows, repeats and positive class."""

from dataclasses import replace

import numpy as np

from gemel.classify.labels import Classes, match_columns
from gemel.data import Dataset
from gemel.data.labels import Label, each_label, match_classes
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.validation import as_count

# One split of a few patients into folds says little.
FEW_SETS, REPEATS_OF_FEW = 500, 5


def align_test_rows(test: Dataset, train: Dataset) -> Dataset:
    """Return the labelled `test` rows in the form of the training rows, with their columns and spelling."""
    if not (test := test.take(np.flatnonzero(test.is_labelled))):
        raise GemelError("There are no test rows; give some, or none to cross-validate.")
    if test.kind != train.kind or (test.is_sets and not train.is_sets):
        raise GemelError("The test rows are of another kind than the training rows; give both in one form.")
    if test.has_tags != train.has_tags:
        raise GemelError("Only one of the test and the training rows has tags; give sets of tags for both.")
    if len(test.labels) != len(train.labels):
        raise GemelError(
            f"{test.location(0)} has {len(test.labels)} label column(s), but the training rows "
            f"{len(train.labels)}; name the same ones with --label."
        )
    given = dict(zip(match_columns(list(test.labels), list(train.labels)), test.labels.values(), strict=True))
    labels = {
        name: match_classes(given[at], [*{*each_label(own)}])
        for at, (name, own) in enumerate(train.labels.items())
    }
    return replace(test, labels=labels, is_sets=train.is_sets)


def choose_repeats(repeats: int | None, train: Dataset, test: Dataset | None, *, is_slow: bool) -> int:
    if repeats is None:
        are_few_patients = train.kind != "text" and train.is_sets and len(train) <= FEW_SETS
        return REPEATS_OF_FEW if are_few_patients and not (test or is_slow) else 1
    if as_count(repeats, "The repeats", 1) > 1 and test:
        raise GemelError("Test rows make one split, which cannot be repeated; drop them or the repeats.")
    return int(repeats)


def choose_positives(positive: Label | None, classes: Classes, kind: str) -> list[Label | None]:
    """Return for each label column the class to diagnose, if any."""
    by_name = [{str(label): label for label in each.tolist()} for each in classes.values()]
    if positive is not None and not any(str(positive) in each for each in by_name):
        known = dict.fromkeys(label for each in by_name for label in each.values())
        raise GemelError(f"There is no class {positive!r}; give --positive one of {listed(known)}.")
    defaults = [[*each.values()][1] if kind != "text" and len(each) == 2 else None for each in by_name]
    if positive is None:
        return defaults
    return [each.get(str(positive), default) for each, default in zip(by_name, defaults, strict=True)]
