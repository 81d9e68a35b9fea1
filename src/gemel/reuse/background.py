"""Which finds also stand in a third text, which both the source and the target may have drawn on."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gemel.reuse.alignment.search import search
from gemel.reuse.books import Book, Segment
from gemel.reuse.finds import Find
from gemel.reuse.words.concordance import Concordance

# The background has to hold so much of the words that the target shares with the source.
LEAST_SHARE = 0.75


def references(finds: Sequence[Find], words: Concordance, background: Sequence[Book]) -> list[str | None]:
    """For each find, the reference of the background passage that is most like it, if one is like enough."""
    if not finds:
        return []
    texts = [words.text(find.target) for find in finds]
    starts = np.cumsum([0, *(len(text) + 1 for text in texts)]).tolist()
    rows = tuple(
        Segment(start, start + len(text), False, "") for start, text in zip(starts, texts, strict=False)
    )
    again = Concordance.of(background, [Book("", "", "\n".join(texts), rows, rows=True)])
    if not again.source_words:
        return [None] * len(finds)
    echoes: defaultdict[int, list[Find]] = defaultdict(list)
    for echo in search(again, None, pool=1).finds:
        row = np.searchsorted(starts, again.starts[echo.target[0]], side="right") - 1
        echoes[int(row)].append(echo)

    def reference(row: int, find: Find) -> str | None:
        shift = starts[row] - words.starts[find.target[0]]
        shared = {
            words.starts[word] + shift: 0.3 if words.common[words.stems[word]] else 1
            for _, word in find.links
        }
        for echo in sorted(echoes[row], key=lambda each: -each.score):
            same = (word for source, word in echo.links if again.stems[source] == again.stems[word])
            held = sum(shared.get(again.starts[word], 0) for word in same)
            if held >= LEAST_SHARE * sum(shared.values()):
                return again.passage(echo.source).reference
        return None

    return [reference(row, find) for row, find in enumerate(finds)]
