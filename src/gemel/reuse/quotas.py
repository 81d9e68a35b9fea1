"""How many finds are kept: the best of each target book, or of each row of a table, or the best of all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gemel.reuse.words.concordance import Concordance, Places

A_BOOK, WORDS_A_FIND = 200, 400  # a long book gets more
A_ROW = 10
MOST_TIMES = 5  # for rows and for a `top`, which may be many


def best(words: Concordance, places: Places, scores: NDArray[Any], top: int | None, times: int = 1) -> Places:
    """Which of the finds at these target `places` to keep, best first. `times` widens each book's quota."""
    order = np.argsort(-scores, kind="stable")
    books = words.book_at(places[order])
    in_rows = np.array([book.rows for book in words.books])[books]
    groups = np.where(in_rows, words.runs[places[order]], -1 - books)
    lengths = np.diff(words.book_edges)[books]
    quotas = np.where(
        in_rows, A_ROW * min(times, MOST_TIMES), np.maximum(A_BOOK, lengths // WORDS_A_FIND) * times
    )
    grouped = np.argsort(groups, kind="stable")
    ranks = np.empty(len(order), np.int64)
    ranks[grouped] = np.arange(len(order)) - np.searchsorted(groups[grouped], groups[grouped])
    in_top = np.arange(len(order)) < (top or 0) * min(times, MOST_TIMES)
    return order[in_top if top and times == 1 else in_top | (ranks < quotas)]
