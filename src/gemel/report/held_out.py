"""The private folder beside a classifier, with all that tells of single held-out rows."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gemel.classify.explanation import WORD, Reason
from gemel.errors import warn
from gemel.evaluation.classifiers.results import Assessment, HeldOutRow
from gemel.report.images import draw_heat_map, draw_thumbnails, to_data_url
from gemel.report.rendering import write_page
from gemel.storage.atomic import atomic_folder, check_folder
from gemel.storage.tables import write_table

MOST_LISTED = 12  # of the worst mistakes, and of the least stable rows
MOST_WRONG_LABELS = 50  # on the page; the table has all
EXCERPT_CHARACTERS = 420
LEADING_CHARACTERS = 120  # before the strongest word of a long text
ITEMS_SHOWN = 3  # of a set


def private_path(folder: Path) -> Path:
    """Return where the rows that a classifier's `folder` must not hold are written."""
    named = _with_name(folder)
    return named.parent / f"{named.name}-private"


def locate_private_folder(folder: Path) -> Path | None:
    """Return the path of the private folder beside `folder`, or warn and return None if it cannot be made.

    Call it before long work: it refuses a folder there that gemel did not write.
    """
    private = private_path(folder)
    if private.parent.exists() and not os.access(private.parent, os.W_OK):
        warn(f"{private} cannot be made, so the held-out rows are not kept; write to a folder in {folder}.")
        return None
    check_folder(private, force=True)
    return private


def write_held_out(assessment: Assessment, private: Path, folder: Path, *, examples: bool) -> None:
    """Replace `private` by a page and tables for each label column, with links to the report in `folder`."""
    suffixes = number_columns(assessment)
    with atomic_folder(private, force=True, private=True) as draft:
        for column in (assessment, *assessment.others):
            suffix = suffixes[column.column]
            _write_rows(draft / f"held-out{suffix}.csv", column, examples)
            if column.wrong_labels:
                _write_wrong_labels(draft / f"wrong-labels{suffix}.csv", column, examples)
            write_page(
                draft / f"held-out{suffix}.html",
                "held-out.html",
                assessment=column,
                suffixes=suffixes,
                sibling=link_to(folder),
                examples=examples,
                wrong_labels=column.wrong_labels[:MOST_WRONG_LABELS],
                mistakes=_find_worst_mistakes(column.rows),
                unstable=[row for row in measure_stability(column.rows)[:MOST_LISTED] if not all(row[1])],
                excerpt=_excerpt,
                highlight=_highlight,
                data_url=to_data_url,
                thumbnails=draw_thumbnails,
                heat_map=draw_heat_map,
            )


def number_columns(assessment: Assessment) -> dict[str, str]:
    """Return what ends the names of each label column's files: nothing, then -2, -3 and so on."""
    others = {other.column: f"-{number}" for number, other in enumerate(assessment.others, 2)}
    return {assessment.column: "", **others}


def link_to(sibling: Path) -> str:
    """Return the relative URL of a folder, from a page in a folder beside it."""
    return f"../{quote(os.fsencode(_with_name(sibling).name))}"


def measure_stability(rows: Sequence[HeldOutRow]) -> list[tuple[tuple[str, object], list[bool]]]:
    """Return each row's (place, label), and whether it was right in each split, the least often right first.

    This is figure 4.5 of Bryan (2021). It is empty where no row was held out twice.
    """
    outcomes: dict[tuple[str, object], list[bool]] = defaultdict(list)
    for row in rows:
        outcomes[row.place, row.label].append(row.answer.prediction == row.label)
    if len(outcomes) == len(rows):
        return []
    return sorted(outcomes.items(), key=lambda row: sum(row[1]) / len(row[1]))


def _with_name(folder: Path) -> Path:
    return folder.resolve() if folder.name in ("", os.pardir) else folder


def _write_rows(path: Path, assessment: Assessment, examples: bool) -> None:
    baselines = [system for system in assessment.scores if system not in ("gemel", "majority")]
    baselines = baselines or ["untrained", "tfidf"] * (assessment.kind == "text")
    columns = ["place", *[assessment.kind] * examples, "label", "prediction", "confidence", "correct"]
    rows = (
        [
            row.place,
            *([_describe(row.text)] if examples else []),
            row.label,
            row.answer.prediction,
            round(row.answer.confidence, 4),
            int(row.answer.prediction == row.label),
            *(row.answers[baseline].prediction for baseline in baselines),
        ]
        for row in assessment.rows
    )
    write_table(path, [*columns, *baselines], rows)


def _write_wrong_labels(path: Path, assessment: Assessment, examples: bool) -> None:
    rows = (
        [row.place, *[_describe(row.text)] * examples, row.label, round(row.probability, 4), row.prediction]
        for row in assessment.wrong_labels
    )
    write_table(path, ["place", *[assessment.kind] * examples, "label", "probability", "prediction"], rows)


def _find_worst_mistakes(rows: Sequence[HeldOutRow]) -> list[HeldOutRow]:
    """Return the mistakes made with most confidence. A row that several splits held out comes once."""
    wrong = {(row.place, id(row.text), row.label): row for row in rows if row.answer.prediction != row.label}
    return sorted(wrong.values(), key=lambda row: -row.answer.confidence)[:MOST_LISTED]


def _describe(row: Any) -> str:
    """Return a text as it is, an image's or sound's file name, or a set's size and its first items."""
    if not isinstance(row, list | tuple):
        return str(row)
    noun = ("text" if isinstance(row[0], str) else "item") + "s" * (len(row) > 1)
    return f"({len(row):,} {noun}) " + " | ".join(map(str, row[:ITEMS_SHOWN]))


def _excerpt(row: Any) -> str:
    line = " ".join(_describe(row).split())
    return line if len(line) <= EXCERPT_CHARACTERS else f"{line[:EXCERPT_CHARACTERS].rstrip()}…"


def _highlight(reason: Reason) -> Iterator[tuple[str, bool]]:
    """Yield an excerpt round the strongest word, as (text, whether it is a deciding word)."""
    line, words = " ".join(str(reason.item).split()), [each.word for each in reason.words]
    if len(line) > EXCERPT_CHARACTERS:
        strongest = next((at.start() for at in WORD.finditer(line) if [at[0].lower()] == words[:1]), 0)
        start = line.rfind(" ", 0, max(0, strongest - LEADING_CHARACTERS)) + 1
        start = max(start, strongest - 2 * LEADING_CHARACTERS)
        line = "…" * bool(start) + _excerpt(line[start:])
    end = 0
    for match in WORD.finditer(line):
        if match[0].lower() in words:
            yield line[end : match.start()], False
            yield match[0], True
            end = match.end()
    yield line[end:], False
