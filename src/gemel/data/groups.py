"""Finding the column of people or sources whose rows a split must keep together."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

from gemel.data.columns import plain_name
from gemel.data.labels import GAP_WORDS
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
            found[number, label].add(group)
    return [len(each) for each in found.values()]
