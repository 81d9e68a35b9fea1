"""The results: a table of labels that `fit` reads, the classifier with its report, and its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gemel.classify.classifier import BaseClassifier
from gemel.data.dataset import DRAWN, RANDOM
from gemel.evaluation import assess
from gemel.evaluation.classifiers.metrics import Estimate
from gemel.evaluation.classifiers.results import Assessment
from gemel.labelling.answers import Answers
from gemel.labelling.pile import Pile
from gemel.progress import Listener
from gemel.report.held_out import locate_private_folder
from gemel.storage.atomic import lock_output
from gemel.storage.saved_folder import lock_folder
from gemel.storage.tables import write_table
from gemel.workflows.fit import save_with_report
from gemel.workflows.predict import Predictions, rename_clashes


@dataclass(frozen=True)
class Export:
    """Without two different labels, there is only their table."""

    labels: Path
    rows: int
    """The number that have a label."""
    classifier: Path | None = None
    predictions: Path | None = None
    assessment: Assessment | None = None


def write_labels(pile: Pile, answers: Answers, column: str, path: Path, *, force: bool) -> None:
    """Random rows that were skipped are written too, without a label, so that `fit` can warn of them."""
    from gemel.workflows.suggest import input_columns, item_cells  # scikit-learn would slow every start

    shown = input_columns(pile.data, [column], ())
    drawn = answers.fairly_drawn
    rows = sorted(row for row, how in drawn.items() if row in answers.labels or how == RANDOM)
    table = (
        [answers.labels.get(row), *map(cells.get, shown), drawn[row]]
        for row in rows
        for cells in item_cells(pile.data, row, path.parent)
    )
    with lock_output(path, force=force):
        write_table(path, (column, *rename_clashes(shown, [DRAWN]), DRAWN), table)


def save_classifier(
    answers: Answers,
    column: str,
    classifier: BaseClassifier,
    accuracy: Estimate | None,
    folder: Path,
    listener: Listener,
) -> Assessment:
    """The report states the page's `accuracy` on the pile, since other folds would give a second figure."""
    pile, rows = answers.pile, range(len(answers.pile.data))
    data = replace(
        pile.data,
        labels={column: list(map(answers.labels.get, rows))},
        # With every row labelled, the random ones have no pile to stand for.
        drawn=list(map(answers.fairly_drawn.get, rows)) if len(answers.labels) < len(rows) else (),
        schema=replace(pile.data.schema, labels=(column,)),
    )
    with lock_folder(folder, "classifier", force=True):
        private = locate_private_folder(folder)
        assessment = assess(classifier, data, progress=listener)
        if accuracy and assessment.pile and assessment.pile.accuracy:
            assessment = replace(assessment, pile=replace(assessment.pile, accuracy=accuracy))
        save_with_report(classifier, assessment, folder, private, examples=True)
    return assessment


def write_predictions(
    pile: Pile, answers: Answers, column: str, classifier: BaseClassifier, path: Path
) -> None:
    """Write every row of the files, with the person's label, if any, before the prediction."""
    table = replace(pile.table, columns=tuple(each for each in pile.table.columns if each != column))
    predictions = Predictions(
        classifier,
        iter([table]),
        min_confidence=0,
        probabilities=False,
        explain=False,
        heat_maps=None,
        force=False,
    )
    width = len(table.columns)

    def join() -> Iterator[list[object]]:
        for row, cells in zip(pile.table_rows.tolist(), predictions, strict=True):
            values = list(cells.values())
            yield [*values[:width], answers.labels.get(row), *values[width:]]

    names, added = predictions.columns[:width], predictions.columns[width:]
    write_table(path, (*names, *rename_clashes([column], predictions.columns), *added), join())
