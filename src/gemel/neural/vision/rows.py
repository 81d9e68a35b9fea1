"""One vector for each row of images or sounds, where a row may be a set, a stack or a series."""

import os
import zlib
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gemel.data.files import ending_of
from gemel.data.formats import TABLE_ENDINGS
from gemel.data.media import Listing, list_media
from gemel.data.media.values import rows_of
from gemel.distributed import ALONE, Ranks
from gemel.vectors.encoder import Encoder, Floats
from gemel.vectors.merges import merged


def encode_rows(encoder: Encoder, X: Any, merge: str) -> Floats:
    """As `Model.encode`. `X` may also be a listing, a folder, or a table of paths."""
    if isinstance(X, Listing):
        return encode_listing(encoder, X, merge)
    if isinstance(X, str | os.PathLike):
        listing = list_media(X)
        bare = os.path.isfile(X) and ending_of(Path(X)) not in TABLE_ENDINGS  # noqa: PTH113
    elif rows := list(rows_of(X)):
        listing, bare = list_media(rows), rows[0] is X
    else:
        return np.empty((0, encoder.width), np.float32)
    vectors = encode_listing(encoder, listing, merge)
    return vectors[0] if bare else vectors


def encode_listing(encoder: Encoder, listing: Listing, merge: str, ranks: Ranks = ALONE) -> Floats:
    """A vector for each set in the order of its first row, or else for each row; zero if it was skipped."""
    vectors, are_sets = _of_items(encoder, listing, ranks), any(item.set for item in listing)
    listed = sorted([*listing, *(bad.item for bad in listing.skipped)], key=lambda item: item.row)
    names: dict[Hashable, None] = dict.fromkeys(
        [item.set or item.row for item in listed] if are_sets else range(listing.rows)
    )
    numbers = {name: number for number, name in enumerate(names)}
    owners = np.array([numbers[item.set or item.row] for item in listing])
    kept = np.flatnonzero(vectors.any(axis=1))
    present, sizes = np.unique(owners[kept], return_counts=True)
    in_order = vectors[kept[np.argsort(owners[kept], kind="stable")]]
    found = merged(merge if are_sets else "mean", in_order, np.cumsum([0, *sizes]))
    whole = np.zeros((len(numbers), found.shape[1]), np.float32)
    whole[present] = found
    return whole


def _of_items(encoder: Encoder, listing: Listing, ranks: Ranks) -> Floats:
    """Each rank decodes and encodes one stretch of the listing."""
    if ranks.size == 1:
        return encoder.encode(listing)
    ranks.check_same(zlib.crc32(ascii([(item.row, item.header) for item in listing]).encode()))
    start, stop = (len(listing) * rank // ranks.size for rank in (ranks.rank, ranks.rank + 1))
    notices: list[str] = []
    own = replace(listing, items=listing[start:stop], reading=replace(listing.reading, notify=notices.append))
    parts = ranks.run_on_all(lambda: encoder.encode(own) if own else np.empty((0, encoder.width), np.float32))
    for each in ranks.all_gather(notices):
        for notice in each:
            listing.reading.notify(notice)
    return np.concatenate(parts)
