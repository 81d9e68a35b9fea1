"""A classifier's `report.html` and `held-out.csv`."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from gemel.evaluation.classifiers.findings import NO_DEVICE, NO_METADATA, Assessment
from gemel.history import History
from gemel.progress import clock_time
from gemel.report import curves, mistakes
from gemel.report.excerpts import excerpt, marked, opening
from gemel.report.heat_maps import heated
from gemel.report.pictures import data_url, thumbnails
from gemel.report.steadiness import steadiness_of
from gemel.storage.placing import whole_file
from gemel.storage.tables import TERMINAL_CODES, write_table

NAME_CHARACTERS = 28  # of a class, at the edge of the confusion matrix


def write_report(assessment: Assessment, folder: str | os.PathLike[str], *, examples: bool = True) -> Path:
    """Write both files into `folder` and give the page's path. Without `examples` they hold no texts.

    A second label column gets `report-2.html` and `held-out-2.csv`, and so on.
    """
    columns = [
        "place",
        *([assessment.kind] if examples else []),
        "label",
        "prediction",
        "confidence",
        "correct",
    ]
    assessments = (assessment, *assessment.others)
    marks = ["", *(f"-{number}" for number in range(2, len(assessments) + 1))]
    pages = {each.column: f"report{mark}.html" for each, mark in zip(assessments, marks, strict=True)}
    for each, mark in zip(assessments, marks, strict=True):
        write_table(Path(folder, f"held-out{mark}.csv"), [*columns, *_rivals(each)], _rows(each, examples))
        with whole_file(Path(folder, pages[each.column])) as draft:
            draft.write_text(_render(each, examples, pages), encoding="utf-8", errors="backslashreplace")
    return Path(folder, pages[assessment.column])


def _rivals(assessment: Assessment) -> list[str]:
    scored = [system for system in assessment.scores if system not in ("gemel", "majority")]
    return scored or ["untrained", "tfidf"] * (assessment.kind == "text")


def _rows(assessment: Assessment, examples: bool) -> Iterator[list[object]]:
    for row in assessment.rows:
        yield [
            row.place,
            *([opening(row.text)] if examples else []),
            row.label,
            row.answer.prediction,
            round(row.answer.confidence, 4),
            int(row.answer.prediction == row.label),
            *(row.answers[rival].prediction for rival in _rivals(assessment)),
        ]


def _render(assessment: Assessment, examples: bool, pages: Mapping[str, str]) -> str:
    environment = Environment(
        loader=PackageLoader("gemel.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent="{:.1%}".format,
        count="{:,}".format,
        clock=clock_time,
        excerpt=excerpt,
        marked=marked,
        heat_map=lambda heat: data_url(heated(heat)),
        thumbnails=thumbnails,
        shortened=_shortened,
    )
    rows, tuning = assessment.rows, assessment.tuning
    page = environment.get_template("report.html").render(
        assessment=assessment,
        history=assessment.history,
        titles=assessment.titles,
        no_device=NO_DEVICE,
        no_metadata=NO_METADATA,
        steadiness=steadiness_of(rows),
        examples=examples,
        pages=pages,
        are_sets=assessment.are_sets,
        confusion=mistakes.confusion_of(rows),
        worst=mistakes.worst_of(rows),
        thresholds=mistakes.thresholds_of(rows),
        answered_curve=curves.answered_curve(rows) if rows else None,
        loss_curves=curves.loss_curves(assessment.history),
        tuning_curves=curves.loss_curves(History(stages=(tuning.history,))) if tuning else (),
    )
    return TERMINAL_CODES.sub("\N{REPLACEMENT CHARACTER}", page)


def _shortened(label: object) -> str:
    """The middle goes, since long names often differ only in how they end."""
    name, half = str(label), NAME_CHARACTERS // 2
    return name if len(name) <= NAME_CHARACTERS else f"{name[: half - 1]}…{name[-half:]}"
