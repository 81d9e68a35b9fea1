"""A classifier's `report.html`. It lies in the classifier's folder, so it holds figures and no row."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gemel.evaluation.classifiers.results import NO_DEVICE, NO_METADATA, Assessment, HeldOutRow
from gemel.evaluation.classifiers.scoring import FEWEST_ANSWERED
from gemel.history import History
from gemel.report.held_out import (
    link_to,
    locate_private_folder,
    measure_stability,
    number_columns,
    write_held_out,
)
from gemel.report.plots import AMBER, GREEN, GREY, TFIDF_STYLE, Axis, Plot, Style, plot_losses
from gemel.report.rendering import write_page
from gemel.storage.saved_folder import REPORT_FILES

MOST_CLASSES = 100  # a confusion matrix of more is too wide to read
MOST_PAIRS = 10
LEAST_COVERAGE = 0.05  # the accuracy of the very surest rows, being few, would swing wildly
STYLES: dict[str, Style] = {
    "gemel": {"color": GREEN, "linewidth": 2.2},
    "untrained": {"color": GREY},
    "tfidf": TFIDF_STYLE,
    "metadata": {"color": AMBER},
}
# How a report's page and table begin. In the folders of earlier versions, both hold the labelled rows.
REPORT_START = re.compile(rb"<title>Classifier report|place,(\w+,)?label,prediction,")


def write_report(assessment: Assessment, folder: str | os.PathLike[str], *, examples: bool = True) -> Path:
    """Write `report.html` into `folder` and return its path. It holds figures, and nothing of any one row.

    The labels that may be wrong, the worst mistakes and every held-out row go into `FOLDER-private`
    beside it, which only its owner can read; without `examples`, they leave out the items. A second label
    column gets `report-2.html`, and so on.
    """
    folder = Path(folder)
    private = locate_private_folder(folder)
    write_figures(assessment, folder, private)
    if private:
        write_held_out(assessment, private, folder, examples=examples)
    return folder / "report.html"


def write_figures(assessment: Assessment, folder: Path, private: Path | None) -> None:
    """Write each label column's page, with a link into `private`, and remove any earlier report's files."""
    suffixes, pages = number_columns(assessment), []
    for column in (assessment, *assessment.others):
        rows, tuning = column.rows, column.finetuning
        page = write_page(
            folder / f"report{suffixes[column.column]}.html",
            "report.html",
            assessment=column,
            suffixes=suffixes,
            sibling=private and link_to(private),
            no_device=NO_DEVICE,
            no_metadata=NO_METADATA,
            confusion=None if column.tags else _count_confusions(rows),
            stability=_summarise_stability(rows),
            fewest_answered=FEWEST_ANSWERED,
            styles=STYLES,
            coverage_plot=column.held_out > FEWEST_ANSWERED and _plot_coverage(rows, column.repeats),
            loss_plots=plot_losses(column.history, {"color": GREEN}),
            tuning_plots=plot_losses(History(stages=(tuning.history,) if tuning else ()), {"color": GREEN}),
        )
        pages.append(page)
    for file in folder.iterdir():
        is_report_name = re.fullmatch(REPORT_FILES["classifier"], file.name) and file.is_file()
        if is_report_name and file not in pages and REPORT_START.search(file.read_bytes(), endpos=1000):
            file.unlink()


def _count_confusions(rows: Sequence[HeldOutRow]) -> dict[str, object]:
    """Return the confusion matrix with its margins. Of too many classes, it shows those of lowest F1."""
    counts = Counter((row.label, row.answer.prediction) for row in rows)
    labelled, predicted = Counter(row.label for row in rows), Counter(row.answer.prediction for row in rows)
    classes = sorted({*labelled, *predicted}, key=_to_sort_key)
    f1 = {name: 2 * counts[name, name] / (labelled[name] + predicted[name]) for name in classes}
    worst = sorted(classes, key=lambda name: (f1[name], -labelled[name]))
    confused = [(label, prediction) for (label, prediction), _ in counts.most_common() if label != prediction]
    return {
        "counts": counts,
        "labelled": labelled,
        "predicted": predicted,
        "classes": worst,
        "shown": sorted(worst[:MOST_CLASSES], key=_to_sort_key),
        "commonest": confused[:MOST_PAIRS],
    }


def _to_sort_key(label: object) -> tuple[int, str]:
    """Order numbers by size, also as strings, and then names by the alphabet."""
    name = str(label)
    return (0, name.zfill(20)) if name.isdigit() else (1, f"{name.casefold()} {name}")


def _plot_coverage(rows: Sequence[HeldOutRow], repeats: int) -> str:
    """Return each system's accuracy-coverage curve: accuracy against the share answered, the surest first."""
    answered, curves = np.arange(1, len(rows) + 1), {}
    enough = answered >= max(FEWEST_ANSWERED * repeats, LEAST_COVERAGE * len(rows))
    for system in (system for system in reversed(STYLES) if system in rows[0].answers):  # ours on top
        confidence = np.array([row.answers[system].confidence for row in rows])
        right = np.array([row.answers[system].prediction == row.label for row in rows])
        order = np.argsort(-confidence)
        # No threshold can part rows of equal confidence.
        shown = enough & (np.diff(confidence[order], append=-1) < 0)
        curves[system] = answered[shown] / len(rows), (np.cumsum(right[order]) / answered)[shown]
    accuracies = np.concatenate([accuracy for _, accuracy in curves.values()])
    low, high = max(accuracies.min() - 0.05, -0.01), min(accuracies.max() + 0.05, 1.01)
    share = Axis("Share of rows answered, surest first", 0, 1.01, ".0%")
    plot = Plot(share, Axis("Accuracy", low, high, ".0%"), height=216)
    for system, curve in curves.items():
        plot.add_line(*curve, STYLES[system], dots=1)
    return plot.to_svg()


def _summarise_stability(rows: Sequence[HeldOutRow]) -> dict[str, object] | None:
    """Return how many rows were always and never right over repeated splits, with a plot of them all."""
    shares = [sum(right) / len(right) for _, right in measure_stability(rows)]
    if not shares:
        return None
    ranks = Axis("Held-out rows or sets, hardest first", 0, len(shares), ",d")
    plot = Plot(ranks, Axis("Splits in which it was right", 0, 1.02, ".0%"))
    plot.add_area(np.arange(len(shares) + 1).repeat(2)[1:-1], 0, np.repeat(shares, 2), {"color": GREEN}, 1)
    return {"rows": len(shares), "always": shares.count(1), "never": shares.count(0), "plot": plot.to_svg()}
