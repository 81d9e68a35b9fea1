"""`gemel review`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gemel.cli import options as flags
from gemel.cli.printing import note, say, say_json


def review(
    out: Annotated[Path, Argument(metavar="OUT", help="A folder that gemel reuse wrote.")],
    port: flags.Port = None,
    no_browser: flags.NoBrowser = False,
    export: Annotated[
        Path | None,
        Option("--export", metavar="FILE", help="Write the decisions to a .csv or .jsonl file, and stop."),
    ] = None,
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Accept or reject quotations in a browser."""
    from gemel.review import Review

    if export:
        count = Review(out).export(export, force=force)
        if json:
            say_json({"out": export, "rows": count})
        else:
            say(f"Wrote {count:,} decision{'s' * (count != 1)} to {export}.")
        return

    from gemel.review import serve

    def announce(address: str) -> None:
        say_json({"address": address}) if json else say(address)
        note("Review at that address, and keep it to yourself. Each decision is saved at once; Ctrl-C stops.")

    serve(Review(out), port=port, browser=not no_browser, ready=announce)
