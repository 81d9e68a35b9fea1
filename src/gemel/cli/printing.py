"""Printing results to standard output and messages to standard error, with control codes escaped."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from gemel.evaluation.classifiers.metrics import Estimate, Score

# Control codes, line breaks among them, and the marks that reverse the direction of the text around them.
_CONTROL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def say(line: str = "") -> None:
    """Print a line of the result to standard output."""
    _write(sys.stdout, line)


def note(line: str) -> None:
    """Print a line of progress, a warning or an error to standard error."""
    _write(sys.stderr, line)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table with aligned columns. Format numbers before giving them."""
    lines = [[_escape(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(_measure_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (
            cell + " " * (width - _measure_width(cell)) for cell, width in zip(line, widths, strict=True)
        )
        say("  ".join(padded).rstrip())


def say_scores(heading: str, scores: Mapping[str, "Score"]) -> None:
    """Print accuracy and macro-F1 with their intervals, a row for each title in `scores`.

    Tags get micro-F1 in place of accuracy.
    Ordered labels get a second table, of the mean error and the weighted kappa.
    """

    def format_estimate(estimate: "Estimate") -> str:
        return f"{estimate.value:6.1%} ({estimate.low * 100:.1f} to {estimate.high * 100:.1f})"

    rows = (
        (title, format_estimate(score.micro_f1 or score.accuracy), format_estimate(score.macro_f1))
        for title, score in scores.items()
    )
    first = "Micro-F1" if any(score.micro_f1 for score in scores.values()) else "Accuracy"
    say_table((heading, f"{first} (95% interval)", "Macro-F1 (95% interval)"), rows)
    ordinal = [
        (
            title,
            *(
                f"{e.value:z5.2f} ({e.low:z.2f} to {e.high:z.2f})"
                for e in (each.mean_error, each.weighted_kappa)
            ),
        )
        for title, each in scores.items()
        if each.mean_error and each.weighted_kappa
    ]
    if ordinal:
        say()
        say_table(("As ordered labels", "Mean error", "Weighted kappa"), ordinal)


def say_json(result: object) -> None:
    """Print one line of ASCII JSON. Dataclasses become objects, paths strings, and NaN null."""
    say(json.dumps(_to_json(result)))


def shorten(text: str, characters: int) -> str:
    """Return `text` on one line, cut to at most so many `characters`."""
    line = " ".join(text.split())
    return line if len(line) <= characters else f"{line[: characters - 3]}..."


def _to_json(value: object) -> object:
    if is_dataclass(value):
        return {field.name: _to_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _to_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json(inner) for inner in value]
    if isinstance(value, set | frozenset):
        return _to_json(sorted(value, key=str))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return _to_json(value.tolist()) if hasattr(value, "tolist") else str(value)


def _escape(text: str) -> str:
    return _CONTROL_CODES.sub(lambda code: json.dumps(code[0])[1:-1].replace("\x7f", "\\u007f"), text)


def _measure_width(text: str) -> int:
    """Return the columns that `text` takes in a terminal."""
    visible = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in visible)


def _write(stream: TextIO, line: str) -> None:
    encoding = stream.encoding or "utf-8"
    print(_escape(line).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
