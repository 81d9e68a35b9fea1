"""`gemel search`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gemel.cli.options import Json
from gemel.cli.printing import note, say_json, say_table
from gemel.errors import GemelError

SHOWN_CHARACTERS = 200  # of a text, which may be a whole book


class By(StrEnum):
    vectors = "vectors"
    words = "words"
    both = "both"


def search(
    index: Annotated[Path, Argument(metavar="INDEX", help="A folder that gemel index wrote.")],
    query: Annotated[str, Argument(metavar="QUERY", help="The text to look for.")],
    k: Annotated[int, Option("-k", metavar="N", min=1, help="How many texts to list.")] = 10,
    by: Annotated[By, Option("--by", help="By meaning, by shared words, or by both.")] = By.vectors,
    effort: Annotated[
        int | None, Option("--effort", metavar="N", min=1, help="Candidates that an approximate index tries.")
    ] = None,
    json: Json = False,
) -> None:
    """List the indexed texts nearest to a query."""
    from gemel.search.index import EFFORT, Index
    from gemel.store import folder

    bundle = folder.load(index)
    if bundle.kind != "index":
        raise GemelError(f"{index} holds a saved {bundle.kind}; make an index with gemel index first.")
    hits = Index.from_bundle(bundle).search(query, k, by.value, effort=effort or EFFORT)
    if not hits:
        note("Nothing was found.")
    if json:
        say_json(hits)
    elif hits:
        places = (f"{hit.file}:{hit.line}" if hit.file else f"#{hit.position}" for hit in hits)
        rows = (
            (f"{hit.score:.3f}", place, _shown(hit.text)) for hit, place in zip(hits, places, strict=True)
        )
        say_table(("score", "place", "text"), rows)


def _shown(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= SHOWN_CHARACTERS else line[:SHOWN_CHARACTERS] + "..."
