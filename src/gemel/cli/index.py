"""`gemel index`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gemel.cli.options import (
    Data,
    Document,
    Encoding,
    Force,
    Json,
    ModelPath,
    Sheet,
    Text,
    Threads,
    Unit,
    reading_of,
)
from gemel.cli.printing import say, say_json
from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.search import Index


def index(
    model: ModelPath,
    data: Data,
    out: Annotated[Path, Option("-o", "--out", metavar="INDEX", help="The folder to write.")],
    add: Annotated[bool, Option("--add", help="Add to the index that is there; MODEL may be INDEX.")] = False,
    sentences: Annotated[bool, Option("--sentences", help="Index each sentence of a document.")] = False,
    approximate: Annotated[
        bool, Option("--approximate", help="Build a graph, for quick queries in a large collection.")
    ] = False,
    document: Document = Unit.auto,
    text: Text = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    threads: Threads = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Make texts searchable."""
    from gemel.search import Index
    from gemel.store.output import claim

    reading = reading_of(text, sheet, encoding, document)
    if add and not out.exists():
        raise GemelError(f"There is no index {out} to add to; leave out --add to make it.")
    if inside := [path for path in data if path != Path("-") and path.resolve() in out.resolve().parents]:
        raise GemelError(f"{out} lies inside the input {inside[0]}; name a folder outside it.")
    with claim(out, "index", force=force or add):
        built = _earlier(out, model) if add else Index(model)
        built.threads, built.approximate, before = threads, approximate or built.approximate, len(built)
        built.add(data, sentences=sentences, reading=reading)
        if len(built) == before:
            raise GemelError(f"{', '.join(map(str, data))} holds no text to index; give files with text.")
        built.save(out)
    added = len(built) - before
    if json:
        say_json({"index": out, "added": added, "texts": len(built), "approximate": built.approximate})
    else:
        say(f"Indexed {added:,} texts in {out}" + (f", which now holds {len(built):,}." if add else "."))


def _earlier(out: Path, model: Path) -> "Index":
    import numpy as np

    from gemel.model import as_model
    from gemel.search import Index
    from gemel.store import folder

    earlier = Index.from_bundle(folder.load(out))
    if model.resolve() != out.resolve():
        words = list(earlier.model.words)
        if not np.array_equal(as_model(model).encoder.encode(words), earlier.model.encoder.encode(words)):
            raise GemelError(f"{out} was made with another model than {model}; give {out} as the model.")
    return earlier
