"""`gemel predict`."""

from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gemel.cli import answers
from gemel.cli import options as flags
from gemel.cli.outputs import check_file
from gemel.cli.printing import say, say_json
from gemel.cli.reading import MEDIA, reads
from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.data import Reading

OUT_HELP = "A .csv, .tsv or .jsonl file, or for PAN's authors a folder; by default standard output."


@reads("set", *MEDIA)
def predict(
    classifier: Annotated[Path, Argument(metavar="CLASSIFIER", help="A folder that gemel fit wrote.")],
    data: flags.Data,
    out: Annotated[Path | None, Option("-o", "--out", metavar="OUT", help=OUT_HELP)] = None,
    min_confidence: Annotated[
        float,
        Option("--min-confidence", metavar="P", min=0, max=1, help="Leave less sure predictions empty."),
    ] = 0,
    explain: Annotated[
        bool, Option("--explain", help="Add the words, and a set's items, that decided.")
    ] = False,
    heat_maps: Annotated[
        Path | None,
        Option("--heat-maps", metavar="FOLDER", help="Write a heat map on each deciding image or sound."),
    ] = None,
    *,
    reading: "Reading",
    threads: flags.Threads = None,
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Add a prediction and its confidence to each row, or give one for each set."""
    from gemel.api import load
    from gemel.classify import Classifier
    from gemel.storage.atomic import lock_output
    from gemel.storage.pan import write_answers
    from gemel.storage.tables import write_table

    out = None if out == Path("-") else out
    fitted = None if classifier.is_file() else load(classifier)
    if not isinstance(fitted, Classifier):
        raise GemelError(f"{classifier} holds no classifier; give first a folder that gemel fit wrote.")
    if out:
        check_file(out, data)
    if heat_maps and fitted.model_.kind == "text":
        raise GemelError("Heat maps are for images and sounds; --explain gives the deciding words.")
    if explain and not heat_maps and fitted.model_.kind != "text" and not (fitted.takes_sets_ or fitted.meta):
        raise GemelError(
            f"A single {fitted.model_.kind} is explained by its heat map; add --heat-maps FOLDER."
        )
    rows = answers.read_for(fitted, data, reading)
    if out and rows.are_authors and not out.suffix:
        if explain or min_confidence:
            raise GemelError(
                "PAN's answers have no room for --explain or --min-confidence; write a .csv file."
            )
        count = write_answers(out, answers.pan_answers(fitted, rows), force=force)
        return say_json({"out": out, "rows": count}) if json else say(f"Wrote {count:,} answers to {out}")
    fields = ("prediction", "confidence", *(answers.reason_fields(fitted, rows) if explain else ()))
    added = answers.added_columns(fitted, (*fields, "heat_map") if heat_maps else fields)
    columns = [*answers.renamed(rows.columns, added), *added]
    tally = Counter(answered=0, unsure=0, empty=0)
    with answers.heat_maps(heat_maps, force) as draw:
        results = answers.results(fitted, rows, min_confidence, explain, tally, draw)
        if json and not out:
            for result in results:
                say_json(dict(zip(columns, result, strict=True)))
            return None
        with lock_output(out, force=force) if out else nullcontext():
            count = write_table(out, columns, results)
    if json:
        say_json({"out": out, "rows": count, **tally})
    elif out:
        gaps = f" ({tally['unsure']:,} unsure and {tally['empty']:,} without {fitted.model_.kind} "
        gaps += "have no prediction)"
        say(f"Wrote {count:,} rows to {out}{gaps if count > tally['answered'] else ''}")
    return None
