import errno
import json
import subprocess
import sys

import pytest

import gemel
from gemel.cli.app import COMMANDS
from gemel.cli.printing import say_json, say_table


def test_help_imports_no_heavy_library():
    names = [[], *([command] for command in COMMANDS)]
    script = f"""
import contextlib, sys
from gemel.cli import main
for name in {names}:
    with contextlib.suppress(SystemExit):
        main([*name, "--help"])
assert not {{"numpy", "pydantic", "numba", "sklearn", "torch"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.count("Usage: gemel") == len(names)


def test_version(command):
    assert command("--version").out.strip() == f"gemel {gemel.__version__}"


def test_an_error_is_one_inert_line_on_any_console(command):
    result = command("similar", "no\x1b[31m[bold]\n雨", "word", encoding="ascii")
    assert result.refused(r"no\u001b[31m[bold]\n\u96e8", "does not exist")
    assert len(result.err.splitlines()) == 1


@pytest.mark.parametrize(
    ("trouble", "status", "words"),
    [(OSError(errno.ENOSPC, "No space left on device"), 2, "No space left"), (KeyboardInterrupt(), 130, "")],
)
def test_a_full_disk_and_ctrl_c_end_calmly(command, monkeypatch, trouble, status, words):
    def fail(_):
        raise trouble

    monkeypatch.setattr("gemel.model.as_model", fail)
    result = command("similar", "model", "word")
    assert result.status == status
    assert words in result.err


def test_a_closed_pipe_ends_calmly(classifier_folder, pile_file):
    arguments = [sys.executable, "-m", "gemel", "predict", classifier_folder, pile_file]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"file,line,text,prediction,confidence"
        process.stdout.close()
        errors = process.stderr.read()
    assert b"Traceback" not in errors
    assert b"Exception" not in errors


def test_tables_line_up_with_wide_letters(capsys):
    say_table(("word", "n"), [("雨", 1), ("a\tb", 2)])
    assert capsys.readouterr().out.splitlines() == ["word  n", "雨    1", r"a\tb  2"]


def test_json_is_strict_and_exact(capsys):
    say_json({"text": "雨\x1b", "score": float("nan")})
    assert json.loads(capsys.readouterr().out) == {"text": "雨\x1b", "score": None}
