"""Fine-tuning: an encoder, a merge and feed-forward layers learn from labels, for any kind of item."""

from collections.abc import Sequence
from typing import Any

from gemel.errors import GemelError
from gemel.neural.finetune.learner import SetLearner
from gemel.neural.finetune.network import SetNetwork
from gemel.neural.finetune.stage import FinetuneStage
from gemel.neural.finetune.text import TrainableTable, TrainableText
from gemel.neural.finetune.trainable import Frozen, Trainable, TrainableJoined, TrainableVision
from gemel.neural.frozen import thaw
from gemel.neural.text.encoder import TextEncoder
from gemel.neural.vision.encoder import VisionEncoder
from gemel.table.encoder import TableEncoder
from gemel.vectors.encoder import Encoder, Joined

__all__ = ["FinetuneStage", "Frozen", "SetLearner", "SetNetwork", "Trainable", "make_trainable"]


def make_trainable(encoder: Encoder, items: Sequence[Any]) -> Trainable:
    """Return a copy of `encoder` that can be trained on `items`."""
    encoder = thaw(encoder)
    if isinstance(encoder, Joined):
        return TrainableJoined([make_trainable(member, items) for member in encoder.members])
    if isinstance(encoder, TextEncoder):
        return TrainableText(encoder, items)
    if isinstance(encoder, TableEncoder) and not encoder.settings.bits:
        return TrainableTable(encoder, items)
    if isinstance(encoder, VisionEncoder):
        return TrainableVision(encoder, items)
    raise GemelError("This model's encoder cannot be trained further; give another, or do not fine-tune.")
