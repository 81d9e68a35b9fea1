"""The flags for reading images and sounds."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from gemel.read.media import MediaReading

PathColumn = Annotated[
    str | None, Option("--path", metavar="COLUMN", help="The column that names the images or sounds.")
]
SkipBad = Annotated[
    bool, Option("--skip-bad", help="Go on without the images or sounds that cannot be read, and list them.")
]


def media_of(path: str | None, skip_bad: bool) -> "MediaReading":
    from gemel.read.media import MediaReading

    return MediaReading(path, skip_bad)
