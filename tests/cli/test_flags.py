import os

import pytest
import typer
from typer.testing import CliRunner

from gemel import Reading
from gemel.cli import options as flags
from gemel.cli.options import MEDIA, reads


@pytest.fixture
def seen():
    """What a command is given for some flags, or None if they are refused."""
    application, calls = typer.Typer(), []

    @application.command()
    @reads("label", *MEDIA)
    def command(*, reading: "Reading", threads: flags.Threads = None) -> None:
        calls.append((reading, os.environ.get("OMP_NUM_THREADS")))

    return lambda line: None if CliRunner().invoke(application, line).exit_code else calls[-1]


def test_the_flags_for_reading_arrive_as_python_would_give_them(seen):
    assert seen("")[0] == Reading()
    reading, _ = seen("--text body --label a --label b --skip-bad --document line")
    assert reading == Reading(text="body", label=["a", "b"], skip_bad=True, document="line")
    assert (reading.text, reading.labels) == (("body",), ("a", "b"))
    assert seen("--set author") is None
    assert seen("--document page") is None


def test_threads_hold_the_libraries_for_one_command_only(seen, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    monkeypatch.delenv("RAYON_NUM_THREADS", raising=False)
    assert (seen("--threads 3")[1], seen("")[1]) == ("3", "7")
    assert "RAYON_NUM_THREADS" not in os.environ
