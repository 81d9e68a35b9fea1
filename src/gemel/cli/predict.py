"""`gemel predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gemel.cli import options as flags
from gemel.cli.printing import note, say, say_json
from gemel.workflows.outputs import check_file

if TYPE_CHECKING:
    from gemel.data import Reading

OUT_HELP = "A .csv, .tsv or .jsonl file, or for PAN's authors a folder; by default standard output."


@flags.reads("set", *flags.MEDIA)
def predict(
    classifier: Annotated[Path, Argument(metavar="CLASSIFIER", help="A folder that gemel fit wrote.")],
    data: flags.Data,
    out: Annotated[Path | None, Option("-o", "--out", metavar="OUT", help=OUT_HELP)] = None,
    min_confidence: Annotated[
        float,
        Option("--min-confidence", metavar="P", min=0, max=1, help="Leave less sure predictions empty."),
    ] = 0,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column with the probability of each class.")
    ] = False,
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
    """Add a prediction and its confidence to each row or set."""
    import gemel

    out = None if out == Path("-") else out
    if out:
        check_file(out, data)
    predictions = gemel.predict(
        classifier,
        data,
        min_confidence=min_confidence,
        probabilities=probabilities,
        explain=explain,
        heat_maps=heat_maps,
        reading=reading,
        force=force,
    )
    if json and not out:
        for row in predictions:
            say_json(row)
        return
    count, counts = predictions.save(out), predictions.counts
    are_answers = out and out.is_dir()
    if json:
        say_json({"out": out, "rows": count, **({} if are_answers else counts)})
    elif are_answers:
        say(f"Wrote {count:,} answers to {out}")
    elif out:
        reasons = {"unsure": counts["unsure"], f"without {predictions.kind}": counts["empty"]}
        gaps = " and ".join(f"{rows:,} {reason}" for reason, rows in reasons.items() if rows)
        say(f"Wrote {count:,} rows to {out}{f' (no prediction for {gaps})' if gaps else ''}")
    if counts["unfamiliar"] and not json:
        note(f"Unfamiliar rows, unlike any that were labelled: {counts['unfamiliar']:,} of {count:,}.")
