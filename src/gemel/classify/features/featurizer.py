"""The `Featurizer` protocol. To add one, subclass it in a file here and list it in `union.FEATURIZERS`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, Self

from gemel.classify.explanation import Fact, Habit
from gemel.classify.hyperparameters import Prior
from gemel.data import Dataset
from gemel.media import Regions
from gemel.media.images import PICTURE_PIXELS
from gemel.model import Model
from gemel.storage.bundle import Bundle
from gemel.text.boilerplate import Boilerplate
from gemel.vectors.encoder import Encoder, Floats, Ints

# By name, a float32 matrix (rows, columns), dense or sparse, whose rows have a length of about one, or zero.
Blocks = dict[str, Any]
# By block, (rows, columns): how the log-odds of each row's prediction change with each feature.
# Those of a sparse block are sparse, with the same cells.
Gradients = Mapping[str, Any]

# Rows are transformed in batches of about so many characters or items.
BATCH_CHARACTERS, BATCH_ITEMS = 2_000_000, 4096
PIXELS_A_CHARACTER = 32  # so that the pictures of a batch stay in the memo


@dataclass(frozen=True)
class FeatureConfig:
    """What featurizers are fitted with. The last three are the `Classifier`'s parameters."""

    model: Model
    boilerplate: Boilerplate | None  # what was stripped from the clean texts; None for images and sounds
    merge: str
    ngrams: bool | Literal["auto"]
    meta: tuple[str, ...]


class Featurizer(Protocol):
    """Turns rows into named blocks of features, and never sees a label. Once fitted, it does not change.

    Rows come twice: `raw` as the user gave them, and `clean` without the boilerplate of texts.
    Only `transform` and `default_weights` have to be written.
    """

    # If so, it is fitted on each fit's training rows; else once, on all rows and the unlabelled ones.
    per_fold: ClassVar[bool] = False

    @property
    def default_weights(self) -> Mapping[str, float]:
        """Each block's weight before any label is seen. Together, the usual blocks weigh about one.

        A block with 0 is left out unless the labels speak plainly for it.
        """

    def transform(self, raw: Dataset, clean: Dataset) -> Blocks:
        """Return the blocks that `default_weights` names."""

    @classmethod
    def applies(cls, data: Dataset, config: FeatureConfig) -> bool:
        """Return whether a classifier of such data uses it."""
        return True

    @classmethod
    def fit_transform(cls, raw: Dataset, clean: Dataset, config: FeatureConfig) -> tuple[Self, Blocks]:
        """Return the fitted featurizer, and its blocks for these rows."""
        return (featurizer := cls()), featurizer.transform(raw, clean)

    def priors(self, config: FeatureConfig) -> Mapping[str, Prior]:
        """Return how far the evidence may move each block from its default weight."""
        return {name: Prior(weight) for name, weight in self.default_weights.items()}

    @property
    def self_training_blocks(self) -> Collection[str]:
        """The blocks that self-training may learn from."""
        return ()

    def select(self, blocks: Collection[str]) -> Self | None:
        """Return a featurizer that gives those of its blocks, or None if none of them is its own."""
        return self if any(name in blocks for name in self.default_weights) else None

    def attribution(self, raw: Dataset, clean: Dataset) -> Attribution:
        """Return the blocks, ready to be traced back to what the rows hold."""
        return Attribution(self.transform(raw, clean))

    def locate(self, row: Dataset, item: int, weights: Mapping[str, Floats]) -> list[Regions]:
        """Return what the places of a row's image or sound add to its logits, from each block's `weights`."""
        return []

    def to_bundles(self) -> dict[str, Bundle]:
        """Return its parts of the saved features, by name. They must hold no row."""
        return {type(self).__name__: Bundle("featurizer")}

    @classmethod
    def from_bundles(cls, parts: Mapping[str, Bundle], encoder: Encoder) -> Self | None:
        """Return the saved featurizer, or None if `parts` holds none."""
        return cls() if cls.__name__ in parts else None


class Attribution:
    """Some rows' `blocks`, and how far a prediction's log-odds would fall without each part of its row."""

    def __init__(self, blocks: Blocks) -> None:
        self.blocks = blocks

    def items(self, gradients: Gradients) -> Any:
        """Return the effect of each item, (items,)."""
        return 0

    def words(self, gradients: Gradients, items: Ints) -> Sequence[Mapping[str, float]]:
        """Return for each of these `items`, which are texts, the effects of its words in lower case."""
        return [{}] * len(items)

    def habits(self, gradients: Gradients, row: int) -> tuple[Habit, ...]:
        return ()

    def facts(self, gradients: Gradients, row: int) -> tuple[Fact, ...]:
        return ()


def split_batches(
    data: Dataset, characters: int = BATCH_CHARACTERS, items: int = BATCH_ITEMS
) -> Iterator[Dataset]:
    """Yield `data` in parts that end once they hold so many characters or items."""
    offsets, start, size = data.offsets.tolist(), 0, 0
    for end in range(1, len(offsets)):
        size += sum(map(len if data.kind == "text" else _weigh, data.items[offsets[end - 1] : offsets[end]]))
        if size >= characters or offsets[end] - offsets[start] >= items or end == len(data):
            yield data if end - start == len(data) else data.take(range(start, end))
            start, size = end, 0


def _weigh(item: Any) -> int:
    return int(min(item.header.height * item.header.width, PICTURE_PIXELS)) // PIXELS_A_CHARACTER
