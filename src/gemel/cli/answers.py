"""A classifier's answers for the rows of files, as `gemel predict` writes them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from gemel.errors import GemelError

if TYPE_CHECKING:
    from gemel.classify import Classifier, Explanation
    from gemel.classify.explanation import Heat
    from gemel.data import Reading, Row, Rows

    Draw = Callable[[Heat], str]

BATCH_CHARACTERS, BATCH_ROWS = 2_000_000, 2048
DECIMALS = 4
ITEMS_EXPLAINED, WORDS_EXPLAINED = 10, 10
BOT, TYPE, GENDER = "bot", "type", "gender"


def added_columns(classifier: "Classifier", fields: Sequence[str]) -> list[str]:
    names = list(classifier.labels_)
    return [f"{field}_{name}" if len(names) > 1 else field for name in names for field in fields]


def renamed(columns: Sequence[str], added: Sequence[str]) -> Iterable[str]:
    for column in columns:
        name = column
        while name in added or (name != column and name in columns):
            name = f"input_{name}"
        yield name


def read_for(classifier: "Classifier", data: Sequence[Path], reading: "Reading") -> "Rows":
    """The rows of `data`, by the columns that the classifier remembers."""
    rows = read_as(classifier.model_.kind, data, classifier.reading(reading), classifier.until)
    check_form(classifier, rows)
    return rows


def read_as(kind: str, data: Sequence[Path], reading: "Reading", until: object = None) -> "Rows":
    from gemel.data import read_rows
    from gemel.data.files import existing
    from gemel.data.media import list_media
    from gemel.data.media.rows import MediaRows
    from gemel.media import decodable

    if kind == "text":
        return read_rows(data, reading)
    return cast("Rows", MediaRows(decodable(list_media(existing(data), reading)), until))


def check_form(classifier: "Classifier", rows: "Rows") -> None:
    from gemel.data.reading import warn

    if rows.are_sets and not classifier.takes_sets_:
        raise GemelError(
            f"The data holds sets, but the classifier was fitted on single {classifier.model_.kind}s; "
            "fit one on sets."
        )
    if classifier.takes_sets_ and not rows.are_sets:
        warn("The classifier was fitted on sets, so each row counts as a set of one; --set gathers rows.")


def dataset_of(rows: Iterable["Row"], are_sets: bool) -> Any:
    from gemel.data import Dataset

    data = Dataset.from_sets([row.texts or ("",) for row in rows])
    item = next(iter(data.items), "")
    return replace(
        data,
        kind="text" if isinstance(item, str) else "sound" if item.header.rate else "image",
        is_sets=are_sets,
        cells=[getattr(item, "cells", {}) for item in data.items],
        visits=[getattr(item, "visit", None) for item in data.items],
        locations=[getattr(item, "origin", "") for item in data.items],
    )


def with_chances(classifier: "Classifier", rows: "Rows") -> Iterator[tuple["Row", Sequence[Any]]]:
    """Each row with its probabilities in each label column, or with none if it has no text."""
    from gemel.data.media.visits import in_order
    from gemel.text.batches import batches

    ahead, behind = tee(
        replace(row, texts=tuple(in_order(row.texts, classifier.until))) if row.set else row for row in rows
    )
    for texts in batches((row.text for row in ahead), BATCH_CHARACTERS, BATCH_ROWS):
        batch = list(zip(islice(behind, len(texts)), map(str.strip, texts), strict=True))
        data = dataset_of((row for row, text in batch if text), rows.are_sets)
        chances = zip(*(each.probabilities for each in classifier.decide(data)), strict=True)
        yield from ((row, next(chances) if text else ()) for row, text in batch)


def reason_fields(classifier: "Classifier", rows: "Rows") -> tuple[str, ...]:
    are_texts = classifier.model_.kind == "text"
    given = {
        "words": are_texts,
        "items": rows.are_sets,
        "habits": are_texts and rows.are_sets,
        "metadata": classifier.meta,
    }
    return tuple(f"deciding_{name}" for name, is_given in given.items() if is_given)


def results(
    classifier: "Classifier",
    rows: "Rows",
    min_confidence: float,
    explain: bool,
    tally: Counter[str],
    draw: "Draw | None" = None,
) -> Iterator[list[object]]:

    columns = {name: classes.tolist() for name, classes in classifier.labels_.items()}
    fields = (*(reason_fields(classifier, rows) if explain else ()), *(("heat_map",) if draw else ()))
    for row, answers in with_chances(classifier, rows):
        cells: list[object] = [None] * (0 if answers else len(columns) * (2 + len(fields)))
        outcome = "answered" if answers else "empty"
        for (name, classes), chances in zip(columns.items(), answers, strict=False):
            sure = (confidence := round(float(chances.max()), DECIMALS)) >= min_confidence
            cells += [classes[chances.argmax()] if sure else None, confidence]
            outcome = outcome if sure else "unsure"
            if fields:
                one = dataset_of([row], rows.are_sets)
                (explanation,) = classifier.explain(one, ITEMS_EXPLAINED, label=name, heat=draw is not None)
                heat = explanation.items[0].heat
                reasons = _reasons(explanation) | {"heat_map": draw(heat) if draw and heat else None}
                cells += [reasons[field] for field in fields]
        tally[outcome] += 1
        yield [*(row.cells[column] for column in rows.columns), *cells]


def _reasons(explanation: "Explanation") -> dict[str, object]:
    words: Counter[str] = Counter()
    for reason in explanation.items:
        words.update({each.word: each.effect for each in reason.words})
    deciding = [str(reason.item) for reason in explanation.items if reason.effect > 0]
    return {
        "deciding_words": " ".join(word for word, _ in words.most_common(WORDS_EXPLAINED)),
        "deciding_items": deciding,
        "deciding_habits": "; ".join(map(str, explanation.habits)),
        "deciding_metadata": "; ".join(map(str, explanation.facts)),
    }


@contextmanager
def heat_maps(folder: Path | None, force: bool) -> Iterator["Draw | None"]:
    """Gives what writes a heat map into `folder`, and tells the file's name."""
    from gemel.storage.atomic import atomic_folder

    if folder is None:
        yield None
        return
    from gemel.report.images import draw_heat_map, to_png

    with atomic_folder(folder, force=force) as draft:
        names = (f"{number}.png" for number in count(1))

        def draw(heat: "Heat") -> str:
            (draft / (name := next(names))).write_bytes(to_png(draw_heat_map(heat)))
            return str(folder / name)

        yield draw


def pan_answers(classifier: "Classifier", rows: "Rows") -> Iterator[dict[str, str]]:
    """The attributes of each author. PAN's type follows from bot, female or male, whatever its head says."""
    import numpy as np

    columns = {name: np.array(classes, str) for name, classes in classifier.labels_.items()}
    if odd := [name for name in columns if not re.fullmatch(r"[^\W\d][\w.-]*", name)]:
        raise GemelError(
            f"PAN's answers cannot name a label {odd[0]!r}; fit on columns named type and gender."
        )
    for row, answers in with_chances(classifier, rows):
        chances = dict(
            zip(columns, answers or [each.probabilities[0] for each in classifier.decide([""])], strict=True)
        )
        traits = {name: str(columns[name][each.argmax()]) for name, each in chances.items()}
        if BOT in columns.get(GENDER, ()):
            traits[TYPE] = BOT if traits[GENDER] == BOT else "human"
        yield {"id": str(row.cells["id"]), "lang": str(row.cells["lang"]), **traits}
