from types import SimpleNamespace

import pytest

from gemel.history import StageHistory
from gemel.training import loop
from gemel.training.loop import Budget


def steps_taken(monkeypatch, durations):
    """With a minute's budget. `durations` gives a step's seconds on the wall and on the processor."""
    now = [0.0, 0.0]

    def step(number, progress):
        now[:] = (each + more for each, more in zip(now, durations(number), strict=True))
        return {"words": 1.0}

    monkeypatch.setattr(
        loop, "time", SimpleNamespace(perf_counter=lambda: now[0], process_time=lambda: now[1])
    )
    *_, last = loop.train(
        SimpleNamespace(step=step, stride=1), Budget(10**6, 60), StageHistory(targets=("words",))
    )
    return last.steps


@pytest.mark.parametrize("asleep_in", [0, 50])
def test_sleep_does_not_spend_the_budget(monkeypatch, asleep_in):
    assert 590 <= steps_taken(monkeypatch, lambda number: (3600 if number == asleep_in else 0.1, 0.1)) <= 600


def test_a_busy_machine_and_a_long_step_do_spend_it(monkeypatch):
    assert steps_taken(monkeypatch, lambda number: (2, 0.2)) in (29, 30)
    assert steps_taken(monkeypatch, lambda number: (1, 1) if number != 5 else (30, 30)) in (29, 30, 31)
