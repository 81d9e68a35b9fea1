"""Finding the column of people or sources whose rows a split must keep together."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

from gemel.data.columns import plain_name
from gemel.data.dataset import Dataset
from gemel.data.labels import GAP_WORDS, Tags
from gemel.data.table import is_gap

# In order of preference: people, then sources.
_OWNERS = """patient participant person speaker author writer user customer client reviewer respondent student
    employee member sender account source publisher outlet hospital site""".split()  # noqa: SIM905
# These name a source only with a suffix: a bare `subject` or `document` beside texts is more text.
_NUMBERED = ("subject", "conversation", "thread", "session", "document", "doc", "article", "recording")
_SUFFIX = "id|ids|uuid|no|nr|num|number|key|code"
USUAL_NAMES = (
    *(re.compile(rf"{name}(?:{_SUFFIX}|name|screenname|handle|email)?") for name in _OWNERS),
    re.compile("screenname"),
    *(re.compile(rf"{name}(?:{_SUFFIX})") for name in _NUMBERED),
)
NOBODY = {"", "none", "unknown", "anonymous", "[deleted]", *GAP_WORDS}
FEWEST_GROUPS = 5  # one for each fold


def infer_groups(train: Dataset, test: Dataset | None = None) -> tuple[Dataset, str | None]:
    """Group the training rows by a column of people or sources, unless they have groups or test rows.

    Also returns what the user must be told: that they were grouped, or that the scores may be too high.
    """
    if train.groups:
        return train, None
    columns, labels = _source_values(train), list(train.labels.values())
    if test is None and (name := find_group_column(columns, labels, train.kind)):
        groups = as_groups(columns[name])
        return replace(train, groups=groups), (
            f"Rows were grouped by the column {name!r} ({len(set(groups)):,} groups), so the scores are for "
            "groups that were not trained on; --no-group turns that off."
        )
    tested = _source_values(test) if test else {}
    for name, values in columns.items():
        groups = as_groups(values)
        if len(set(groups)) < 2 or max(groups_per_class(groups, labels)) < 2:
            continue
        if test is None and len(set(groups)) < len(groups):
            return train, (
                f"Rows share a value of {name!r}, but its groups are too few to hold out, so the scores may "
                "be too high for new ones; label rows of at least five, and two for each class."
            )
        if shared := set(groups) & set(as_groups(tested.get(name, ()), gap="test row")):
            return train, (
                f"Some values of {name!r} ({len(shared):,}) have both training and test rows, so the scores "
                "may be too high for new ones; keep each on one side."
            )
    return train, None


def _source_values(data: Dataset) -> dict[str, list[object]]:
    """Each row's value in the columns that may name a person or source. A set with several has none."""
    taken = (*data.schema.text, *data.labels, data.schema.set)
    names = dict.fromkeys(name for cells in data.cells for name in cells if name not in taken)

    def value(row: int, name: str) -> object:
        first, *others = (data.cells[at].get(name) for at in data.positions(row))
        return first if all(str(each) == str(first) for each in others) else None

    return {name: [value(row, name) for row in range(len(data))] for name in source_columns(names, data.kind)}


def find_group_column(
    columns: Mapping[str, Sequence[object]], labels: Sequence[Sequence[Hashable]], kind: str = "text"
) -> str | None:
    """Return the column to group the labelled rows by, or None.

    `columns` has a value for each labelled row, and holds no column of items or labels; `labels` has one
    sequence for each label column. The column has a usual name for a person or source, and its values
    repeat. It makes at least five groups, and leaves no class in one group, which no fold could then learn.
    """
    for name in source_columns(columns, kind):
        groups = as_groups(columns[name])
        if FEWEST_GROUPS <= len(set(groups)) < len(groups) and min(groups_per_class(groups, labels)) > 1:
            return name
    return None


def source_columns(names: Iterable[str], kind: str = "text") -> list[str]:
    """Return the `names` that are usual for a person or source, the likeliest first."""
    keys = {name: plain_name(name).replace(" ", "") for name in names}
    usual = USUAL_NAMES if kind == "text" else (re.compile("subject"), *USUAL_NAMES)
    return [name for pattern in usual for name, key in keys.items() if pattern.fullmatch(key)]


def as_groups(values: Iterable[object], gap: str = "row") -> list[str]:
    """Return each row's group. A row that names nobody is a group of its own, named `gap` and its number."""
    names = ("" if is_gap(value) else str(value).strip() for value in values)
    return [f"{gap} {row}" if name.casefold() in NOBODY else f"={name}" for row, name in enumerate(names)]


def groups_per_class(groups: Sequence[str], labels: Sequence[Sequence[Hashable]]) -> list[int]:
    """Return the number of groups that each class of each label column occurs in."""
    found = defaultdict(set)
    for number, column in enumerate(labels):
        for label, group in zip(column, groups, strict=True):
            found[number, None if isinstance(label, Tags) else label].add(group)  # any tag may be rare
    return [len(each) for each in found.values()]
