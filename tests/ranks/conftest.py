import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def torchrun():
    """Starts two real ranks, which meet on a free port of the loopback interface."""

    def start(*arguments, cwd=None):
        command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
        pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(
            [*command, "--nproc-per-node=2", *map(str, arguments)], cwd=cwd, text=True, **pipes
        )

    return start
