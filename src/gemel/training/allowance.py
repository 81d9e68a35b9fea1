"""How much a run may use: seconds or steps, and threads."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from numbers import Integral, Real

from gemel.distributed import ALONE, Ranks
from gemel.errors import GemelError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"(\d+(?:\.\d*)?|\.\d+)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?)\s*"
# With no budget given: half a minute, and beyond ten million tokens more in proportion, up to ten minutes.
SHORTEST_BUDGET, LONGEST_BUDGET, TOKENS_A_SECOND = 30, 600, 350_000


@dataclass(frozen=True)
class Allowance:
    """What one stage may use. Without `seconds` it takes exactly `steps` steps, else that many at most."""

    steps: int
    seconds: float | None = None
    stride: int = 1  # the fewest steps that can be taken at once

    def progress(self, steps: int, seconds: float) -> float:
        """How far the stage has come, from 0 to 1, by whichever limit is nearer."""
        by_steps = steps / self.steps if self.steps else 1.0
        if self.seconds is None:
            return by_steps
        one_more = (
            self.stride * seconds / steps if steps else 0.0
        )  # stop where another step would pass the limit
        return 1.0 if seconds + one_more >= self.seconds else max(by_steps, seconds / self.seconds)


def as_seconds(duration: str | float, name: str = "budget") -> float:
    """The seconds in "30s", "10m", "1h30m" or a bare number."""
    text = str(duration).strip().lower()
    seconds = 0.0
    if re.fullmatch(f"(?:{_PART})+", text):
        seconds = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_PART, text))
    elif re.fullmatch(r"\d+\.?\d*", text) or (isinstance(duration, Real) and not isinstance(duration, bool)):
        seconds = float(duration)
    if not 0 < seconds < math.inf:
        raise GemelError(f"The {name} {duration!r} is no length of time; write it like 30s, 10m or 2h.")
    return seconds


def default_budget(tokens: int) -> float:
    return float(min(max(SHORTEST_BUDGET, round(tokens / TOKENS_A_SECOND)), LONGEST_BUDGET))


def as_count(value: object, name: str, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise GemelError(f"{name} cannot be {value!r}; give a whole number, {least} or more.")
    return int(value)


def as_threads(threads: int | None, ranks: Ranks = ALONE) -> int:
    """By default a rank's share of the cores that its affinity and its container's quota allow."""
    from joblib import cpu_count  # slow to import

    return (
        max(int(cpu_count()) // ranks.local_size, 1) if threads is None else as_count(threads, "threads", 1)
    )


def check_device(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", str(device)):
        raise GemelError(f"There is no device {device!r}; choose auto, cpu, cuda, cuda:N or mps.")
