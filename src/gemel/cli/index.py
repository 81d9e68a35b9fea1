"""`gemel index`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gemel.cli import options as flags
from gemel.cli.printing import say, say_json
from gemel.errors import GemelError
from gemel.workflows.outputs import check_apart

if TYPE_CHECKING:
    from gemel.data import Reading


@flags.reads(*flags.MEDIA)
def index(
    model: flags.ModelPath,
    data: flags.Data,
    out: Annotated[Path, Option("-o", "--out", metavar="INDEX", help="The folder to write.")],
    add: Annotated[bool, Option("--add", help="Add to the index that is there; MODEL may be INDEX.")] = False,
    sentences: Annotated[bool, Option("--sentences", help="Index each sentence of a document.")] = False,
    approximate: Annotated[
        bool, Option("--approximate", help="Build a graph, for quick queries in a large collection.")
    ] = False,
    *,
    reading: "Reading",
    threads: flags.Threads = None,
    force: flags.Force = False,
    json: flags.Json = False,
) -> None:
    """Make texts, images or sounds searchable."""
    from gemel.search import Index
    from gemel.storage.saved_folder import lock_folder

    if add and not out.exists():
        raise GemelError(f"There is no index {out} to add to; leave out --add to make it.")
    check_apart(out, data)
    with lock_folder(out, "index", force=force or add):
        built = Index.load(out, model=model) if add else Index(model)
        built.threads, built.approximate, before = threads, approximate or built.approximate, len(built)
        added = built.add(data, sentences=sentences, reading=reading)
        if not len(built):
            raise GemelError(f"{', '.join(map(str, data))} holds no text to index; give files with text.")
        built.save(out)
    dropped, held = before + added - len(built), len(built)
    if json:
        counts = {"added": added, "dropped": dropped, "items": held}
        say_json({"out": out, **counts, "approximate": built.approximate})
    else:
        holds = f", which now holds {held:,}" if add else ""
        outdated = f" Dropped {dropped:,} whose files now have a new version." if dropped else ""
        say(f"Indexed {added:,} {built.model.kind}s in {out}{holds}.{outdated}")
