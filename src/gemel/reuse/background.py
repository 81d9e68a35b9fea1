"""Marking candidates that also stand in a third text, on which both source and target may have drawn."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gemel.reuse.alignment.search import align_books
from gemel.reuse.books import Book
from gemel.reuse.candidates import Candidate
from gemel.reuse.tokens import TokenisedBooks

# The background has to hold so much of the words that the target shares with the source.
MIN_SHARE = 0.75


def find_in_background(
    candidates: Sequence[Candidate], words: TokenisedBooks, background: Sequence[Book]
) -> list[str | None]:
    """Return for each candidate the reference of the best background passage with its words, or None."""
    if not candidates:
        return []
    rows = Book.from_rows([words.text(candidate.target) for candidate in candidates])
    starts = [row.start for row in rows.segments]
    both = TokenisedBooks.from_books(background, [rows], words.language)
    if not both.source_words:
        return [None] * len(candidates)
    hits: defaultdict[int, list[Candidate]] = defaultdict(list)
    for hit in align_books(both, None, shortlist=1)[0]:
        row = np.searchsorted(starts, both.starts[hit.target[0]], side="right") - 1
        hits[int(row)].append(hit)

    def reference(row: int, candidate: Candidate) -> str | None:
        shift = starts[row] - words.starts[candidate.target[0]]
        shared = {
            words.starts[word] + shift: 0.3 if words.is_common[words.stems[word]] else 1
            for _, word in candidate.links
        }
        for hit in sorted(hits[row], key=lambda each: -each.score):
            same = (word for source, word in hit.links if both.stems[source] == both.stems[word])
            held = sum(shared.get(both.starts[word], 0) for word in same)
            if held >= MIN_SHARE * sum(shared.values()):
                return both.passage(hit.source).reference
        return None

    return [reference(row, candidate) for row, candidate in enumerate(candidates)]
