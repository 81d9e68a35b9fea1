"""The table of commands, and what becomes of errors, warnings and Ctrl-C."""

import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, NoReturn

import typer

import gemel
from gemel.cli.printing import note, say
from gemel.cli.similar import similar
from gemel.errors import GemelError, GemelWarning

COMMANDS: tuple[Callable[..., None], ...] = (similar,)
USER_ERROR, INTERRUPTED = 2, 130


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"gemel {gemel.__version__}")
        raise typer.Exit


def _gemel(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Pretrain a small encoder on your own text, then classify from a few labels and search.

    Start with: gemel fit labels.csv --unlabelled pile/ -o classifier
    """


def _application() -> typer.Typer:
    application = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    application.callback()(_gemel)
    for command in COMMANDS:
        application.command()(command)
    return application


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit. Typer itself ends quietly on a broken pipe."""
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
