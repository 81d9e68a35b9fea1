"""`gemel suggest`."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gemel.cli import options as flags
from gemel.cli.printing import note, say, say_json
from gemel.workflows.outputs import check_file

if TYPE_CHECKING:
    from gemel.data import Reading
    from gemel.workflows.suggest import Round

Options = Mapping[str, Sequence[object]]

OUT_HELP = "A .csv, .tsv or .jsonl file; by default standard output."


@flags.reads("label", "tags", "set", *flags.MEDIA)
def suggest(
    thing: Annotated[
        str, Argument(metavar="CLASSIFIER|MODEL", help="With a model, typical rows are chosen.")
    ],
    data: flags.Data,
    count: Annotated[int, Option("-n", metavar="N", min=1, help="How many rows, or sets.")] = 20,
    out: Annotated[Path | None, Option("-o", "--out", metavar="OUT", help=OUT_HELP)] = None,
    like: Annotated[
        str | None, Option("--like", metavar="CLASS", help="Find more of this class, such as a rare one.")
    ] = None,
    earlier: Annotated[
        list[Path] | None,
        Option("--earlier", metavar="FILE", help="An earlier round that is not beside OUT; may be repeated."),
    ] = None,
    *,
    reading: "Reading",
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Choose the rows most worth labelling, as a table to fill in."""
    import gemel
    from gemel.data.dataset import DRAWN, RANDOM
    from gemel.data.files import existing
    from gemel.data.streams import digest_files
    from gemel.storage.tables import write_table

    out, rounds = None if out == Path("-") else out, existing(earlier or ())
    if out:
        check_file(out, [*data, *rounds])
    opened = gemel.load(thing)
    chosen = gemel.suggest(
        opened,
        data,
        count,
        like=like,
        earlier=rounds,
        out=out,
        reading=reading,
        seed=seed,
        threads=threads,
        force=force,
    )
    noun = "sets" if chosen.is_sets else "rows"
    if chosen.found:
        note(f"Found earlier rounds: {', '.join(map(str, chosen.found))}.")
    if chosen.passed_over:
        note(f"Rows with a label or of an earlier round ({chosen.passed_over:,}) were passed over.")
    if chosen.size < count:
        note(f"Only {chosen.size:,} {noun} are left once blank ones and near-duplicates are set aside.")
    if not out:
        if json:
            for row in chosen.rows:
                say_json(row)
        else:
            write_table(None, chosen.columns, (list(row.values()) for row in chosen.rows))
        return
    labelled = [*chosen.partly_labelled, *chosen.earlier, out]
    pile = [path for path in existing(data) if path not in (Path("-"), *chosen.partly_labelled)]
    options: Options = {
        "--model": [thing],
        "--unlabelled": pile,
        **_reading_options(opened, chosen, reading),
        "-o": [out.with_name(f"{out.stem}-classifier")],
    }
    command, labels = _fit_command(labelled, options, skip_bad=reading.skip_bad), chosen.schema.labels
    if json:
        say_json({"out": out, "rows": chosen.size, "labels": labels, "command": command})
    else:
        where = " (one row of each set will do)" if chosen.is_sets else ""
        where += " (join tags with ; and write [] for none)" if chosen.schema.tags else ""
        lacks_labels = isinstance(opened, gemel.Classifier) and (
            len(labelled) == 1 or set(opened.file_digests_) - digest_files(labelled).keys()
        )
        others = ", with your other labelled files beside it" if lacks_labels else ""
        if any(row[DRAWN] == RANDOM for row in chosen.rows):
            note(f"The {RANDOM} {noun} will score the classifier; skip none, and keep the column {DRAWN}.")
        say(f"Wrote {chosen.size:,} {noun} to {out}. Fill in {', '.join(labels)}{where}, and fit{others}:")
        say(f"  {command}")


def _reading_options(opened: object, chosen: "Round", reading: "Reading") -> Options:
    """What `fit` must be told to read the table as its rows were read."""
    import gemel
    from gemel.data.columns import is_text_name

    schema = chosen.schema
    names_text = chosen.kind == "text" and (reading.text or not all(map(is_text_name, schema.text)))
    classifier = opened if isinstance(opened, gemel.Classifier) else gemel.Classifier()
    return {
        "--text": schema.text if names_text else (),
        "--label": () if schema.tags or schema.labels == ("label",) else schema.labels,
        "--tags": schema.labels if schema.tags else (),
        "--set": [schema.set],
        "--visit": [schema.visit],
        "--until": [classifier.until],
        "--meta": classifier.meta,
        "--path": [reading.path],
        "--sheet": [reading.sheet],
        "--document": [None if reading.document == "auto" else reading.document],
    }


def _fit_command(labelled: Sequence[object], options: Options, *, skip_bad: bool) -> str:
    """Quoted for this system's shell. A flag stands once for each of its values that is not empty."""
    flags = [word for flag, values in options.items() for each in values if each for word in (flag, each)]
    words = [*map(str, ["gemel", "fit", *labelled, *["--skip-bad"] * skip_bad, *flags])]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
