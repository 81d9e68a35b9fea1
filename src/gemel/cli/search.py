"""`gemel search`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gemel.cli.options import Json
from gemel.cli.printing import note, say_json, say_table, shorten

if TYPE_CHECKING:
    from gemel.search.index import Hit

SHOWN_CHARACTERS = 200  # of a text, which may be a whole book


class By(StrEnum):
    vectors = "vectors"
    words = "words"
    both = "both"


def search(
    index: Annotated[Path, Argument(metavar="INDEX", help="A folder that gemel index wrote.")],
    query: Annotated[
        str, Argument(metavar="QUERY", help="The text, or the file of an image or sound, to look for.")
    ],
    k: Annotated[int, Option("-k", metavar="N", min=1, help="How many to list.")] = 10,
    by: Annotated[By, Option("--by", help="By meaning, by shared words, or by both.")] = By.vectors,
    effort: Annotated[
        int | None, Option("--effort", metavar="N", min=1, help="Candidates that an approximate index tries.")
    ] = None,
    json: Json = False,
) -> None:
    """List the indexed items nearest to a query."""
    from gemel.search.index import EFFORT, Index

    opened = Index.load(index)
    hits = opened.search(query, k, by=by.value, effort=effort or EFFORT)
    if not hits:
        note("Nothing was found.")
    if json:
        say_json(hits)
    elif hits:
        rows = ((f"{hit.score:.3f}", _format_place(hit), shorten(hit.text, SHOWN_CHARACTERS)) for hit in hits)
        say_table(("score", "place", "text" if opened.model.kind == "text" else "label"), rows)


def _format_place(hit: "Hit") -> str:
    return (hit.file or f"#{hit.position}") + (f":{hit.line}" if hit.line else "")
