"""`gemel predict`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from gemel.cli import options as flags
from gemel.cli.outputs import check_file
from gemel.cli.printing import say, say_json
from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.classify import Classifier
    from gemel.read import Rows

ADDED = ("prediction", "confidence")
BATCH_CHARACTERS, BATCH_TEXTS = 2_000_000, 2048
DECIMALS = 4


def predict(
    classifier: Annotated[Path, Argument(metavar="CLASSIFIER", help="A folder that gemel fit wrote.")],
    data: flags.Data,
    out: Annotated[
        Path | None,
        Option("-o", "--out", metavar="OUT", help="A .csv, .tsv or .jsonl file; by default standard output."),
    ] = None,
    min_confidence: Annotated[
        float,
        Option("--min-confidence", metavar="P", min=0, max=1, help="Leave less sure predictions empty."),
    ] = 0,
    text: flags.Text = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    document: flags.Document = flags.Unit.auto,
    json: flags.Json = False,
    force: flags.Force = False,
) -> None:
    """Add a prediction and its confidence to each row."""
    from gemel.api import load
    from gemel.classify import Classifier
    from gemel.read import read_rows
    from gemel.store.placing import receipted
    from gemel.store.tables import write_table

    out = None if out == Path("-") else out
    fitted = None if classifier.is_file() else load(classifier)
    if not isinstance(fitted, Classifier):
        raise GemelError(f"{classifier} holds no classifier; give first a folder that gemel fit wrote.")
    if out:
        check_file(out, data)
    rows = read_rows(data, flags.reading_of(text, sheet, encoding, document, usual_text=fitted.text_columns_))
    columns = [*_renamed(rows.columns), *ADDED]
    tally = Counter(answered=0, unsure=0, empty=0)
    results = _results(fitted, rows, min_confidence, tally)
    if json and not out:
        for result in results:
            say_json(dict(zip(columns, result, strict=True)))
        return
    with receipted(out, force=force) if out else nullcontext():
        count = write_table(out, columns, results)
    if json:
        say_json({"out": out, "rows": count, **tally})
    elif out:
        gaps = f" ({tally['unsure']:,} unsure and {tally['empty']:,} without text have no prediction)"
        say(f"Wrote {count:,} rows to {out}{gaps if count > tally['answered'] else ''}")


def _results(
    classifier: "Classifier", rows: "Rows", min_confidence: float, tally: Counter[str]
) -> Iterator[list[object]]:
    from gemel.text.batches import batches

    classes = classifier.classes_.tolist()
    ahead, behind = tee(rows)
    for batch in batches((row.text for row in ahead), BATCH_CHARACTERS, BATCH_TEXTS):
        texts = [text for text in batch if text.strip()]
        probabilities: Iterator[Any] = iter(classifier.predict_proba(texts) if texts else ())
        for row in islice(behind, len(batch)):
            prediction = confidence = None
            if row.text.strip():
                chances = next(probabilities)
                confidence = round(float(chances.max()), DECIMALS)
                prediction = classes[chances.argmax()] if confidence >= min_confidence else None
            tally["empty" if confidence is None else "unsure" if prediction is None else "answered"] += 1
            yield [*(row.cells[column] for column in rows.columns), prediction, confidence]


def _renamed(columns: Sequence[str]) -> Iterable[str]:
    for column in columns:
        name = column
        while name in ADDED or (name != column and name in columns):
            name = f"input_{name}"
        yield name
