"""Real kills of real commands. The kills benchmark runs the same trials by the hundred, on every command."""

import subprocess
import sys
from pathlib import Path

import pytest

KILLS = """
from tests.storage.kills.trials import count_outcomes
counts = count_outcomes(6, only=("pretrain, table", "index --add", "review"))
print(*(left for each in counts.values() for left in each.elements()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_kills_lose_nothing():
    command, root = [sys.executable, "-c", KILLS], Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert len(done.stdout.split()) == 6, done.stderr
    assert "failed" not in done.stdout, done.stderr
