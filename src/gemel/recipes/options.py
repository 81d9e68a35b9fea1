"""Which of a recipe's settings an option means, and setting them in the recipe's plain data."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gemel.errors import GemelError


@dataclass(frozen=True)
class Place:
    path: str  # such as .stages.0.targets.words.window
    holder: dict[str, Any]
    name: str

    def is_called(self, key: str) -> bool:
        return self.path.endswith(f".{key}")


def places_in(data: dict[str, Any], path: str = "") -> Iterator[Place]:
    for name, value in data.items():
        if name == "stages":
            for number, stage in enumerate(value):
                yield from places_in(stage, f"{path}.stages.{number}")
        elif isinstance(value, dict):
            yield from places_in(value, f"{path}.{name}")
        elif not path.endswith(".targets"):  # else a target that the stage does not have
            yield Place(f"{path}.{name}", data, name)


def meant(
    key: str, value: object, places: Sequence[Place], neural: Sequence[int], recipe: str
) -> list[Place]:
    """The places whose path ends in `key`. What only layers have goes to the `neural` stages, if any."""
    matches = [place for place in places if place.is_called(key)]
    if not matches:
        close = difflib.get_close_matches(key.rpartition(".")[2], [place.name for place in places], 1)
        remedy = f"did you mean {close[0]}?" if close else "docs/recipes.md lists them."
        raise GemelError(f"The recipe {recipe} has no setting {key}; {remedy}")
    if key in ("encoder", "similarity") and (neural or key == "encoder" or value == "learned"):
        return [matches[number] for number in neural or [-1]]
    if neural:
        return matches
    return [place for place in matches if ".network." not in place.path] or matches
