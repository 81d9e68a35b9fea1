"""The visits of a set, such as a patient's: parsing their times, and putting them in order."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Literal

from gemel.errors import GemelError

FAR = 1e12  # beyond any number of a visit, dates written as 20240131 among them
EARLY = {"screening": -2 * FAR} | dict.fromkeys(
    ("baseline", "bl", "admission", "pre", "preop", "before"), -FAR
)
LATE = ("post", "postop", "after", "followup")
DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 365.25 / 12, "y": 365.25}
_UNIT = r"(?:hours?|days?|weeks?|months?|years?|wks?|mos?|yrs?|[hdwmy])"
_NUMBERED = re.compile(rf"([^\d-]*)(-?\d+(?:[.,]\d+)?)[ _-]*({_UNIT})?")
# Day and month parted by slashes come in either order, so they are not among these.
DATES = ("%d.%m.%Y", "%d.%m.%Y %H:%M", "%d.%m.%Y %H:%M:%S", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y")


@dataclass(frozen=True)
class Time:
    """Times on different scales cannot be compared. The start, on no scale, goes with them all."""

    value: float  # of spans and dates, in days
    scale: Literal["number", "span", "date", "word"] | None


@lru_cache(4096)
def parse_visit(visit: str) -> Time | None:
    """The time of "3", "visit 3", "6 months", "week_2", "baseline" or a date; None if it tells none."""
    name = visit.strip().lower()
    if (word := re.sub(r"[\W_]", "", name)) in EARLY:
        return Time(EARLY[word], None)
    if word in LATE:
        return Time(FAR, "word")
    if date := _date(name):
        return Time((date - datetime.min) / timedelta(days=1), "date")
    if not (found := _NUMBERED.fullmatch(re.sub(r"(?<=[a-z])-", " ", name))):
        return None
    word, number = found[1].strip(" _.#"), float(found[2].replace(",", "."))
    if unit := found[3] or (word if re.fullmatch(_UNIT, word) else None):
        return Time(number * DAYS[unit[0]], "span")
    return Time(number, "number" if number else None)


def _date(name: str) -> datetime | None:
    if re.match(r"\d{4}-\d\d-\d\d", name):
        with suppress(ValueError):
            return datetime.fromisoformat(name.upper()).replace(tzinfo=None)
    for form in DATES:
        with suppress(ValueError):
            return datetime.strptime(name, form)
    return None


def parse_visits(visits: Sequence[str | None], locations: Sequence[str]) -> list[Time]:
    """The times of one set's visits, which must be on one scale."""
    times = list(map(_time, visits, locations))
    if len(scales := {time.scale: at for at, time in enumerate(times) if time.scale}) > 1:
        one, other, *_ = scales.values()
        raise GemelError(
            f"{locations[other]} has the visit {visits[other]!r}, which cannot be put in order with "
            f"{visits[one]!r}; write a set's visits alike, as numbers, spans of time or dates."
        )
    return times


def sort_visits(visits: Sequence[str | None], locations: Sequence[str], until: object = None) -> list[int]:
    """The positions of one set's visits in order of time, without those after `until`."""
    if not visits or (until is None and len(set(visits)) < 2):
        return list(range(len(visits)))
    times = parse_visits(visits, locations)
    last = math.inf if until is None else _cutoff(str(until), times)
    if last is None:
        at = next(at for at, time in enumerate(times) if time.scale)
        raise GemelError(
            f"--until {until} cannot be compared with the visit {visits[at]!r} of {locations[at]}; "
            "write it as the visits are written."
        )
    return [at for at in sorted(range(len(times)), key=lambda at: times[at].value) if times[at].value <= last]


def _cutoff(until: str, times: Sequence[Time]) -> float | None:
    """None if `until` is on another scale. Among dates, a span counts from the first, to the end of a day."""
    last, scales = _time(until, "--until"), {time.scale for time in times} - {None}
    if "date" in scales and last.scale in ("span", "date", None):
        first = 0 if last.scale == "date" else min(time.value for time in times if time.scale)
        return math.nextafter(math.floor(first + max(last.value, 0)) + 1, 0)
    return None if last.scale and scales - {last.scale} else last.value


def _time(visit: str | None, place: str) -> Time:
    if visit is None:
        raise GemelError(
            f"{place} has no visit; name their column with --visit, or give a dict of visit -> set."
        )
    if (time := parse_visit(visit)) is None and re.match(r"\d\d?[/-]\d\d?[/-]\d\d", visit):
        raise GemelError(
            f"{place} has the date {visit!r:.60}, a form in which day and month come in either order; "
            "format the dates like 2024-01-31."
        )
    if time is None:
        raise GemelError(
            f"{place} has the visit {visit!r:.60}, which tells no time; "
            "write it like 2, 6 months or 2024-01-31."
        )
    return time
