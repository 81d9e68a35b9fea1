"""Labelled rows from Python objects, with how each was drawn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gemel.data import Dataset, as_dataset
from gemel.data.dataset import DRAWS
from gemel.data.table import listed
from gemel.errors import GemelError


class Examples:
    """`Examples.of` makes the labelled rows that `assess` takes."""

    @staticmethod
    def of(
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        item: str | Sequence[str] | None = None,
        meta: Sequence[str] = (),
        drawn: Sequence[str | None] = (),
    ) -> Dataset:
        """Return a `Dataset` of whatever `Classifier.fit` takes. `item` and `meta` are the classifier's.

        `drawn` has each row's `Suggestion.drawn`, or None for a row that was not suggested.
        """
        data, drawn = as_dataset(X, y, groups, item=item, meta=meta), list(drawn)
        if drawn and (len(drawn) != len(data) or set(drawn) - {*DRAWS, None}):
            raise GemelError(
                f"drawn does not suit the {len(data):,} rows; give each None or one of {listed(DRAWS)}."
            )
        return replace(data, drawn=drawn or data.drawn)
