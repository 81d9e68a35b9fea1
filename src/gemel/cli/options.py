"""The arguments and flags that several commands share. See `printing` and `outputs` for their results."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from gemel.read import Reading


class Unit(StrEnum):
    auto = "auto"
    file = "file"
    line = "line"
    paragraph = "paragraph"


Data = Annotated[
    list[Path], Argument(metavar="DATA", help="Files, folders or patterns; - is standard input.")
]
ModelPath = Annotated[str, Argument(metavar="MODEL", help="A model's or a classifier's folder, or hf:NAME.")]

Text = Annotated[
    list[str] | None, Option("--text", metavar="COLUMN", help="The text column; repeat it to join several.")
]
Label = Annotated[str | None, Option("--label", metavar="COLUMN", help="The label column.")]
Labels = Annotated[
    list[str] | None,
    Option("--label", metavar="COLUMN", help="The label column; repeat it to learn several."),
]
Set = Annotated[
    str | None,
    Option("--set", metavar="COLUMN", help="The column that names each row's set; or file, or folder."),
]
Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="The sheet of a workbook.")]
Encoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="Such as cp1252; found if not given.")
]
Document = Annotated[
    Unit,
    Option(
        "--document",
        show_default=False,
        help="One text of plain text. By default a file in a folder, and a line of a file named directly.",
    ),
]

Budget = Annotated[
    str | None, Option("--budget", metavar="TIME", help="The most time to train for: 30s, 10m, 2h.")
]
Steps = Annotated[
    int | None, Option("--steps", metavar="N", help="Train for exactly so many steps, in place of a budget.")
]
RecipeName = Annotated[
    str | None, Option("--recipe", metavar="NAME|FILE", help="A recipe's name, or a TOML file.")
]
Merge = Annotated[
    str,
    Option("--merge", metavar="NAME", help="How a set's vectors become one: mean, mean-var, minmax or all."),
]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, max=2**32 - 1, help="Fixes what is random.")]
Threads = Annotated[int | None, Option("--threads", metavar="N", min=1, help="By default, every core.")]
Device = Annotated[str, Option("--device", metavar="NAME", help="auto, cpu, cuda or mps.")]

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Force = Annotated[bool, Option("--force", help="Replace an earlier output of gemel's.")]


def reading_of(
    text: list[str] | None,
    sheet: str | None,
    encoding: str | None,
    document: Unit,
    *,
    label: str | list[str] | None = None,
    set: str | None = None,
) -> "Reading":
    from gemel.read import Reading

    labels = tuple(label) if isinstance(label, list) else label
    return Reading(tuple(text or ()), labels, sheet, encoding, document.value, set=set)
