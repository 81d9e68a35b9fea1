"""`gemel suggest`."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gemel.cli import answers
from gemel.cli import options as flags
from gemel.cli.next_fit import Options, fit_command, reading_options
from gemel.cli.outputs import check_file
from gemel.cli.printing import note, say, say_json
from gemel.cli.reading import MEDIA, reads
from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.classify import Suggestion
    from gemel.data import Reading, Row, Rows

OUT_HELP = "A .csv, .tsv or .jsonl file; by default standard output."


@reads("label", "set", *MEDIA)
def suggest(
    thing: Annotated[
        str, Argument(metavar="CLASSIFIER|MODEL", help="With a model, typical rows are chosen.")
    ],
    data: flags.Data,
    count: Annotated[int, Option("-n", metavar="N", min=1, help="How many rows, or sets.")] = 20,
    out: Annotated[Path | None, Option("-o", "--out", metavar="OUT", help=OUT_HELP)] = None,
    earlier: Annotated[
        list[Path] | None,
        Option("--earlier", metavar="FILE", help="An earlier round, to pass over; may be repeated."),
    ] = None,
    *,
    reading: "Reading",
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Choose the rows most worth labelling, as a table to fill in and give to fit."""
    from gemel.api import load
    from gemel.classify import Classifier
    from gemel.data.columns import matches
    from gemel.data.files import existing
    from gemel.data.media.rows import MediaRows
    from gemel.storage.atomic import lock_output
    from gemel.storage.tables import write_table

    out, rounds = None if out == Path("-") else out, existing(earlier or ())
    if out:
        check_file(out, [*data, *rounds])
    if isinstance(classifier := load(thing), Classifier):
        read = partial(answers.read_for, classifier, reading=reading)
        named = classifier.columns_.labels or (classifier.labels_ if len(classifier.labels_) > 1 else ())
        added = answers.added_columns(classifier, ("prediction", "confidence"))
    else:
        model = getattr(classifier, "model", classifier)
        read = partial(answers.read_as, model.kind, reading=reading)
        classifier, named, added = Classifier(model), (), []
    rows = read(data)
    labels = [(matches(name, rows.columns) or [name])[0] for name in reading.labels or named or ["label"]]
    with lock_output(out, force=force) if out else nullcontext():
        every = [row for row in rows if row.texts or not isinstance(rows, MediaRows)]
        labelled = [row for row in every if _has_label(row, labels)]
        unlabelled = _new(every, [*labelled, *(row for each in rounds for row in read([each]))], labels[0])
        found = classifier.set_params(seed=seed, threads=threads).suggest(
            answers.dataset_of(unlabelled, rows.are_sets), count
        )
        shown = _shown_columns(rows, labels)
        columns = [*labels, *answers.renamed(shown, added), *added]
        table = (
            line for each in found for line in _lines(unlabelled[each.row], each, rows, len(labels), shown)
        )
        if json and not out:
            for line in table:
                say_json(dict(zip(columns, line, strict=True)))
        else:
            write_table(out, columns, table)
    kind = "sets" if rows.are_sets else "rows"
    if len(found) < count:
        note(f"Only {len(found):,} {kind} are left once blank ones and near-duplicates are set aside.")
    if not out:
        return
    given = [each for each in existing(data) if each != Path("-")]
    files = {Path(row.file) for row in labelled}
    partly = [each for each in given if any(len(given) == 1 or file.is_relative_to(each) for file in files)]
    options: Options = {
        "--model": [thing],
        "--unlabelled": [each for each in given if each not in partly],
        **reading_options(classifier, rows, reading, labels),
        "-o": [out.with_name(f"{out.stem}-classifier")],
    }
    command = fit_command([*partly, *rounds, out], options, skip_bad=reading.skip_bad)
    if json:
        say_json({"out": out, "rows": len(found), "labels": labels, "command": command})
    else:
        where = " (one row of each set will do)" if rows.are_sets else ""
        others = ", with your other labelled files beside it" if added and not (partly or rounds) else ""
        say(f"Wrote {len(found):,} {kind} to {out}. Fill in {', '.join(labels)}{where}, and fit{others}:")
        say(f"  {command}")


def _has_label(row: "Row", labels: Sequence[str]) -> bool:
    return any(str(row.cells.get(name)).strip() not in ("", "None") for name in labels)


def _new(rows: Sequence["Row"], done: Sequence["Row"], label: str) -> list["Row"]:
    """Those with neither the texts nor the set of a row that is `done`."""
    from gemel.data import Dataset

    def essence(texts):  # type: ignore[no-untyped-def]
        return Dataset.from_sets([texts]).keys[0]

    texts, sets = {essence(row.texts) for row in done}, {row.set for row in done} - {None}
    left = [row for row in rows if row.set not in sets and essence(row.texts) not in texts]
    if not left:
        raise GemelError(f"There is no new row with an empty {label!r}; give data that is not labelled yet.")
    if len(left) < len(rows):
        note(f"Rows with a label or of an earlier round ({len(rows) - len(left):,}) were passed over.")
    return left


def _shown_columns(rows: "Rows", labels: Sequence[str]) -> list[str]:
    """A set gets a line for each text, under a name by which `fit` gathers them again."""
    from gemel.data.sources import SET_ID

    columns = [column for column in rows.columns if column not in labels]
    if own := getattr(rows, "item_columns", None):
        return [column for column in own if column not in labels]
    return [*([SET_ID] * (not rows.set_column)), *columns, *rows.text_columns] if rows.are_sets else columns


def _lines(
    row: "Row", suggestion: "Suggestion", rows: "Rows", labels: int, columns: Sequence[str]
) -> Iterator[list[object]]:
    from gemel.data.sources import SET_ID

    guess = suggestion.prediction, suggestion.confidence
    pairs = zip(*guess, strict=True) if isinstance(guess[1], tuple) else [guess] * (guess[1] is not None)
    guesses = [cell for name, chance in pairs for cell in (name, round(chance, answers.DECIMALS))]
    if row.texts and not isinstance(row.texts[0], str):
        from gemel.data.media.rows import cells_of

        for own in map(cells_of, {item.row: item for item in row.texts}.values()):
            yield [*[None] * labels, *map(own.get, columns), *guesses]
        return
    for text in row.texts:
        cells = row.cells
        if rows.are_sets:
            cells = {SET_ID: row.set, **cells, **dict.fromkeys(rows.text_columns), rows.text_columns[0]: text}
        yield [*[None] * labels, *(cells[column] for column in columns), *guesses]
