"""Kills pretrain, fit, index, reuse and review at random moments, and checks what is left. Needs `fork`.

Half of the kills fall at a random time of the run, and half just before one of its changes to the disk.
After each, the folder must open as the whole old thing, the whole new one or a checkpoint, beside no table
or page of another. The next run must then succeed unaided, give what an unbroken run gives, byte for byte
but for the times, and leave no draft. After SIGTERM there must be no draft even before that.
"""

import os
import random
import shutil
import signal
import sys
import tempfile
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

# A fork takes no threads with it, so the libraries must start none.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")

from gemel.storage.manifest import DATA_FILE, MANIFEST
from tests.storage.kills.forking import LOG, Blow, run_forked, run_here
from tests.storage.kills.jobs import ANSWERED, OUT, Saved, jobs, write_inputs

EARLIER, TEMPORARY, CACHE = Path("earlier"), Path("temporary"), Path("cache")
OUTCOMES = ("old", "checkpoint", "new", "failed")


def trials(job, kills, number, draw):
    """What each kill left."""
    shutil.rmtree(OUT, ignore_errors=True)
    shutil.rmtree(EARLIER, ignore_errors=True)
    if job.earlier:
        _warm(job.earlier)
        shutil.copytree(OUT, EARLIER)
    old = Saved.read()
    if job.beside:
        import gemel.review.app  # noqa: F401
    else:
        _warm(job.command)
    _reset()
    unbroken = run_forked(job.command, beside=job.beside)
    assert unbroken.status == 0, LOG.read_text()
    new = Saved.read()
    for by_time in (draw.random() < 0.5 for _ in range(kills)):
        status = 0
        while not status:  # a run that ended before its blow does not count
            _reset()
            moment = draw.uniform(0, unbroken.seconds), draw.randrange(unbroken.changes)
            blow = Blow(number, seconds=moment[0]) if by_time else Blow(number, change=moment[1])
            status = run_forked(job.command, blow, job.beside).status
        try:
            assert status in (-number, 128 + number), f"the status was {status}"
            assert "Traceback" not in LOG.read_text()
            left = job.check_cut(old, new)
            assert number == signal.SIGKILL or not [*_litter(), *TEMPORARY.glob("gemel*")], _litter()
            assert run_forked(f"{job.command} {job.again}", beside=job.beside).status == 0
            job.check_finished(new)
            assert not _litter() and not (OUT / ".pretraining").exists(), _litter()
        except Exception as error:
            print(f"{job.name}, {blow}: {error!r}\n{LOG.read_text()}", file=sys.stderr)
            left = "failed"
        yield left


def _warm(command):
    """In this process, so that its forks need not import or compile."""
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as said:
        assert run_here(command) == 0, said.getvalue()


def _reset():
    for folder in (OUT, CACHE, TEMPORARY):
        shutil.rmtree(folder, ignore_errors=True)
    TEMPORARY.mkdir()
    ANSWERED.unlink(missing_ok=True)
    if EARLIER.exists():
        shutil.copytree(EARLIER, OUT)


def _litter():
    named = (OUT / MANIFEST).read_text() if (OUT / MANIFEST).exists() else ""
    unnamed = [file for file in OUT.glob("*") if DATA_FILE.fullmatch(file.name) and file.name not in named]
    hidden = [file for file in OUT.rglob(".*") if file.name not in (".lock", ".pretraining")]
    return [*unnamed, *hidden]


def count_outcomes(kills, signal_name="SIGKILL", seed=0, only=""):
    """Return a `Counter` of `OUTCOMES` for each job whose name begins with `only`, or one of them.

    It needs a new process.
    """
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
    draw, every, counts = random.Random(seed), jobs(), {}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        TEMPORARY.mkdir()
        tempfile.tempdir = str(TEMPORARY.resolve())
        os.environ["GEMEL_CACHE"] = os.environ["XDG_CACHE_HOME"] = str(CACHE.resolve())
        write_inputs()
        _warm(every[0].command.replace("-o out", "-o model"))
        chosen = [job for job in every if job.name.startswith(only)]
        for place, job in enumerate(chosen):
            share = len(range(place, kills, len(chosen)))
            counts[job.name] = Counter(trials(job, share, signal.Signals[signal_name], draw))
    return counts
