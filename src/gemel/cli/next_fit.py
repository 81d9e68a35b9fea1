"""The `gemel fit` to run once the rows of `gemel suggest` have their labels."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gemel.classify import Classifier
    from gemel.data import Reading, Rows

Options = Mapping[str, Sequence[object]]


def fit_command(labelled: Sequence[object], options: Options, *, skip_bad: bool) -> str:
    """Quoted for this system's shell. A flag stands once for each of its values that is not empty."""
    flags = [word for flag, values in options.items() for each in values if each for word in (flag, each)]
    words = [*map(str, ["gemel", "fit", *labelled, *["--skip-bad"] * skip_bad, *flags])]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def reading_options(
    classifier: "Classifier", rows: "Rows", reading: "Reading", labels: Sequence[str]
) -> Options:
    """What `fit` must be told to read the table as these `rows` were read."""
    from gemel.data.columns import is_text_name

    return {
        "--text": rows.text_columns if reading.text or not all(map(is_text_name, rows.text_columns)) else (),
        "--label": () if list(labels) == ["label"] else labels,
        "--set": [rows.set_column] * rows.are_sets,
        "--visit": [classifier.columns_.visit] if hasattr(classifier, "columns_") else (),
        "--until": [classifier.until],
        "--meta": classifier.meta,
        "--path": [reading.path],
        "--sheet": [reading.sheet],
        "--document": [None if reading.document == "auto" else reading.document],
    }
