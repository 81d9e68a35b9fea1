"""The values of a split column."""

from collections.abc import Callable, Sequence
from typing import Literal

from gemel.data.columns import plain_name
from gemel.errors import GemelError

Part = Literal["train", "validation", "test"]

PARTS: dict[str, Part] = {
    **dict.fromkeys(("train", "training", "trn", "fit"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing", "tst", "eval", "evaluation"), "test"),
    **dict.fromkeys(("holdout", "hold out", "heldout", "held out"), "test"),
}


def part_of(value: object, place: str) -> Part:
    name = "" if value is None else str(value)
    if (part := PARTS.get(plain_name(name))) is None:
        raise GemelError(f"{place} has the split {name[:60]!r}; write train or test there.")
    return part


def held_out_part(parts: Sequence[Part | None], notify: Callable[[str], None]) -> Part:
    """The test rows, or the validation rows where there are no others to hold out."""
    if "test" not in parts:
        return "validation"
    if count := parts.count("validation"):
        notify(f"The split has test rows, so its validation rows ({count}) count as training rows.")
    return "test"
