"""`fit`: from labelled files to a saved classifier with its report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gemel.classify.classifier import BaseClassifier, remembered_columns
from gemel.data import Dataset, DataSource, Reading, Schema, load_dataset
from gemel.data.columns import NoLabelsError
from gemel.data.descriptions import read_descriptions
from gemel.data.files import Location, Locations, as_paths, is_pipe
from gemel.data.labels import Label
from gemel.data.reading import DEFAULT_READING
from gemel.data.table import listed
from gemel.errors import GemelError
from gemel.evaluation.classifiers.assess import assess
from gemel.evaluation.classifiers.results import Assessment
from gemel.progress import Listener, Progress, as_listener
from gemel.report.classifier import write_figures
from gemel.report.held_out import locate_private_folder, write_held_out
from gemel.storage.saved_folder import PRETRAINING, atomic_save, lock_folder
from gemel.workflows.outputs import check_apart


def fit(
    labelled: Locations,
    out: Location,
    *,
    unlabelled: Locations = (),
    classes: Location | None = None,
    reading: Reading = DEFAULT_READING,
    test: Location | None = None,
    split: str | None = None,
    group: str | None = None,
    find_groups: bool = True,
    repeats: int | None = None,
    positive: Label | None = None,
    examples: bool = True,
    force: bool = False,
    progress: bool | Listener | None = None,
    **parameters: Any,
) -> Assessment:
    """Fit a `Classifier(**parameters)` on files, save it in `out` with its report, and return the scores.

    `load_dataset` explains `test`, `split` and `group`, and `assess` the next three. The held-out rows are
    written beside `out`, with their items unless `examples` is False. A run that was stopped is taken up.
    `classes` is a file of the classes and their descriptions. With it, `labelled` needs no label, or no file.
    """
    classifier, folder, listener = BaseClassifier(**parameters), Path(out), as_listener(progress)
    models = classifier.model if isinstance(classifier.model, list | tuple) else [classifier.model]
    meta = (classifier.meta,) if isinstance(classifier.meta, str) else tuple(classifier.meta)
    reading = replace(reading, meta=meta, remembered=remembered_columns(models))
    pile = as_paths(unlabelled)
    inputs = [*as_paths(labelled), *pile, *as_paths(test or ()), *as_paths(classes or ())]
    check_apart(folder, inputs)
    if classes:
        classifier.descriptions = described = read_descriptions(classes, reading)
        listener(Progress(f"Read the classes {listed(described)}."))
    flags: dict[str, object]
    flags = {"test": test, "split": split, "group": group, "repeats": repeats, "positive": positive}
    flags |= {"meta": meta or None, "tags": reading.tags, "set": reading.set}
    if not (paths := as_paths(labelled)):
        _check_unlabelled(classifier, flags)
    with lock_folder(folder, "classifier", force=force):
        if private := locate_private_folder(folder):
            check_apart(private, inputs)
        data = replace(Dataset.from_items([]), labels={"label": []}, schema=Schema(reading.text, ("label",)))
        try:
            if paths:
                data = load_dataset(
                    paths, reading=reading, test=test, split=split, group=group, until=classifier.until
                )
                listener(Progress(_describe_columns(data)))
        except NoLabelsError:
            if classifier.descriptions is None or any(map(is_pipe, paths)):  # a pipe is spent by now
                raise
            _check_unlabelled(classifier, flags)
            listener(Progress("No row has a label, so all are taken as unlabelled."))
            pile = [*paths, *pile]
        if pile:  # it may lack the columns that the flags name for the labelled files
            optional = replace(
                reading,
                set=None,
                visit=None,
                meta=(),
                label=None,
                tags=None,
                path=None,
                remembered=data.schema,
            )
            classifier.unlabelled = DataSource.of(pile, optional, data.kind)
        assessment = assess(
            classifier,
            data,
            repeats=repeats,
            positive=positive,
            find_groups=find_groups,
            progress=listener,
            checkpoints=folder / PRETRAINING,
            force=force,
        )
        save_with_report(classifier, assessment, folder, private, examples=examples)
    return assessment


def save_with_report(
    classifier: BaseClassifier, assessment: Assessment, folder: Path, private: Path | None, *, examples: bool
) -> None:
    """Save the classifier and its report in one step, and then the held-out rows in `private`."""
    with atomic_save(folder, "classifier") as draft:
        classifier.save(draft)
        write_figures(assessment, draft, private)
    if private:
        write_held_out(assessment, private, folder, examples=examples)


def _check_unlabelled(classifier: BaseClassifier, flags: Mapping[str, object]) -> None:
    """Refuse a fit without labelled files, unless it has classes and none of these `flags`."""
    if classifier.descriptions is None:
        raise GemelError("There are no labelled rows; name their file, or list the classes with --classes.")
    if given := next((name for name, value in flags.items() if value is not None), None):
        remedy = "drop it, and score with gemel evaluate" if given == "test" else "drop it"
        raise GemelError(f"--{given} needs labelled rows to fit on; name their file, or {remedy}.")


def _describe_columns(data: Dataset) -> str:
    tests = data.is_labelled[np.flatnonzero(np.array(data.is_test, bool))].sum()
    read = f"Read {data.is_labelled.sum() - tests:,} labelled {'sets' if data.is_sets else 'rows'}"
    read += f" and {tests:,} to test on" if tests else ""
    is_table = not {"file", "line"} <= set(data.cells[0]) if data.kind == "text" else data.items[0].origin
    noun = "tags" if data.has_tags else "label"
    columns = f", with the {data.kind} in {listed(data.schema.text)} and the {noun} in {listed(data.labels)}"
    return f"{read}{columns if is_table else ''}."
