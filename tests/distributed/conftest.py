import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def torchrun():
    """Starts two real ranks, which meet on a free port of the loopback interface."""

    def start(*arguments, cwd=None, layout=("--standalone", "--nproc-per-node=2")):
        command = [sys.executable, "-m", "torch.distributed.run", "--local-addr=127.0.0.1", *layout]
        pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([*command, *map(str, arguments)], cwd=cwd, text=True, **pipes)

    return start
