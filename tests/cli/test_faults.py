"""Every command that writes, against a full disk, a read-only folder and a second run."""

import ctypes
import errno
import os
import shutil
import signal
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import gemel
from gemel.review import Review
from gemel.storage import disk
from gemel.storage.atomic import atomic_folder, lock_output
from gemel.storage.saved_folder import lock_folder

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has no such limits, modes or signals")

PRETRAIN = "pretrain pile.txt -o disk/out --steps 6 --threads 1 --option width=8"
FIT = "fit labels.csv --unlabelled pile.txt -o disk/out --steps 6 --threads 1"
FOLDERS = {
    "model": PRETRAIN,
    "classifier": "fit labels.csv --model {model} -o disk/out",
    "index": "index {model} pile.txt -o disk/out",
    "reuse": "reuse pile.txt labels.csv --model {model} -o disk/out",
}
OTHERS = {
    "predict": "predict {classifier} pile.txt -o disk/out.csv",
    "suggest": "suggest {model} pile.txt -n 9 -o disk/out.jsonl",
    "encode": "encode {model} pile.txt -o disk/out.npy",
    "word2vec": "export {model} --format word2vec -o disk/out.txt",
    "sentence-transformers": "export {model} --format sentence-transformers -o disk/out",
    "inspect": "inspect {model} -o disk/out.html",
    "review": "review found --export disk/out.csv",
}
WITH_PLOTS = ("classifier", "inspect")  # slow, and written in the same ways as the others


@pytest.fixture
def run(command, topics, write_csv, model_folder, classifier_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(disk, "LOCK_SECONDS", 0)
    for name in ("home", "disk"):
        Path(name).mkdir()
    rows = topics.rows(40, length=12)
    Path("pile.txt").write_text("\n".join(text for text, _ in rows))
    write_csv(Path("labels.csv"), ("text", "label"), rows[:8])
    paths = {"model": model_folder, "classifier": classifier_folder}
    return lambda line: command(*(word.format(**paths) for word in line.split()))


def on_disk():
    return {path: path.is_file() and path.read_bytes() for path in Path("disk").rglob("*")}


@contextmanager
def full(room):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextmanager
def bound_by_modes():
    """Root writes anywhere, unless its thread lays its capabilities down."""
    if os.geteuid():
        yield
        return
    if sys.platform != "linux":
        pytest.skip("Root can write anywhere")
    libc, header, usual = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, usual) == 0
    overriding_modes = 0b10
    assert libc.capset(header, (ctypes.c_uint32 * 6)(usual[0] & ~overriding_modes, *usual[1:])) == 0
    try:
        yield
    finally:
        libc.capset(header, usual)


@contextmanager
def read_only(root=Path("disk")):
    folders = [root, *filter(Path.is_dir, root.rglob("*"))]
    try:
        for each in folders:
            each.chmod(0o555)
        with bound_by_modes():
            yield
    finally:
        for each in folders:
            each.chmod(0o755)


@contextmanager
def another_run(holding):
    begun, done = threading.Event(), threading.Event()

    def hold():
        with pytest.raises(RuntimeError), holding:
            begun.set()
            done.wait()
            raise RuntimeError

    (thread := threading.Thread(target=hold)).start()
    try:
        assert begun.wait(60)
        yield
    finally:
        done.set()
        thread.join()


@pytest.mark.parametrize("name", [*FOLDERS, *OTHERS])
def test_each_fault_gives_one_message_and_loses_nothing(run, name):
    if name == "review":
        run(FOLDERS["reuse"].replace("disk/out", "found"))
    line = f"{(FOLDERS | OTHERS)[name]} --force"
    assert run(line).status == 0
    before, out = on_disk(), Path(line.split()[-2] if name in OTHERS else "disk/out")
    if name in FOLDERS:
        holding = lock_folder(out, name, force=True)
    else:
        holding = (atomic_folder if out.is_dir() else lock_output)(out, force=True)
    faults = [
        (full(0), (f"Cannot write to {out} ", "make room")),
        (full(100), ("make room",)),
        (read_only(), (f"Cannot write to {out} ", "permissions")),
        (another_run(holding), (f"Another run is writing to {out};",)),
    ]
    for fault, words in faults:
        with fault:
            result = run(line)
        assert result.refused(*words), result.err
        assert on_disk() == before
    assert name in WITH_PLOTS or run(line).status == 0


@pytest.mark.parametrize(
    "line",
    [
        "compare pile.txt --recipe fast --task labels.csv --labels-per-class 2 -o disk/out",
        "review disk/found --no-browser",
        "demo -o disk/out",
        PRETRAIN,
        FIT,
    ],
    ids=lambda line: line.split()[0],
)
def test_a_read_only_folder_is_met_before_the_work(run, line):
    if line.startswith("review"):
        run(FOLDERS["reuse"].replace("disk/out", "disk/found"))
    with read_only():
        result = run(line)
    assert result.refused("disk", "permissions") and len(result.err.splitlines()) == 1


def test_what_is_saved_is_read_without_writing(run):
    run(FOLDERS["reuse"])
    review = Review("disk/out")
    review.decide(review.reuse.matches[0], "accepted")
    for fault, words in ((read_only(), "can be written to"), (full(0), "make room")):
        with fault:
            with pytest.raises(gemel.GemelError, match=words):
                review.decide(review.reuse.matches[0], "rejected")
            assert [each.verdict for each in Review("disk/out").decisions().values()] == ["accepted"]


@contextmanager
def full_when(is_full, monkeypatch):
    """The disk takes small probes, and fails as a full network disk does: when a file is synced."""

    def sync(path, usual=disk.sync):
        if is_full(path):
            raise OSError(errno.ENOSPC, "No space left on device")
        usual(path)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "sync", sync)
        yield


def test_training_outlasts_checkpoints_that_fail_and_resumes_from_the_last_good_one(run, monkeypatch):
    line = f"{PRETRAIN} --checkpoint-every 0.000001s"
    with full_when(lambda path: path.is_file() and Path("disk/out/manifest.json").exists(), monkeypatch):
        result = run(line)
    assert result.err.count("Warning: Cannot write a checkpoint") == 1
    assert result.refused("disk/out (No space left on device); make room", "--resume")
    assert not gemel.load("disk/out").history.finished and not list(Path("home").glob("gemel*"))
    assert run(f"{line} --resume").status == run(f"{PRETRAIN} -o unbroken").status == 0
    assert np.array_equal(gemel.load("disk/out").encoder.rows, gemel.load("unbroken").encoder.rows)


def test_a_read_only_home_does_no_harm(run, monkeypatch):
    for name in ("XDG_CACHE_HOME", "GEMEL_CACHE"):
        monkeypatch.delenv(name, raising=False)
    with read_only(Path("home")):
        assert run(PRETRAIN).status == 0


@contextmanager
def terminated_at(step, monkeypatch):
    def listen(_, progress):
        if progress.step == step:
            signal.raise_signal(signal.SIGTERM)
            signal.raise_signal(signal.SIGTERM)  # as `timeout` does

    with monkeypatch.context() as patch:
        patch.setattr("gemel.progress._Display.__call__", listen)
        yield


def test_fit_keeps_its_pretraining_after_sigterm_or_a_full_disk(run, monkeypatch):
    with terminated_at(4, monkeypatch):
        assert run(FIT).status == 128 + signal.SIGTERM
    assert sum(stage.steps for stage in gemel.load("disk/out/.pretraining").history.stages) == 4
    assert run(f"{FIT} --seed 1").refused("another seed", "--force")
    shutil.copytree("disk/out", "disk/other")
    with terminated_at(2, monkeypatch):  # only a run that begins anew comes by there
        assert run(f"{FIT} --seed 1 --force -o disk/other").status == 128 + signal.SIGTERM
        assert run(FIT).status == 0
    assert not Path("disk/out/.pretraining").exists()
    with full_when(lambda path: ".pretraining" not in path.parts, monkeypatch):
        assert run(f"{FIT} -o disk/full").refused("disk/full (No space", "repeat the command")
    assert np.array_equal(
        gemel.load("disk/out").model_.encoder.rows, gemel.load("disk/full/.pretraining").encoder.rows
    )


def test_an_unfinished_run_is_not_taken_for_an_old_model(run, monkeypatch):
    with terminated_at(4, monkeypatch):
        assert run(PRETRAIN).status == 128 + signal.SIGTERM
    assert run(PRETRAIN).refused("unfinished", "--resume")


def test_a_run_whose_output_lies_in_its_input_can_be_resumed(run, monkeypatch):
    shutil.copy("pile.txt", "disk")
    line = PRETRAIN.replace("pile.txt", "disk")
    with terminated_at(4, monkeypatch):
        run(line)
    assert run(f"{line} --resume").status == 0
    for again in ("", "--force"):
        assert "Indexed 1 " in run(f"index disk/out disk -o disk/index {again}").out
    assert run("index disk/out disk/index -o disk/index --add").refused("would replace the input")


@pytest.mark.parametrize("number", ["SIGTERM", "SIGHUP"])
def test_an_ended_command_leaves_no_litter(run, monkeypatch, number):
    usual = signal.signal(number := signal.Signals[number], signal.SIG_DFL)  # nohup would ignore it
    monkeypatch.setattr("gemel.storage.atomic.sync", lambda _: signal.raise_signal(number))
    try:
        assert run(OTHERS["encode"]).status == 128 + number
    finally:
        assert signal.signal(number, usual) == signal.SIG_DFL
    assert not on_disk()
