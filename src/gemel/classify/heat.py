"""Heat maps on an explanation's deciding image or sound."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from gemel.classify.predictor import Explanation, Heat

if TYPE_CHECKING:
    from gemel.neural.attention_maps import AttentionMaps


def with_heat(explanation: Explanation, attention: AttentionMaps, column: int) -> Explanation:
    """The `explanation` still knows its prediction by number."""
    first, *others = explanation.items
    heat = Heat(*attention.compute(first.item, column), explanation.prediction)
    return replace(explanation, items=(replace(first, heat=heat), *others))
