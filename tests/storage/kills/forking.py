"""Running a command in a fork of this process, which has done the imports, and killing it on the way."""

import os
import sys
import threading
import time
import traceback
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from gemel.cli import main

LOG, CHANGES = Path("log"), Path("changes")
CHANGING = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "sqlite3.connect"}


@dataclass(frozen=True)
class Blow:
    """A signal, sent after so many `seconds` or else just before the command's nth `change` to the disk."""

    signal: int
    seconds: float | None = None
    change: int | None = None


@dataclass(frozen=True)
class Ending:
    status: int  # minus the signal, if that ended it
    seconds: float
    changes: int


def run_here(command):
    try:
        main(command.split())
    except SystemExit as end:
        return end.code or 0


def run_forked(command, blow=None, beside=None):
    """`beside` runs on a thread of the child. What the command prints goes to `LOG`."""
    sys.stdout.flush()
    LOG.write_text("")
    CHANGES.write_text("0")
    started = time.perf_counter()
    if not (child := os.fork()):
        status = 1
        try:
            status = _child(command, blow, beside)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    if blow and blow.seconds is not None:
        time.sleep(blow.seconds)
        os.kill(child, blow.signal)  # the number is still the child's, which has not been waited for
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return Ending(status, time.perf_counter() - started, int(CHANGES.read_text() or 0))


def _child(command, blow, beside):
    log = os.open(LOG, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    tally, numbers = os.open(CHANGES, os.O_WRONLY), count()

    def watch(event, arguments):
        if event in CHANGING or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            os.pwrite(tally, b"%d" % ((number := next(numbers)) + 1), 0)
            if blow and number == blow.change:
                os.kill(os.getpid(), blow.signal)

    sys.addaudithook(watch)
    if beside:
        threading.Thread(target=beside, daemon=True).start()
    return run_here(command)
