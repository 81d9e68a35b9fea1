"""Progress reports: a bar on a terminal, plain lines in a log, or calls of the user's own function."""

import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import rich.progress

# Where standard error is a log, a line for every step would drown it.
SECONDS_BETWEEN_LINES = 5
SECONDS_BETWEEN_REDRAWS = 0.1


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
    """Return the callback for a `progress` argument. True writes to standard error."""
    if callable(progress):
        return progress
    return _Display() if progress else lambda _: None


def clock_time(seconds: float) -> str:
    """Format a duration for people, such as "4.2 s", "3 min" or "2.5 h"."""
    if seconds < 120:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


class _Display:
    def __init__(self) -> None:
        self._terminal, self._last = sys.stderr.isatty(), time.monotonic()
        self._bar: rich.progress.Progress | None = None

    def __call__(self, progress: Progress) -> None:
        pause = SECONDS_BETWEEN_REDRAWS if self._terminal else SECONDS_BETWEEN_LINES
        if self._bar and (progress.step is None or progress.fraction >= 1):
            self._bar.stop()
            self._bar = None
        if progress.step is None:
            print(progress.message, file=sys.stderr, flush=True)
        elif time.monotonic() - self._last < pause:
            return
        elif not self._terminal:
            print(_describe(progress), file=sys.stderr, flush=True)
        elif progress.fraction < 1:
            bar = self._bar = self._bar or _start_bar()
            bar.update(bar.task_ids[0], completed=progress.fraction, description=_describe(progress))
            bar.refresh()
        self._last = time.monotonic()


def _describe(progress: Progress) -> str:
    losses = "".join(f", {name} loss {loss:.3f}" for name, loss in progress.losses.items())
    return f"{progress.fraction:.0%}, {clock_time(progress.seconds_left)} left{losses}"


def _start_bar() -> "rich.progress.Progress":
    """An error may end a run at any step, so the bar takes no thread, stream or cursor to give back."""
    from rich import console, progress

    bar = progress.Progress(
        progress.BarColumn(20),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=1)
    bar.start()
    bar.console.show_cursor()
    return bar
