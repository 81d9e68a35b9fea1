"""The targets that PyTorch trains on text. The protocol for a target of one's own is provisional."""

from collections.abc import Callable
from typing import Any

from gemel.neural.targets import following, next_token, pairs, tokens
from gemel.neural.targets.target import Context, Drawn, Pass, Target

__all__ = ["TARGETS", "Context", "Drawn", "Pass", "Target"]

TARGETS: dict[str, Callable[[Context, Any], Target]] = {
    "sentences": pairs.Sentences,
    "overlap": pairs.Overlap,
    "sets": pairs.Sets,
    "labels": pairs.Labels,
    "tokens": tokens.Tokens,
    "masked": tokens.Masked,
    "next-token": next_token.NextToken,
    "pos": tokens.Pos,
    "next-sentence": following.NextSentence,
    "pick-sentence": following.PickSentence,
}
