"""A patient's visits: their order in time, and leaving out the later ones."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from gemel.errors import GemelError
from gemel.read.media.items import Item

FIRST_NAMES = ("baseline", "screening", "admission", "pre", "preop", "before")
DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30.44, "y": 365.25}
_UNIT = r"(?:hours?|days?|weeks?|months?|years?|wk|mo|yr|[hdwmy])"
_NUMBER = r"(-?\d+(?:[.,]\d+)?)"


def time_of(visit: str) -> float | None:
    """Of "3", "visit 3", "6 months", "week_2", "baseline" or an ISO date. None if it tells no time."""
    name = visit.strip().lower()
    if name in FIRST_NAMES:
        return -math.inf
    if re.match(r"\d{4}-\d\d-\d\d", name):
        with suppress(ValueError):
            return (datetime.fromisoformat(name.upper()).replace(tzinfo=None) - datetime.min).total_seconds()
    if not (
        found := re.fullmatch(
            rf"([^\W\d_]*)[ _]*{_NUMBER}[ _-]*({_UNIT})?", re.sub(r"(?<=[a-z])-", " ", name)
        )
    ):
        return None
    word, number, unit = found.groups()
    unit = unit or (word if re.fullmatch(_UNIT, word) else None)
    return float(number.replace(",", ".")) * (DAYS[unit[0]] if unit else 1)


def in_order(items: Sequence[Item], until: object = None) -> list[Item]:
    """One patient's items, visit by visit, without the visits after `until`."""
    if until is None and len({item.visit for item in items}) < 2:
        return list(items)
    times = [_time(item.visit, item.origin) for item in items]
    last = math.inf if until is None else _time(str(until), "--until")
    return [
        items[at]
        for at in sorted(range(len(items)), key=lambda at: (times[at], items[at].visit))
        if times[at] <= last
    ]


def _time(visit: str | None, place: str) -> float:
    if visit is None:
        raise GemelError(
            f"{place} has no visit; name their column with --visit, or give a dict of visit -> set."
        )
    if (time := time_of(visit)) is None:
        raise GemelError(
            f"{place} has the visit {visit!r:.60}, which tells no time; "
            "write it like 2, 6 months or 2024-01-31."
        )
    return time
