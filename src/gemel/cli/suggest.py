"""`gemel suggest`."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gemel.cli import answers
from gemel.cli import options as flags
from gemel.cli.media_options import PathColumn, SkipBad, media_of
from gemel.cli.outputs import check_file
from gemel.cli.printing import note, say, say_json
from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.classify import Suggestion
    from gemel.read import Row, Rows

OUT_HELP = "A .csv, .tsv or .jsonl file; by default standard output."


def suggest(
    thing: Annotated[
        str, Argument(metavar="CLASSIFIER|MODEL", help="With a model, typical rows are chosen.")
    ],
    data: flags.Data,
    count: Annotated[int, Option("-n", metavar="N", min=1, help="How many rows, or sets.")] = 20,
    out: Annotated[Path | None, Option("-o", "--out", metavar="OUT", help=OUT_HELP)] = None,
    text: flags.Text = None,
    label: flags.Labels = None,
    set: flags.Set = None,
    path: PathColumn = None,
    skip_bad: SkipBad = False,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    document: flags.Document = flags.Unit.auto,
    seed: flags.Seed = 0,
    threads: flags.Threads = None,
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Choose the rows most worth labelling, as a table to fill in and give to fit."""
    from gemel.api import load
    from gemel.classify import Classifier
    from gemel.read.columns import matches
    from gemel.read.media.rows import MediaRows
    from gemel.store.placing import receipted
    from gemel.store.tables import write_table

    out = None if out == Path("-") else out
    if out:
        check_file(out, data)
    reading = flags.reading_of(text, sheet, encoding, document, label=label, set=set)
    if isinstance(classifier := load(thing), Classifier):
        rows = answers.read_for(classifier, data, reading, media_of(path, skip_bad))
        named = classifier.columns_.labels or (classifier.labels_ if len(classifier.labels_) > 1 else ())
        added = answers.added_columns(classifier, ("prediction", "confidence"))
    else:
        model = getattr(classifier, "model", classifier)
        rows = answers.read_as(model.kind, data, reading, media_of(path, skip_bad))
        classifier, named, added = Classifier(model), (), []
    labels = [(matches(name, rows.columns) or [name])[0] for name in label or named or ["label"]]
    with receipted(out, force=force) if out else nullcontext():
        unlabelled = [
            row for row in _unlabelled(rows, labels) if row.texts or not isinstance(rows, MediaRows)
        ]
        found = classifier.set_params(seed=seed, threads=threads).suggest(
            map(answers.value_of, unlabelled), count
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
    if json and out:
        say_json({"out": out, "rows": len(found), "labels": labels})
    elif out:
        where = " (one row of each set will do)" if rows.are_sets else ""
        say(
            f"Wrote {len(found):,} {kind} to {out}. "
            f"Fill in {', '.join(labels)}{where}, and give the table to gemel fit."
        )


def _unlabelled(rows: "Rows", labels: Sequence[str]) -> list["Row"]:
    every = list(rows)
    left = [
        row
        for row in every
        if not any(str(row.cells.get(name)).strip() not in ("", "None") for name in labels)
    ]
    if not left:
        raise GemelError(f"There is no row with an empty {labels[0]!r}; give data that is not labelled yet.")
    if len(left) < len(every):
        note(f"Rows that have a label ({len(every) - len(left):,}) were passed over.")
    return left


def _shown_columns(rows: "Rows", labels: Sequence[str]) -> list[str]:
    """A set gets a line for each text, under a name by which `fit` gathers them again."""
    from gemel.read.sources import SET_ID

    columns = [column for column in rows.columns if column not in labels]
    if own := getattr(rows, "item_columns", None):
        return [column for column in own if column not in labels]
    return [*([SET_ID] * (not rows.set_column)), *columns, *rows.text_columns] if rows.are_sets else columns


def _lines(
    row: "Row", suggestion: "Suggestion", rows: "Rows", labels: int, columns: Sequence[str]
) -> Iterator[list[object]]:
    from gemel.read.sources import SET_ID

    guess = suggestion.prediction, suggestion.confidence
    pairs = zip(*guess, strict=True) if isinstance(guess[1], tuple) else [guess] * (guess[1] is not None)
    guesses = [cell for name, chance in pairs for cell in (name, round(chance, answers.DECIMALS))]
    if row.texts and not isinstance(row.texts[0], str):
        from gemel.read.media.rows import cells_of

        for own in map(cells_of, {item.row: item for item in row.texts}.values()):
            yield [*[None] * labels, *map(own.get, columns), *guesses]
        return
    for text in row.texts:
        cells = row.cells
        if rows.are_sets:
            cells = {SET_ID: row.set, **cells, **dict.fromkeys(rows.text_columns), rows.text_columns[0]: text}
        yield [*[None] * labels, *(cells[column] for column in columns), *guesses]
