"""Follow each page as a reader would: its `console` and `python` blocks in order, in one folder.

Three rules make that quick and keep it offline. Whatever its budget, a stage of training ends after
`STEPS` steps. Seeds and folds are not repeated. And these lines are not run: installs (`pip`, `make`), and
the commands that download, serve a page or start ranks (`torchrun`), whose arguments must parse.
"""

import re
import shlex
import shutil
from importlib import import_module
from itertools import dropwhile
from pathlib import Path

import pytest

import gemel
from gemel.cli import main
from gemel.evaluation.compare import sweep, worker
from gemel.training.loop import Budget

STEPS = 2
ONCE = {"compare": ["--seeds", "1"], "fit": ["--repeats", "1"]}  # the last of a repeated flag counts
INSTALLERS = ("pip", "make")
VARIABLE = re.compile(r"[A-Z_]+=.*")


@pytest.fixture
def desk(invented, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(invented, tmp_path / "desk"))
    monkeypatch.setattr(
        Budget, "progress", lambda self, steps, _: steps / min(STEPS, self.steps) if self.steps else 1.0
    )
    monkeypatch.setattr(sweep, "train_in_subprocess", worker.train)  # another process has the usual budget
    demo = import_module("gemel.cli.demo")
    monkeypatch.setattr(demo, "_find_reviews", lambda: invented / "demo-reviews.csv")
    monkeypatch.setattr(demo, "TESTS_PER_CLASS", 5)


def typed(block):
    """The words of each line that follows a prompt. Other lines show output."""
    lines = block.replace("\\\n", " ").splitlines()
    return [shlex.split(line[2:], comments=True) for line in lines if line.startswith("$ ")]


def needs_the_outside(words):
    serves = words[:2] in (["gemel", "label"], ["gemel", "review"]) and "--export" not in words
    downloads = any(word.startswith(("hf:", "--published", "--teacher")) for word in words)
    return serves or downloads or words[0] == "torchrun"


def follow(words, commands, capsys):
    words = list(dropwhile(VARIABLE.fullmatch, words))
    if words[0] in INSTALLERS:
        return
    if needs_the_outside(words):
        name, *arguments = words[words.index("gemel") + 1 :]
        commands[name].make_context(name, arguments)
        return
    assert words[0] == "gemel", f"no rule says how to run {words[0]}"
    arguments, redirected = (words[1:-2], words[-1]) if words[-2] == ">" else (words[1:], None)
    is_unscored = arguments[:2] == ["fit", "--classes"]
    with pytest.raises(SystemExit) as end:
        main([*arguments, *(() if is_unscored else ONCE.get(arguments[0], ()))])
    printed = capsys.readouterr()
    assert end.value.code == 0, f"{shlex.join(words)}\n{printed.err}"
    if redirected:
        Path(redirected).write_text(printed.out, "utf-8")
    if "-o" in arguments:
        assert Path(arguments[arguments.index("-o") + 1]).exists()


@pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
@pytest.mark.usefixtures("desk")
def test_the_examples_run(page, commands, capsys):
    names = {}
    for language, code in page.blocks:
        capsys.readouterr()
        if language == "console":
            assert typed(code), f"no line has a prompt:\n{code}"
            for words in typed(code):
                follow(words, commands, capsys)
        elif language == "python":
            exec(compile(code, page.path.name, "exec"), names)
        elif language == "toml":
            Path("example.toml").write_text(code, "utf-8")
            assert gemel.Recipe.load("example.toml").resolve().stages
        else:
            assert not re.search(r"^(\$ )?gemel ", code, re.MULTILINE), "put commands in a console block"


def test_a_wrong_flag_is_noticed_even_in_a_line_that_is_not_run(commands, capsys):
    for line in ("gemel review found --prot 1", "torchrun --nnodes 2 -m gemel pretrain a -o b --prot 1"):
        with pytest.raises(Exception, match="--prot"):
            follow(line.split(), commands, capsys)
