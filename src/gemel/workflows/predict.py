"""`predict`: a classifier's answers for the rows of files, as a table."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from gemel.classify import Explanation
from gemel.classify.classifier import KIND, BaseClassifier
from gemel.classify.decision import UNFAMILIAR
from gemel.classify.explanation import Heat
from gemel.classify.labels import name_predictions
from gemel.data import Dataset, Reading, read_batches
from gemel.data.files import Location, Locations
from gemel.data.reading import DEFAULT_READING
from gemel.data.table import peek
from gemel.errors import GemelError
from gemel.storage.atomic import atomic_folder, lock_output
from gemel.storage.bundle import load_bundle
from gemel.storage.tables import write_answers, write_table

SaveHeatMap = Callable[[Heat], str]

DECIMALS = 4
RANKING_DECIMALS = 6  # of probabilities, so that the surest rows seldom tie
ITEMS_EXPLAINED, WORDS_EXPLAINED = 10, 10


def predict(
    classifier: BaseClassifier | Location,
    data: Locations,
    *,
    min_confidence: float = 0,
    probabilities: bool = False,
    explain: bool = False,
    heat_maps: Location | None = None,
    reading: Reading = DEFAULT_READING,
    force: bool = False,
) -> "Predictions":
    """Predict each row or set of the files, by the columns that the classifier remembers.

    A prediction whose confidence is under `min_confidence` is None. `explain` adds what decided it, and
    `probabilities` a column `probability_CLASS` for each class.
    `heat_maps` is a folder for a heat map on each deciding image, and `force` replaces an earlier one.
    """
    if not isinstance(classifier, BaseClassifier):
        if Path(classifier).is_file() or (bundle := load_bundle(classifier)).kind != KIND:
            raise GemelError(f"{classifier} holds no classifier; name first one that gemel fit saved.")
        classifier = BaseClassifier.from_bundle(bundle)
    kind = classifier.model_.kind
    if heat_maps and kind == "text":
        raise GemelError("Heat maps are for images and sounds; --explain gives the deciding words.")
    if explain and not heat_maps and kind != "text" and not (classifier.takes_sets_ or classifier.meta):
        raise GemelError(f"A single {kind} is explained by its heat map; add --heat-maps FOLDER.")
    if any(each.chosen_by == "descriptions" for each in classifier.hyperparameters_.values()):
        reading.notify(
            "The classifier has seen no label, so its confidence only ranks the rows and is no probability; "
            "label some rows and fit again before you trust a threshold."
        )
    batches = read_rows(classifier, data, reading)
    return Predictions(classifier, batches, min_confidence, probabilities, explain, heat_maps, force)


class Predictions:
    """The input's rows with their answers. Iterating gives a dict for each, and reads the input, once.

    `counts` tells how many rows so far were `answered`, `unsure` or `empty`. Apart from that, it counts
    those that were `unfamiliar`: unlike the labelled ones.
    """

    def __init__(
        self,
        classifier: BaseClassifier,
        batches: Iterator[Dataset],
        min_confidence: float,
        probabilities: bool,
        explain: bool,
        heat_maps: Location | None,
        force: bool,
    ) -> None:
        (self._first,), self._batches = peek(batches, 1)
        self._classifier, self._min_confidence = classifier, min_confidence
        self._heat_maps, self._force, self._probabilities = heat_maps, force, probabilities
        self._reasons = [
            *(_reason_fields(classifier, self._first) * explain),
            *["heat_map"] * bool(heat_maps),
        ]
        added = answer_columns(classifier, ("prediction", "confidence", *self._reasons))
        added += _probability_columns(classifier) * probabilities
        self.columns = (*rename_clashes(self._first.columns, added), *added)
        self.kind = self._first.kind
        self.counts = Counter(answered=0, unsure=0, empty=0, unfamiliar=0)

    def __iter__(self) -> Iterator[dict[str, object]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self._rows())

    def save(self, path: Location | None) -> int:
        """Write a .csv, .tsv or .jsonl file, or CSV to standard output, and return the number of rows.

        For PAN's authors, a path with no ending is a folder that gets an XML answer for each.
        """
        if path is None:
            return write_table(None, self.columns, self._rows())
        if self.are_authors and not Path(path).suffix:
            if self._classifier.has_tags_:
                raise GemelError("PAN's answers have no room for tags; write a .csv file.")
            if self._reasons or self._min_confidence or self._probabilities:
                raise GemelError(
                    "PAN's answers have no room for --explain, --min-confidence or --probabilities; "
                    "write a .csv file."
                )
            return write_answers(Path(path), self._pan_answers(), force=self._force)
        with lock_output(Path(path), force=self._force):
            return write_table(Path(path), self.columns, self._rows())

    @property
    def are_authors(self) -> bool:
        """Whether the rows are authors in PAN's layout."""
        return self._first.is_sets and {"id", "lang"} <= set(self._first.columns)

    def _rows(self) -> Iterator[list[object]]:
        with _saving_heat_maps(self._heat_maps, self._force) as save_heat_map:
            for batch in self._batches:
                usable = batch.drop_blank_items().until(self._classifier.until)
                answers = self._answers(usable.drop_empty_rows(), save_heat_map)
                blank: list[object] = [None] * (len(self.columns) - len(batch.columns))
                for row, size in enumerate(usable.sizes):
                    self.counts["empty"] += not size
                    yield [*batch.row_cells(row), *(next(answers) if size else blank)]

    def _answers(self, rows: Dataset, save_heat_map: SaveHeatMap | None) -> Iterator[Sequence[object]]:
        """The cells that each row gains."""
        columns: list[Iterable[object]] = []
        all_sure = np.ones(len(rows), bool)
        decisions = self._classifier.decide(rows)
        for (name, classes), decision in zip(self._classifier.labels_.items(), decisions, strict=True):
            confidence = [round(each, DECIMALS) for each in decision.confidence.tolist()]
            is_sure = np.array(confidence) >= self._min_confidence
            all_sure &= is_sure
            predictions = name_predictions(classes, decision).astype(object)
            predictions[~is_sure] = None
            columns += [predictions, confidence]
            if self._reasons:
                found = self._classifier.explain(
                    rows,
                    ITEMS_EXPLAINED,
                    label=None if self._classifier.has_tags_ else name,
                    heat=bool(save_heat_map),
                )
                reasons = [_reason_cells(each, save_heat_map) for each in found]
                columns += [[each[field] for each in reasons] for field in self._reasons]
        if self._probabilities:
            columns += (
                np.hstack([each.probabilities for each in decisions]).round(RANKING_DECIMALS).T.tolist()
            )
        self.counts["unfamiliar"] += int((decisions[0].familiarity < UNFAMILIAR).sum())
        self.counts.update(answered=int(all_sure.sum()), unsure=int((~all_sure).sum()))
        yield from zip(*columns, strict=True)

    def _pan_answers(self) -> Iterator[dict[str, str]]:
        """The attributes of each author. One without texts must get an answer too."""
        labels = self._classifier.labels_
        if odd := [name for name in labels if not re.fullmatch(r"[^\W\d][\w.-]*", name)]:
            raise GemelError(
                f"PAN's answers cannot name a label {odd[0]!r}; fit on columns named type and gender."
            )
        for batch in self._batches:
            sets = [texts or [""] for texts in batch.drop_blank_items().rows()]
            decisions = dict(zip(labels, self._classifier.decide(Dataset.from_sets(sets)), strict=True))
            for row in range(len(batch)):
                cells = dict(zip(batch.columns, batch.row_cells(row), strict=True))
                traits = {name: str(labels[name][each.predicted[row]]) for name, each in decisions.items()}
                if "bot" in map(
                    str, labels.get("gender", ())
                ):  # PAN wants a type, even where none was fitted
                    traits["type"] = "bot" if traits["gender"] == "bot" else "human"
                yield {"id": str(cells["id"]), "lang": str(cells["lang"]), **traits}


def read_rows(classifier: BaseClassifier, data: Locations, reading: Reading) -> Iterator[Dataset]:
    """Batches of all the rows of `data`, read as the classifier's own files were."""
    kind = classifier.model_.kind
    (first,), batches = peek(read_batches(data, classifier.reading(reading), kind), 1)
    if first.is_sets and not classifier.takes_sets_:
        raise GemelError(
            f"The data holds sets, but the classifier was fitted on single {kind}s; fit one on sets."
        )
    if classifier.takes_sets_ and not first.is_sets:
        reading.notify(
            "The classifier was fitted on sets, so each row counts as a set of one; --set gathers rows."
        )
    return batches


def answer_columns(classifier: BaseClassifier, fields: Sequence[str]) -> list[str]:
    """The `fields` for each label column, with its name after them if there are several."""
    names = list(classifier.labels_)
    return [f"{field}_{name}" if len(names) > 1 else field for name in names for field in fields]


def rename_clashes(columns: Sequence[str], added: Sequence[str]) -> Iterator[str]:
    """The input's `columns`, with `input_` before those that an `added` one would hide."""
    for column in columns:
        name = column
        while name in added or (name != column and name in columns):
            name = f"input_{name}"
        yield name


def _probability_columns(classifier: BaseClassifier) -> list[str]:
    prefixes = zip(answer_columns(classifier, ["probability"]), classifier.labels_.values(), strict=True)
    return [f"{prefix}_{name}" for prefix, classes in prefixes for name in classes.tolist()]


def _reason_fields(classifier: BaseClassifier, rows: Dataset) -> list[str]:
    applies = {
        "deciding_words": rows.kind == "text",
        "deciding_items": rows.is_sets,
        "deciding_habits": rows.kind == "text" and rows.is_sets,
        "deciding_metadata": bool(classifier.meta),
    }
    return [field for field in applies if applies[field]]


def _reason_cells(explanation: Explanation, save_heat_map: SaveHeatMap | None) -> dict[str, object]:
    if isinstance(explanation.prediction, set):  # each cell then holds a value for each tag
        by_tag = {tag: _reason_cells(each, save_heat_map) for tag, each in explanation.tags.items()}
        return {
            field: {tag: cells[field] for tag, cells in by_tag.items()}
            for field in _reason_cells(replace(explanation, prediction=None), None)
        }
    words: Counter[str] = Counter()
    for reason in explanation.items:
        words.update({each.word: each.effect for each in reason.words})
    heat = explanation.items[0].heat
    return {
        "deciding_words": " ".join(word for word, _ in words.most_common(WORDS_EXPLAINED)),
        "deciding_items": [str(reason.item) for reason in explanation.items if reason.effect > 0],
        "deciding_habits": "; ".join(map(str, explanation.habits)),
        "deciding_metadata": "; ".join(map(str, explanation.facts)),
        "heat_map": save_heat_map(heat) if save_heat_map and heat else None,
    }


@contextmanager
def _saving_heat_maps(folder: Location | None, force: bool) -> Iterator[SaveHeatMap | None]:
    """Gives a function that writes a heat map into `folder` and returns the file's name."""
    if folder is None:
        yield None
        return
    from gemel.report.images import draw_heat_map, to_png

    with atomic_folder(Path(folder), force=force) as draft:
        names = (f"{number}.png" for number in count(1))

        def save(heat: Heat) -> str:
            (draft / (name := next(names))).write_bytes(to_png(draw_heat_map(heat)))
            return str(Path(folder, name))

        yield save
