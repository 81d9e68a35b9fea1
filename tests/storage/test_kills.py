import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "kills.py"


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_ten_kills_lose_nothing():
    done = subprocess.run([sys.executable, SCRIPT, "--kills", "10"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "| all | 10 |" in done.stdout
