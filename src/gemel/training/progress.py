"""Telling the user how a run is going."""

import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

# Where standard error is a log, a line for every step would drown it.
SECONDS_BETWEEN_LINES = 5
SECONDS_BETWEEN_REDRAWS = 0.1
BAR_WIDTH = 20


@dataclass(frozen=True)
class Progress:
    """A step of training or, where `step` is None, something that the user should be told once."""

    message: str
    step: int | None = None  # steps taken so far, over all stages
    fraction: float = 0.0  # of the whole run
    seconds_left: float = 0.0
    losses: Mapping[str, float] = field(default_factory=dict)


Listener = Callable[[Progress], None]


def as_listener(progress: bool | Listener | None) -> Listener:
    if callable(progress):
        return progress
    return _Printer() if progress else lambda _: None


class _Printer:
    """Writes to standard error: one line redrawn in a terminal, plain lines elsewhere."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._last = time.monotonic()
        self._drawn = 0

    def __call__(self, progress: Progress) -> None:
        if progress.step is None:
            self._write(progress.message, end="\n")
        elif time.monotonic() - self._last >= (
            SECONDS_BETWEEN_REDRAWS if self._terminal else SECONDS_BETWEEN_LINES
        ):
            bar = f"[{'#' * round(progress.fraction * BAR_WIDTH):{BAR_WIDTH}}] " if self._terminal else ""
            losses = "".join(f", {name} loss {loss:.3f}" for name, loss in progress.losses.items())
            line = f"{bar}{progress.fraction:.0%}, {clock_time(progress.seconds_left)} left{losses}"
            self._write(line, end="" if self._terminal else "\n")

    def _write(self, line: str, end: str) -> None:
        print(f"\r{line:{self._drawn}}" if self._drawn else line, end=end, file=sys.stderr, flush=True)
        self._last, self._drawn = time.monotonic(), 0 if end else len(line)


def clock_time(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
