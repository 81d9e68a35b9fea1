"""A classifier's report: figures in its folder, and the held-out rows in a private folder beside it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from gemel.data.reading import warn
from gemel.evaluation.classifiers.findings import NO_DEVICE, NO_METADATA, Assessment
from gemel.history import History
from gemel.progress import clock_time
from gemel.report import curves, mistakes
from gemel.report.excerpts import excerpt, marked, opening
from gemel.report.heat_maps import heated
from gemel.report.pictures import data_url, thumbnails
from gemel.report.steadiness import steadiness_of
from gemel.storage.placing import check_folder, placed_folder, whole_file
from gemel.storage.replacing import BESIDE
from gemel.storage.tables import TERMINAL_CODES, write_table

NAME_CHARACTERS = 28  # of a class, at the edge of the confusion matrix


def write_report(assessment: Assessment, folder: str | os.PathLike[str], *, examples: bool = True) -> Path:
    """Write `report.html` into `folder` and return its path. It holds figures, and nothing of any one row.

    The worst mistakes and every held-out row go into `FOLDER-private` beside it, which only its owner can
    read; without `examples`, they leave out the items. A second label column gets `report-2.html`, and so on.
    """
    folder = Path(folder)
    private = private_folder(folder)
    write_figures(assessment, folder, private)
    if private:
        write_held_out(assessment, private, folder, examples=examples)
    return folder / "report.html"


def private_folder(folder: Path) -> Path | None:
    """Return the place beside `folder` for its held-out rows, or None with a warning if it is not writable.

    Call it before long work: it refuses a folder there that gemel did not write.
    """
    named = folder.resolve() if folder.name in ("", os.pardir) else folder
    private = named.parent / f"{named.name}-private"
    if private.parent.exists() and not os.access(private.parent, os.W_OK):
        warn(
            f"{private} cannot be made, so the held-out rows are not kept; write to a folder inside {named}."
        )
        return None
    check_folder(private, force=True)
    return private


def write_figures(assessment: Assessment, folder: Path, private: Path | None) -> None:
    """Write each label column's page of figures, with a link into `private`, in place of earlier ones."""
    pages = _file_names(assessment, "report", "html")
    links = _file_names(assessment, "held-out", "html")
    for each in (assessment, *assessment.others):
        link = private and _link(private, links[each.column])
        _write(folder / pages[each.column], "report.html", each, pages=pages, link=link, **_figures(each))
    for file in folder.iterdir():
        if file.name not in pages.values() and _is_earlier_report(file):
            file.unlink()


def write_held_out(assessment: Assessment, private: Path, folder: Path, *, examples: bool) -> None:
    """Write all that tells of single rows into `private`: a page and a table for each label column."""
    pages, tables = _file_names(assessment, "held-out", "html"), _file_names(assessment, "held-out", "csv")
    reports = _file_names(assessment, "report", "html")
    columns = ["place", *[assessment.kind] * examples, "label", "prediction", "confidence", "correct"]
    with placed_folder(private, force=True, private=True) as draft:
        for each in (assessment, *assessment.others):
            write_table(draft / tables[each.column], [*columns, *_rivals(each)], _rows(each, examples))
            _write(
                draft / pages[each.column],
                "held-out.html",
                each,
                pages=pages,
                link=_link(folder, reports[each.column]),
                table=tables[each.column],
                examples=examples,
                worst=mistakes.worst_of(each.rows),
                steadiness=steadiness_of(each.rows),
            )


def _file_names(assessment: Assessment, stem: str, ending: str) -> dict[str, str]:
    further = {each.column: f"{stem}-{at}.{ending}" for at, each in enumerate(assessment.others, 2)}
    return {assessment.column: f"{stem}.{ending}", **further}


def _link(sibling: Path, file: str) -> str:
    name = (sibling.resolve() if sibling.name in ("", os.pardir) else sibling).name
    return f"../{quote(os.fsencode(name))}/{file}"


def _is_earlier_report(file: Path) -> bool:
    """Whether gemel wrote it for another classifier. Those of earlier versions hold the labelled rows."""
    if not (re.fullmatch(BESIDE["classifier"], file.name) and file.is_file()):
        return False
    with file.open("rb") as content:
        return bool(
            re.search(rb"<title>Classifier report|place,(\w+,)?label,prediction,", content.read(1000))
        )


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


def _figures(assessment: Assessment) -> dict[str, object]:
    rows, tuning = assessment.rows, assessment.tuning
    return {
        "history": assessment.history,
        "titles": assessment.titles,
        "no_device": NO_DEVICE,
        "no_metadata": NO_METADATA,
        "steadiness": steadiness_of(rows),
        "confusion": mistakes.confusion_of(rows),
        "thresholds": mistakes.thresholds_of(rows),
        "answered_curve": curves.answered_curve(rows) if rows else None,
        "loss_curves": curves.loss_curves(assessment.history),
        "tuning_curves": curves.loss_curves(History(stages=(tuning.history,))) if tuning else (),
    }


def _write(page: Path, template: str, assessment: Assessment, **shown: object) -> None:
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
    html = environment.get_template(template).render(
        shown, assessment=assessment, are_sets=assessment.are_sets
    )
    with whole_file(page) as draft:
        inert = TERMINAL_CODES.sub("\N{REPLACEMENT CHARACTER}", html)
        draft.write_text(inert, encoding="utf-8", errors="backslashreplace")


def _shortened(label: object) -> str:
    """The middle goes, since long names often differ only in how they end."""
    name, half = str(label), NAME_CHARACTERS // 2
    return name if len(name) <= NAME_CHARACTERS else f"{name[: half - 1]}…{name[-half:]}"
