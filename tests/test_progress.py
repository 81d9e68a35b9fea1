import io
import itertools
import sys
from types import SimpleNamespace

import pytest

from gemel import progress
from gemel.progress import Progress, as_listener


@pytest.fixture
def shown(monkeypatch):
    def shown(*, terminal):
        """What a run of ten steps, a second each, and a last message write."""
        stream = io.StringIO()
        stream.isatty = lambda: terminal
        monkeypatch.setattr(sys, "stderr", stream)
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=itertools.count().__next__))
        listener = as_listener(True)
        for step in range(1, 11):
            listener(Progress("", step, step / 10, 10 - step, {"[red]": 0.5}))
        listener(Progress("[bold]Done."))
        return stream.getvalue()

    return shown


def test_a_log_gets_a_plain_line_every_few_seconds(shown):
    first, *_, last = lines = shown(terminal=False).splitlines()
    assert (first, last) == ("50%, 5.0 s left, [red] loss 0.500", "[bold]Done.") and len(lines) <= 3


def test_a_terminal_gets_a_bar_that_never_keeps_the_cursor(shown):
    text = shown(terminal=True)
    assert all(f"{percent}%" in text for percent in (10, 50, 90)) and "[red] loss" in text
    assert text.index("\x1b[?25h") < text.index("10%") and text.count("\x1b[?25l") == 1
    assert text.endswith("[bold]Done.\n")
