"""`gemel reuse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gemel.cli import options as flags
from gemel.cli.printing import say, say_json, say_table, shorten
from gemel.errors import GemelError
from gemel.workflows.outputs import check_apart

if TYPE_CHECKING:
    from gemel.data import Reading
    from gemel.reuse import Reuse

SHOWN_MATCHES, SHOWN_CHARACTERS = 5, 60


@flags.reads()
def reuse(
    books: Annotated[
        list[Path],
        Argument(
            metavar="SOURCES TARGETS",
            help="What is quoted, then the books that quote it: each a file, a folder or a pattern.",
        ),
    ],
    out: Annotated[Path, Option("-o", "--out", metavar="OUT", help="The folder to write.")],
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="By default one is pretrained on the books.")
    ] = None,
    background: Annotated[
        list[Path] | None,
        Option("--background", metavar="DATA", help="Mark the matches that also stand in these texts."),
    ] = None,
    top: Annotated[
        int | None,
        Option("--top", metavar="N", min=1, help="Keep the best N of all, not the best of each book."),
    ] = None,
    query: Annotated[
        str | None, Option("--query", metavar="PHRASE", help="Search for this; SOURCES may then be left out.")
    ] = None,
    keywords: Annotated[
        Path | None, Option("--keywords", metavar="FILE", help="Names, one a line; each use is a match.")
    ] = None,
    further: Annotated[
        list[Path] | None, Option("--further", metavar="DATA", help="More text to pretrain on.")
    ] = None,
    pipeline: Annotated[
        str, Option("--pipeline", metavar="NAME", help="alignment, or dissertation for that of Bryan (2021).")
    ] = "alignment",
    budget: flags.Budget = None,
    steps: flags.Steps = None,
    *,
    reading: "Reading",
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Find quotations and allusions."""
    from gemel.report.reuse import find_and_save
    from gemel.reuse.saving import PAGE

    if len(books) not in ((2,) if query is None else (1, 2)):
        raise GemelError(
            f"gemel reuse takes two paths, SOURCES and TARGETS, not {len(books)}; "
            "name two files or folders, and put a pattern in quotes."
        )
    check_apart(out, [*books, *(background or ()), *(further or ())])
    found = find_and_save(
        books[0] if len(books) == 2 else None,
        books[-1],
        out,
        force=force,
        model=model,
        background=background,
        top=top,
        query=query,
        further=further,
        pipeline=pipeline,
        keywords=keywords or (),
        budget=budget,
        steps=steps,
        seed=seed,
        threads=threads,
        progress=True,
        reading=reading,
        distributed=True,
    )
    if json:
        say_json({"out": out, "page": out / PAGE, "matches": len(found.matches), "counts": found.counts})
    else:
        _summarise(found, out, is_calibrated=pipeline == "alignment" and not (query or keywords))


def _summarise(found: "Reuse", out: Path, *, is_calibrated: bool) -> None:
    from gemel.reuse.find import LEFT_OUT
    from gemel.reuse.saving import PAGE

    if not found.matches:
        searched = ", ".join(f"{name}: {count:,}" for name, count in found.counts.items())
        hint = " --top N lists those left out." if LEFT_OUT in found.counts else ""
        say(f"Found no reuse ({searched}).{hint}")
        return
    rows = (
        (
            f"{match.score:.1f}",
            match.source.reference,
            match.target.reference,
            shorten(match.target.text, SHOWN_CHARACTERS),
        )
        for match in found.matches[:SHOWN_MATCHES]
    )
    say_table(("Score", "Source", "Target", "Words"), rows)
    say(f"Wrote {len(found.matches):,} match{'es' * (len(found.matches) > 1)} to {out / 'matches.csv'}")
    if is_calibrated and (likely := sum(match.score > 0 for match in found.matches)):
        say(f"Likely quotations among them, which score above 0: {likely:,}.")
    elif is_calibrated:
        say("Found no clear reuse: unrelated books have matches as good as these.")
    say(f"Read them in {out / PAGE}, or accept and reject them with: gemel review {out}")
