"""The flags that say how files are read. A command gets them as one `Reading`."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

Command = Callable[..., None]

# By the fields of `Reading`: the type, what the value is called, and the help.
FLAGS: dict[str, tuple[Any, str | None, str]] = {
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


def reads(*further: str) -> Callable[[Command], Command]:
    """Shows Typer the usual flags, and these `further` ones, in place of the keyword `reading`."""
    further += ("raw_labels",) if "label" in further else ()
    names = [name for name in FLAGS if name in (*ALWAYS, *further)]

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
    kind, metavar, help = FLAGS[name]
    option = Option(f"--{name.replace('_', '-')}", metavar=metavar, help=help)
    default = False if kind is bool else None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )
