"""Results go to standard output and the rest to standard error. Users' text can command no terminal."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from gemel.evaluation.classifiers.intervals import Estimate, Score

# Control codes, line breaks among them, and the marks that reverse the direction of the text around them.
_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def say(line: str = "") -> None:
    """One line of the result."""
    _write(sys.stdout, line)


def note(line: str) -> None:
    """One line of progress, warning or error."""
    _write(sys.stderr, line)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. Format numbers before giving them."""
    lines = [[_inert(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True))
        say("  ".join(padded).rstrip())


def say_scores(heading: str, scores: Mapping[str, "Score"]) -> None:
    """A row for each classifier, under its title."""

    def shown(estimate: "Estimate") -> str:
        return f"{estimate.value:6.1%} ({estimate.low * 100:.1f} to {estimate.high * 100:.1f})"

    rows = ((title, shown(score.accuracy), shown(score.macro_f1)) for title, score in scores.items())
    say_table((heading, "Accuracy (95% interval)", "Macro-F1 (95% interval)"), rows)


def say_json(result: object) -> None:
    """One line of ASCII JSON. Records become objects, paths strings, and NaN null."""
    say(json.dumps(_plain(result)))


def shortened(text: str, characters: int) -> str:
    """On one line, and at most so long."""
    line = " ".join(text.split())
    return line if len(line) <= characters else f"{line[: characters - 3]}..."


def _plain(value: object) -> object:
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def _inert(text: str) -> str:
    return _CODES.sub(lambda code: json.dumps(code[0])[1:-1].replace("\x7f", "\\u007f"), text)


def _width(text: str) -> int:
    visible = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in visible)


def _write(stream: TextIO, line: str) -> None:
    encoding = stream.encoding or "utf-8"
    print(_inert(line).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
