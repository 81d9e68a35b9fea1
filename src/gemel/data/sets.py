"""Sets handed over in Python: their items in one flat list, and where each set starts."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

from gemel.data.items import as_text, row_values
from gemel.data.labels import bare_form
from gemel.data.reading import warn
from gemel.data.row_texts import RowText
from gemel.data.table import is_set
from gemel.errors import GemelError

TELLING_ITEMS = 200
SHORTEST_UNSPACED_TEXT = 12  # characters; a script without spaces still makes longer texts than words


@dataclass(frozen=True)
class Sets:
    """Rows to classify or encode. Row `i` is `items[offsets[i]:offsets[i + 1]]`.

    `offsets` is None where the rows are single items.
    """

    items: Sequence[Any]
    offsets: Sequence[int] | None = None

    @staticmethod
    def of(sets: Iterable[Sequence[Any]]) -> Sets:
        sets = list(sets)
        return Sets(list(chain.from_iterable(sets)), [0, *accumulate(map(len, sets))])

    @property
    def bounds(self) -> Sequence[int]:
        """The offsets, with a single item as a set of one."""
        return range(len(self.items) + 1) if self.offsets is None else self.offsets

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def members(self, row: int) -> Sequence[Any]:
        return self.items[self.bounds[row] : self.bounds[row + 1]]

    def rows(self) -> list[Any]:
        """As they would be handed over: items, or lists of them."""
        return list(self.items) if self.offsets is None else [*map(self.members, range(len(self)))]

    def take(self, rows: Iterable[int]) -> Sets:
        if self.offsets is None:
            return Sets([self.items[row] for row in rows])
        return Sets.of(map(self.members, rows))


def as_sets(
    X: object, item: str | Sequence[str] | None = None, as_item: Callable[[object, int], Any] = as_text
) -> Sets:
    """The rows of `X`, which is read once. Beside sets, a lone item is a set of one.

    `item` names the columns of a data frame or a list of dicts. `as_item` checks a value of a given row.
    """
    from gemel.data.media.items import Item  # loads NumPy

    if isinstance(X, Sets):
        return X
    values = row_values(X, item)
    if values and isinstance(members(values[0], 0)[0], Item | RowText):  # listed or read already
        return (
            Sets.of(members(each, row) for row, each in enumerate(values))
            if any(map(is_set, values))
            else Sets(values)
        )
    if not any(map(is_set, values)):
        return Sets([as_item(value, row) for row, value in enumerate(values)])
    sets = Sets.of([as_item(each, row) for each in members(value, row)] for row, value in enumerate(values))
    head = sets.items[:TELLING_ITEMS]
    if len(head) > 1 and all(isinstance(each, str) and os.path.isfile(each[:1024]) for each in head):  # noqa: PTH113
        raise GemelError(
            f"The strings all name files, such as {head[0]!r}, but a string is a text; "
            "wrap each in pathlib.Path to read the files."
        )
    question_tokens(head, warn)
    return sets


def members(value: Any, row: int) -> list[object]:
    if not is_set(value):
        return [value]
    if not len(value):
        raise GemelError(f"The set in row {row} is empty; drop the row or give it an item.")
    return sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)


def question_names(names: Iterable[str | None], notify: Callable[[str], None]) -> None:
    """`Ann` and `ann` are likely to be one person, but as ids they may be two."""
    spellings: dict[str, str] = {}
    for name in filter(None, names):
        if (first := spellings.setdefault(bare_form(name), name)) != name:
            notify(
                f"The sets {first!r} and {name!r} differ only in case or form and count as two; "
                "spell them alike if they are one."
            )
            return


def question_tokens(items: Sequence[object], notify: Callable[[str], None]) -> None:
    texts = [each for each in items[:TELLING_ITEMS] if isinstance(each, str)]
    single_words = len(texts) > 1 and not any(" " in text.strip() for text in texts)
    if single_words and sum(map(len, texts)) < SHORTEST_UNSPACED_TEXT * len(texts):
        notify(
            f"The sets look like lists of tokens, such as {texts[0]!r} and {texts[1]!r}, and each token "
            "counts as a text of its own; join a text's tokens into one string."
        )
