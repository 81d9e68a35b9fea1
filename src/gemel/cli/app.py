"""The table of commands, and what becomes of errors, warnings and Ctrl-C."""

import sys
import warnings
from collections.abc import Callable, Sequence
from typing import NoReturn

import typer

import gemel
from gemel.cli.demo import demo
from gemel.cli.encode import encode
from gemel.cli.evaluate import evaluate
from gemel.cli.export import export
from gemel.cli.fit import fit
from gemel.cli.index import index
from gemel.cli.predict import predict
from gemel.cli.pretrain import pretrain
from gemel.cli.printing import note, say
from gemel.cli.search import search
from gemel.cli.similar import similar
from gemel.errors import GemelError, GemelWarning

COMMANDS: tuple[Callable[..., None], ...] = (
    demo,
    fit,
    predict,
    pretrain,
    encode,
    similar,
    index,
    search,
    evaluate,
    export,
)
USER_ERROR, INTERRUPTED = 2, 130
HELP = """Pretrain a small encoder on your own text, then classify from a few labels and search.

Start with: gemel fit labels.csv --unlabelled pile/ -o classifier
"""


def _application() -> typer.Typer:
    application = typer.Typer(
        help=HELP,
        epilog="gemel COMMAND --help lists a command's flags, and gemel --version shows the version.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for command in COMMANDS:
        application.command()(command)
    return application


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit. Typer itself ends quietly on a broken pipe."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments == ["--version"]:  # to parse such an option, Typer would import pydantic even for --help
        say(f"gemel {gemel.__version__}")
        sys.exit(0)
    with warnings.catch_warnings():
        _show_warnings_plainly()
        try:
            _application()(arguments, prog_name="gemel")
        except GemelError as error:
            _fail(str(error))
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            _fail(f"{place}{error.strerror or error}; check the path, its permissions and the free space.")
        except MemoryError:
            _fail("There is not enough memory; close other programs or give less data.")
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)


def _show_warnings_plainly() -> None:
    """Each of gemel's warnings becomes one line, once; those of other libraries are left alone."""
    usual, shown = warnings.showwarning, set()

    def show(message: Warning | str, category: type[Warning], *place: object) -> None:
        if not issubclass(category, GemelWarning):
            usual(message, category, *place)  # type: ignore[arg-type]
        elif str(message) not in shown:
            shown.add(str(message))
            note(f"Warning: {message}")

    warnings.simplefilter("always", GemelWarning)
    warnings.showwarning = show  # type: ignore[assignment]


def _fail(message: str) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(USER_ERROR)
