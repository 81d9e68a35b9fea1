"""Checks of the arguments that many functions share: durations, counts, threads and devices."""

import math
import re
from numbers import Integral, Real

from gemel.errors import GemelError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"(\d+(?:\.\d*)?|\.\d+)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?)\s*"


def as_seconds(duration: str | float, name: str = "budget") -> float:
    """Parse a duration such as "30s", "10m", "1h30m" or a bare number, and return its seconds."""
    text = str(duration).strip().lower()
    seconds = 0.0
    if re.fullmatch(f"(?:{_PART})+", text):
        seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_PART, text))
    elif re.fullmatch(r"\d+\.?\d*", text) or (isinstance(duration, Real) and not isinstance(duration, bool)):
        seconds = float(duration)
    if not 0 < seconds < math.inf:
        raise GemelError(f"The {name} {duration!r} is no length of time; write it like 30s, 10m or 2h.")
    return seconds


def as_count(value: object, name: str, least: int) -> int:
    """Return `value` as an int, or raise if it is no whole number of at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise GemelError(f"{name} cannot be {value!r}; give a whole number, {least} or more.")
    return int(value)


def as_threads(threads: int | None, processes: int = 1) -> int:
    """Return `threads`, or by default one process's share of the cores that affinity and quota allow."""
    from joblib import cpu_count  # slow to import

    return max(int(cpu_count()) // processes, 1) if threads is None else as_count(threads, "threads", 1)


def check_device(device: str) -> None:
    """Raise if `device` is not the name of a PyTorch device. Whether it is there is checked later."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", str(device)):
        raise GemelError(f"There is no device {device!r}; choose auto, cpu, cuda, cuda:N or mps.")


def check_one_limit(budget: object, steps: object) -> None:
    """Raise if training is limited both by time and by steps."""
    if budget is not None and steps is not None:
        raise GemelError("A budget and a number of steps were both given; give one of them.")
