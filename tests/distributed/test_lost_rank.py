"""Two torchruns on loopback stand for two machines."""

import socket

import numpy as np

import gemel

ARGUMENTS = ("--steps", 40, "--option", "width=24", "--threads", 1)
# Rank 1 dies once. After the restart, both also train a model without a break.
DYING = """import os, pathlib, sys, gemel, gemel.cli
from gemel.table.stage import TableStage

def step(self, number, progress, usual=TableStage.step):
    if os.environ["RANK"] == "1":
        print(number, flush=True, file=open("steps", "a"))
        if number == 12 and not os.path.exists("died"):
            pathlib.Path("died").touch()
            os._exit(9)
    return usual(self, number, progress)

TableStage.step = step
try:
    gemel.cli.main()
except SystemExit as end:
    if end.code:
        raise
gemel.cli.main([word.replace("resumed", "unbroken") for word in sys.argv[1:]])
"""


def test_a_lost_rank_ends_the_run_and_the_restart_resumes_it(torchrun, pile_file, tmp_path):
    (tmp_path / "dying.py").write_text(DYING)
    with socket.create_server(("127.0.0.1", 0)) as free:
        endpoint = f"--rdzv-endpoint=127.0.0.1:{free.getsockname()[1]}"
    layout = ("--nnodes=2", "--rdzv-backend=c10d", endpoint, "--max-restarts=2", "--monitor-interval=2")
    command = ("dying.py", "pretrain", pile_file, "-o", "resumed", *ARGUMENTS)
    machines = [torchrun(*command, cwd=tmp_path, layout=layout) for _ in range(2)]
    try:
        out, errors = map("".join, zip(*(each.communicate(timeout=300) for each in machines), strict=True))
    finally:
        for each in machines:
            each.terminate()
    assert [each.returncode for each in machines] == [0, 0] and "Error: Another rank has ended" in errors, (
        errors
    )
    assert out.count("in resumed") == 1
    assert (tmp_path / "steps").read_text().split()[5:9] == ["10", "12", "12", "14"]
    resumed, unbroken = (gemel.load(tmp_path / name).encoder.rows for name in ("resumed", "unbroken"))
    assert np.array_equal(resumed, unbroken)
