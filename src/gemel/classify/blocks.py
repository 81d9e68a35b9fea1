"""What the head sees of a row: named blocks of features, in each of which a row has length one or zero."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gemel.data import Sets

Blocks = Mapping[str, Any]  # by name, a (rows, columns) matrix: sparse for n-grams, else dense

# A name's first word is the block's role. Encoders' blocks go on with a number, and with what a merge adds.
VECTORS, PUBLISHED = "vectors", "published"
VARIANCE, EXTREMES = "variance", "extremes"
WORDS, CHARACTERS, HABITS = "words", "characters", "habits"
# The words with the boilerplate still in, in case that is where the label shows.
UNSTRIPPED = "unstripped"
# Of those, the ones that recur in the boilerplate and seldom outside it, such as a department's name.
RECURRING = "recurring"
# The columns that the user named, and for a rival the mere number of a set's items and visits.
META, COUNTS = "metadata", "counts"


# Rows are predicted in batches of about so many characters or items.
BATCH_CHARACTERS, BATCH_ITEMS = 2_000_000, 4096


def role(name: str) -> str:
    return name.partition(" ")[0]


def take(blocks: Blocks, rows: Any) -> Blocks:
    """A block that is wanted whole is not copied, since that of many sets takes a gigabyte."""
    return {
        name: block if np.array_equal(rows, np.arange(block.shape[0])) else block[rows]
        for name, block in blocks.items()
    }


def row_batches(rows: Sets, characters: int = BATCH_CHARACTERS, items: int = BATCH_ITEMS) -> Iterator[Sets]:
    """`rows` in parts that end once they hold so many characters or items."""
    start = size = 0
    bounds = rows.bounds
    for row in range(len(rows)):
        size += sum(len(item) for item in rows.members(row) if isinstance(item, str))
        if size >= characters or bounds[row + 1] - bounds[start] >= items or row + 1 == len(rows):
            yield rows.take(range(start, row + 1))
            start, size = row + 1, 0
