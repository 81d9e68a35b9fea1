"""The arguments and flags that several commands share. Those for reading files arrive as one `Reading`."""

import inspect
import os
import tomllib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from gemel.errors import GemelError

# BLAS, OpenMP, Arrow and tokenizers read these when they start, which is after the flags are parsed.
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",
)

Command = Callable[..., None]

# By the fields of `Reading`: the type, what the value is called, and the help.
READING_FLAGS: dict[str, tuple[Any, str | None, str]] = {
    "text": (list[str] | None, "COLUMN", "The text column; repeat it to join several."),
    "label": (list[str] | None, "COLUMN", "The label column; repeat it for several."),
    "tags": (str | None, "COLUMN", "A column with any number of tags a row, such as a;b, or [] for none."),
    "raw_labels": (bool, None, "Take each label cell as a class, with none merged or refused."),
    "set": (str | None, "COLUMN", "The column that names each row's set; or file, or folder."),
    "visit": (str | None, "COLUMN", "Merge each of a set's visits apart, in order."),
    "path": (str | None, "COLUMN", "The column that names the images or sounds."),
    "skip_bad": (bool, None, "Go on without the images or sounds that cannot be read, and list them."),
    "sheet": (str | None, "NAME", "The sheet of a workbook."),
    "encoding": (str | None, "NAME", "Such as cp1252; found if not given."),
    "document": (
        str | None,
        "file|line|paragraph",
        "One text of plain text. By default a file in a folder, and a line of a file named directly.",
    ),
}
ALWAYS = ("text", "sheet", "encoding", "document")
MEDIA = ("path", "skip_bad")


def _limit_threads(context: Context, threads: int | None) -> int | None:
    """Set the libraries' thread limits in the environment until the command ends, and return `threads`."""

    def restore() -> None:
        for name in THREAD_VARIABLES:
            del os.environ[name]
        os.environ.update(before)

    if threads:
        before = {name: os.environ[name] for name in THREAD_VARIABLES if name in os.environ}
        os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))
        context.call_on_close(restore)
    return threads


Data = Annotated[
    list[Path], Argument(metavar="DATA", help="Files, folders or patterns; - is standard input.")
]
ModelPath = Annotated[str, Argument(metavar="MODEL", help="A model's or a classifier's folder, or hf:NAME.")]

Budget = Annotated[
    str | None, Option("--budget", metavar="TIME", help="The most time to train for: 30s, 10m, 2h.")
]
Steps = Annotated[
    int | None, Option("--steps", metavar="N", help="Train for exactly so many steps, in place of a budget.")
]
RecipeName = Annotated[
    str | None, Option("--recipe", metavar="NAME|FILE", help="A recipe's name, or a TOML file.")
]
Published = Annotated[
    str | None,
    Option("--published", metavar="NAME", help="auto or hf:NAME: download a model, and use it beside yours."),
]
Teacher = Annotated[
    str | None,
    Option("--teacher", metavar="NAME", help="auto or hf:NAME: download a model, learn from it, drop it."),
]
Merge = Annotated[
    str,
    Option("--merge", metavar="NAME", help="How a set's vectors become one: mean, mean-var, minmax or all."),
]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, max=2**32 - 1, help="Fixes what is random.")]
Threads = Annotated[
    int | None,
    Option("--threads", metavar="N", min=1, callback=_limit_threads, help="By default, every core."),
]
Device = Annotated[str, Option("--device", metavar="NAME", help="auto, cpu, cuda or mps.")]

Models = Annotated[
    list[str] | None,
    Option("--model", metavar="MODEL", help="A model, classifier or hf:NAME to use; may be repeated."),
]
Port = Annotated[
    int | None,
    Option("--port", metavar="N", min=1, max=65535, help="By default 8643, or else a free one."),
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Do not open the page.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Force = Annotated[bool, Option("--force", help="Replace an earlier output of gemel's.")]


def parse_options(options: list[str] | None) -> dict[str, object]:
    """Return the recipe settings that `--option KEY=VALUE` gives, by key."""
    return dict(map(_parse_option, options or ()))


def _parse_option(option: str) -> tuple[str, object]:
    """Return the key and its value: TOML, or else a string. `only_words=@FILE` reads a list of words."""
    from gemel.data import Reading
    from gemel.data.decoding import read_lines
    from gemel.data.files import existing

    key, equals, value = (part.strip() for part in option.partition("="))
    if not (key and equals):
        raise GemelError(f"--option {option} is not KEY=VALUE; write it like width=128.")
    if key.endswith("only_words") and not value.startswith("["):
        if not value.startswith("@"):
            raise GemelError(f"--option {option} gives no list; name a file of words, as {key}=@words.txt.")
        lines = (line for path in existing([value[1:]]) for line in read_lines(path, Reading()))
        if not (words := [word for line in lines for word in line.split()]):
            raise GemelError(f"{value[1:]} holds no words; write one a line.")
        return key, words
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def reads(*further: str) -> Callable[[Command], Command]:
    """Return a decorator that shows Typer the usual flags, and these `further` ones, for `reading`."""
    further += ("raw_labels",) if "label" in further else ()
    names = [name for name in READING_FLAGS if name in (*ALWAYS, *further)]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(*arguments: Any, **given: Any) -> None:
            from gemel.data import Reading

            said = {name: value for name in names if (value := given.pop(name, None))}
            command(*arguments, reading=Reading(**said), **given)

        shown = [
            parameter
            for own in inspect.signature(command).parameters.values()
            for parameter in (map(_parameter, names) if own.name == "reading" else [own])
        ]
        with_flags.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
        return with_flags

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    kind, metavar, help = READING_FLAGS[name]
    option = Option(f"--{name.replace('_', '-')}", metavar=metavar, help=help)
    default = False if kind is bool else None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )
