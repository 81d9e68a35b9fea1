"""Ctrl-C and SIGTERM, put off until the step under way is whole."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """A list that collects the signals asking for a stop. A second one is acted on at once."""
    received: list[int] = []
    defaults = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    in_main_thread = threading.current_thread() is threading.main_thread()
    # A handler that the program set for itself stays in charge.
    taken = {number: usual for number, usual in defaults.items() if signal.getsignal(number) is usual}

    def restore() -> None:
        for number, usual in taken.items() if in_main_thread else ():
            signal.signal(number, usual)

    def note(number: int, _: object) -> None:
        received.append(number)
        restore()

    for number in taken if in_main_thread else ():
        signal.signal(number, note)
    try:
        yield received
    finally:
        restore()
