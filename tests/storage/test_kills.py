import subprocess
import sys
from pathlib import Path

import pytest

TEN_KILLS = """
from tests.storage.kills.trials import count_outcomes
print(*(left for each in count_outcomes(10).values() for left in each.elements()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_ten_kills_lose_nothing():
    command, root = [sys.executable, "-c", TEN_KILLS], Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert len(done.stdout.split()) == 10, done.stderr
    assert "failed" not in done.stdout, done.stderr
