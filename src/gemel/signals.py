"""Handlers for Ctrl-C and SIGTERM, which let a training step or a save finish before the process ends."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

# Beside SIGTERM: a terminal that is closed, and Ctrl-Break on Windows.
TERMINATION = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """Raise SystemExit on a termination signal, so that temporary files and locks are cleaned up."""
    with _handling(TERMINATION, _exit):
        yield


@contextmanager
def record_signals() -> Iterator[list[int]]:
    """Yield a list that records SIGINT for Ctrl-C, and SIGTERM for any termination signal.

    A second Ctrl-C acts at once. A second SIGTERM does not, because `timeout` and others send it twice.
    """
    received: list[int] = []

    def record(number: int, _: object) -> None:
        received.append(signal.SIGINT if number == signal.SIGINT else signal.SIGTERM)
        if number == signal.SIGINT:
            signal.signal(number, signal.default_int_handler)

    with _handling([signal.SIGINT, *TERMINATION], record):
        yield received


@contextmanager
def defer_signals() -> Iterator[None]:
    """Act on Ctrl-C or a termination signal only once the block has ended."""
    with record_signals() as requests:
        yield
    if signal.SIGTERM in requests:
        raise SystemExit(128 + signal.SIGTERM)
    if requests:
        raise KeyboardInterrupt


def _exit(number: int, _: object) -> None:
    if not isinstance(sys.exception(), SystemExit):  # else it is already cleaning up
        raise SystemExit(128 + number)


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Install `handler` for a while, except on signals that the program ignores or handles itself."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in numbers if in_main_thread}
    defaults = (signal.SIG_DFL, signal.default_int_handler, _exit)
    taken = {number: earlier for number, earlier in handlers.items() if earlier in defaults}
    try:
        for number in taken:
            signal.signal(number, handler)
        yield
    finally:
        for number, earlier in taken.items():
            signal.signal(number, earlier)
