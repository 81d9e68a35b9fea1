"""Gathering the rows of a table that belong to one set."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from gemel.data.dataset import Dataset
from gemel.data.kinds import SAMPLE_ITEMS
from gemel.data.labels import spelling_key
from gemel.data.schema import FOLDER
from gemel.errors import GemelError

SHORTEST_UNSPACED_TEXT = 12  # characters; a script without spaces still makes longer texts than words


def gather_sets(data: Dataset, notify: Callable[[str], None]) -> Dataset:
    """One row for each named set, in the order of their first rows. One row's label will do for its set.

    Only the columns on which every set's rows agree remain `columns`.
    """
    if not data.schema.set and not any(data.names):
        return data
    sets: dict[Hashable, list[int]] = defaultdict(list)
    for row, name in enumerate(data.names):
        if name is None and data.schema.set in data.cells[data.offsets[row]] and _has_item(data, row):
            raise GemelError(f"{data.location(row)} has nothing in column {data.schema.set!r}; name its set.")
        sets[row if name is None else name].append(row)
    _warn_if_alike(data.names, notify)

    def agreed(values: Sequence[Any], noun: str) -> list[Any]:
        return [_agreed(data, rows, values, noun) for rows in sets.values()] if values else []

    members = [[at for row in rows for at in data.positions(row)] for rows in sets.values()]
    return replace(
        data.regroup([rows[0] for rows in sets.values()], members),
        labels={name: agreed(column, "label") for name, column in data.labels.items()},
        groups=agreed(data.groups, "group"),
        is_test=agreed(data.is_test, "split"),
        drawn=[
            next(filter(None, (data.drawn[at] for at in rows)), None) for rows in sets.values() if data.drawn
        ],
        columns=tuple(name for name in data.columns if all(_agree(data, each, name) for each in members)),
        is_sets=True,
    )


def drop_repeated_files(data: Dataset) -> Dataset:
    """Keep each item of a set as often as the file that has it most, since suggestions repeat it."""
    if data.schema.set == FOLDER:  # each item is a file
        return data
    return data.keep_items([is_new for row in range(len(data)) for is_new in _first_copies(data, row)])


def warn_if_tokens(items: Sequence[object], notify: Callable[[str], None]) -> None:
    """Warn if the texts of sets are single short words, as a tokenised text's are."""
    texts = [each for each in items[:SAMPLE_ITEMS] if isinstance(each, str)]
    single_words = len(texts) > 1 and not any(" " in text.strip() for text in texts)
    if single_words and sum(map(len, texts)) < SHORTEST_UNSPACED_TEXT * len(texts):
        notify(
            f"The sets look like lists of tokens, such as {texts[0]!r} and {texts[1]!r}, and each token "
            "counts as a text of its own; join a text's tokens into one string."
        )


def _has_item(data: Dataset, row: int) -> bool:
    return any(not isinstance(item, str) or item.strip() for item in data.members(row))


def _first_copies(data: Dataset, row: int) -> Iterator[bool]:
    kept: Counter[str] = Counter()
    in_file: Counter[tuple[str, str]] = Counter()
    for at in data.positions(row):
        item, file = data.items[at], data.locations[at].rpartition(":")[0]
        key = item if isinstance(item, str) else item.identity if item else ""
        in_file[file, key] += 1
        yield in_file[file, key] > kept[key]
        kept[key] = max(kept[key], in_file[file, key])


def _agreed(data: Dataset, rows: Sequence[int], values: Sequence[Any], noun: str) -> Any:
    first, *others = [row for row in rows if values[row] is not None] or rows[:1]
    for row in others:
        if str(values[row]) != str(values[first]):
            shown = {True: "test", False: "train"} if noun == "split" else {}
            one, other = (
                f"{shown.get(values[at], values[at])!r} in {data.locations[data.offsets[at]]}"
                for at in (first, row)
            )
            raise GemelError(
                f"The set {data.names[row]!r} has the {noun} {one} but {other}; give each set one {noun}."
            )
    return values[first]


def _agree(data: Dataset, positions: Iterable[int], column: str) -> bool:
    """An empty cell differs from no other."""
    return len({str(data.cells[at].get(column)).strip() for at in positions} - {"None", ""}) < 2


def _warn_if_alike(names: Iterable[str | None], notify: Callable[[str], None]) -> None:
    """`Ann` and `ann` are likely to be one person, but as ids they may be two."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(filter(None, names)):
        if (first := spellings.setdefault(spelling_key(name), name)) != name:
            notify(
                f"The sets {first!r} and {name!r} differ only in case or form and count as two; "
                "spell them alike if they are one."
            )
            return
