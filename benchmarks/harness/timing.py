"""The time of a call, of calls that take turns, and of a process."""

import os
import subprocess
import sys
import time

import numpy as np

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")


def timed(work, *arguments, **keywords):
    """Return the result of calling `work`, and its seconds."""
    start = time.perf_counter()
    return work(*arguments, **keywords), time.perf_counter() - start


def count_seconds(work, *arguments):
    return timed(work, *arguments)[1]


def take_turns(*measures, rounds):
    """Call each measure once a round, so that all meet the same load. Return (measures, rounds) results."""
    return np.array([[measure() for measure in measures] for _ in range(rounds)]).T


def measure_python(*arguments):
    """Run Python on one thread. Return its wall seconds, processor seconds and peak GB, on Linux."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | ONE_THREAD, stdout=sys.stderr) as process:
        (_, status, usage), seconds = timed(os.wait4, process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
