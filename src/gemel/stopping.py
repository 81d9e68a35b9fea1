"""Ctrl-C and SIGTERM: put off until the step or the save under way is whole, and then ended tidily."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

# Beside SIGTERM: a terminal that is closed, and Ctrl-Break on Windows.
ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


@contextmanager
def ending_tidily() -> Iterator[None]:
    """The `ENDINGS` raise SystemExit, so that drafts and locks are cleared away."""
    with _handling(ENDINGS, _end):
        yield


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """A list that collects SIGINT for Ctrl-C, and SIGTERM for any ending. A second Ctrl-C acts at once.

    A second SIGTERM does not, because `timeout` and other launchers send it twice.
    """
    received: list[int] = []

    def note(number: int, _: object) -> None:
        received.append(signal.SIGINT if number == signal.SIGINT else signal.SIGTERM)
        if number == signal.SIGINT:
            signal.signal(number, signal.default_int_handler)

    with _handling([signal.SIGINT, *ENDINGS], note):
        yield received


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A request to stop is acted on once the block has ended."""
    with stop_requests() as requests:
        yield
    if signal.SIGTERM in requests:
        raise SystemExit(128 + signal.SIGTERM)
    if requests:
        raise KeyboardInterrupt


def _end(number: int, _: object) -> None:
    if not isinstance(sys.exception(), SystemExit):  # else it is already clearing away
        raise SystemExit(128 + number)


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    """A signal that is ignored, or that the program handles for itself, is left alone."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in numbers if in_main_thread}
    usual = (signal.SIG_DFL, signal.default_int_handler, _end)
    taken = {number: earlier for number, earlier in handlers.items() if earlier in usual}
    try:
        for number in taken:
            signal.signal(number, handler)
        yield
    finally:
        for number, earlier in taken.items():
            signal.signal(number, earlier)
