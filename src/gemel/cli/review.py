"""`gemel review`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gemel.cli import options as flags
from gemel.cli.printing import note, say


def review(
    out: Annotated[Path, Argument(metavar="OUT", help="A folder that gemel reuse wrote.")],
    port: Annotated[
        int | None, Option("--port", metavar="N", min=1, max=65535, help="By default, a free one.")
    ] = None,
    browser: Annotated[bool, Option("--browser/--no-browser", help="Open the page.")] = True,
    export: Annotated[
        Path | None,
        Option("--export", metavar="FILE", help="Write the decisions to a .csv or .jsonl file, and stop."),
    ] = None,
    force: flags.Force = False,
) -> None:
    """Accept or reject quotations in a browser."""
    from gemel.review import Review

    if export:
        count = Review(out).export(export, force=force)
        say(f"Wrote {count:,} decision{'s' * (count != 1)} to {export}.")
        return

    from gemel.review.server import serve

    def announce(address: str) -> None:
        say(address)
        note("Review at that address. Each decision is saved at once; Ctrl-C stops.")

    serve(Review(out), port=port, browser=browser, ready=announce)
