"""A classifier's `report.html` and `held-out.csv`."""

import os
from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from gemel.evaluation.classifiers.findings import SYSTEMS, Assessment
from gemel.pretraining.progress import clock_time
from gemel.report import curves, mistakes
from gemel.store.placing import whole_file
from gemel.store.tables import TERMINAL_CODES, write_table

EXCERPT_CHARACTERS = 420
NAME_CHARACTERS = 28  # of a class, at the edge of the confusion matrix


def write_report(assessment: Assessment, folder: str | os.PathLike[str], *, examples: bool = True) -> Path:
    """Write both files into `folder` and give the page's path. Without `examples` they hold no texts."""
    page = Path(folder, "report.html")
    columns = ["place", *(["text"] if examples else []), "label", "prediction", "confidence", "correct"]
    write_table(page.with_name("held-out.csv"), [*columns, "untrained", "tfidf"], _rows(assessment, examples))
    with whole_file(page) as draft:
        draft.write_text(_render(assessment, examples), encoding="utf-8", errors="backslashreplace")
    return page


def _rows(assessment: Assessment, examples: bool) -> Iterator[list[object]]:
    for row in assessment.rows:
        yield [
            row.place,
            *([row.text] if examples else []),
            row.label,
            row.answer.prediction,
            round(row.answer.confidence, 4),
            int(row.answer.prediction == row.label),
            row.answers["untrained"].prediction,
            row.answers["tfidf"].prediction,
        ]


def _render(assessment: Assessment, examples: bool) -> str:
    environment = Environment(
        loader=PackageLoader("gemel.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent="{:.1%}".format, count="{:,}".format, clock=clock_time, excerpt=_excerpt, shortened=_shortened
    )
    rows = assessment.rows
    page = environment.get_template("report.html").render(
        assessment=assessment,
        history=assessment.history,
        titles=SYSTEMS,
        examples=examples,
        confusion=mistakes.confusion_of(rows),
        worst=mistakes.worst_of(rows),
        thresholds=mistakes.thresholds_of(rows),
        answered_curve=curves.answered_curve(rows) if rows else None,
        loss_curves=curves.loss_curves(assessment.history),
    )
    return TERMINAL_CODES.sub("\N{REPLACEMENT CHARACTER}", page)


def _excerpt(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= EXCERPT_CHARACTERS else f"{line[:EXCERPT_CHARACTERS].rstrip()}…"


def _shortened(label: object) -> str:
    """The middle goes, since long names often differ only in how they end."""
    name, half = str(label), NAME_CHARACTERS // 2
    return name if len(name) <= NAME_CHARACTERS else f"{name[: half - 1]}…{name[-half:]}"
