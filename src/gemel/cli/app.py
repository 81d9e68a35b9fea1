"""The entry point: the table of commands, and the handling of errors, warnings, Ctrl-C and SIGTERM."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from importlib import import_module
from typing import NoReturn

import typer

import gemel
from gemel.cli.printing import note, say
from gemel.distributed import ALONE, Ranks, SharedError
from gemel.errors import GemelError, GemelWarning
from gemel.signals import exit_on_termination

# Each is the function of that name in the module of that name.
COMMANDS = (
    *("demo", "label", "fit", "predict", "suggest", "pretrain", "encode", "similar", "index", "search"),
    *("reuse", "review", "evaluate", "compare", "inspect", "export"),
)
DISTRIBUTED_COMMANDS = ("pretrain", "encode", "reuse")
USER_ERROR, INTERRUPTED = 2, 130
HELP = """Pretrain a small encoder on your own text, then classify from a few labels and search.

With no labels yet: gemel label pile.csv -o work

With some: gemel fit labels.csv --unlabelled pile/ -o classifier

gemel COMMAND --help lists a command's flags, and gemel --version shows the version.
"""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit. Typer itself ends quietly on a broken pipe."""
    # PyTorch's threads would spin while they wait, and be ten times slower beside another busy program.
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if arguments is None:  # in a process of its own, where collecting garbage takes a fifth of the imports
        gc.set_threshold(100_000)
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    command = arguments[0] if arguments and arguments[0] in COMMANDS else None
    may_distribute = "TORCHELASTIC_RUN_ID" in os.environ or command in DISTRIBUTED_COMMANDS
    ranks = Ranks.from_environment() if may_distribute else ALONE
    quiet = nullcontext() if ranks.is_first else redirect_stdout(io.StringIO())
    with warnings.catch_warnings(), exit_on_termination(), quiet:
        _route_warnings(ranks)
        try:
            _run(command, arguments, ranks)
        except SharedError as error:
            if ranks.local_rank:
                sys.exit(USER_ERROR)
            _fail(str(error))
        except GemelError as error:
            _fail(str(error))
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            _fail(f"{place}{error.strerror or error}; check the path, its permissions and the free space.")
        except MemoryError:
            _fail("There is not enough memory; close other programs or give less data.")
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)


def _run(command: str | None, arguments: list[str], ranks: Ranks) -> None:
    """Parse and run. A known `command` runs without the group, for which Typer would import pydantic."""
    if arguments == ["--version"]:
        say(f"gemel {gemel.__version__}")
        sys.exit(0)
    if ranks.size > 1 and command and command not in DISTRIBUTED_COMMANDS:
        raise SharedError(
            f"Only {', '.join(DISTRIBUTED_COMMANDS)} share their work among ranks; run this without torchrun."
        )
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    application = typer.Typer(
        help=HELP,
        no_args_is_help=True,
        context_settings=settings,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in [command] if command else COMMANDS:
        application.command(context_settings=settings)(getattr(import_module(f"gemel.cli.{name}"), name))
    if command:
        application(arguments[1:], prog_name=f"gemel {command}")
    else:
        application(arguments, prog_name="gemel")


def _route_warnings(ranks: Ranks) -> None:
    """Print each of gemel's warnings once, as one line, and leave those of other libraries alone."""
    show_default, shown = warnings.showwarning, set()

    def show(message: Warning | str, category: type[Warning], *place: object) -> None:
        if not issubclass(category, GemelWarning):
            show_default(message, category, *place)  # type: ignore[arg-type]
        elif str(message) not in shown:
            shown.add(str(message))
            note(f"Warning: {message}")

    warnings.simplefilter("always" if ranks.is_first else "ignore", GemelWarning)
    warnings.showwarning = show  # type: ignore[assignment]


def _fail(message: str) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(USER_ERROR)
