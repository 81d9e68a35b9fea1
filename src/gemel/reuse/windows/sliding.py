"""The windows of the books: every run of 5, 7, 9, 11 and 13 words within a sentence, in lower case."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import sentencex

from gemel.reuse.words.concordance import Concordance, Places

LENGTHS = (5, 7, 9, 11, 13)


@dataclass(frozen=True, eq=False)
class Windows:
    words: Concordance
    room: Places  # for each word, the number of words from it to the end of its sentence

    @staticmethod
    def of(words: Concordance) -> Windows:
        edges = [words.run_edges]
        for number, book in enumerate(words.books):
            first, end = words.book_edges[number : number + 2]
            starts = words.starts[first:end]
            for segment in book.segments:
                text = book.text[segment.start : segment.end].replace("\r", " ").replace("\n", " ")
                edges.append(first + np.searchsorted(starts, segment.start + _sentence_starts(text)))
        edge, places = np.unique(np.concatenate(edges)), np.arange(len(words))
        return Windows(words, edge[np.searchsorted(edge, places, side="right")] - places)

    def starts(self, length: int) -> Places:
        return np.flatnonzero(self.room >= length)

    def every(self) -> dict[int, Places]:
        return {length: self.starts(length) for length in LENGTHS}

    def texts(self, starts: Places, length: int) -> list[str]:
        """Without punctuation."""
        words = self.words
        texts = []
        for start, book in zip(starts.tolist(), words.book_at(starts).tolist(), strict=True):
            spans = zip(
                words.starts[start : start + length].tolist(),
                words.ends[start : start + length].tolist(),
                strict=True,
            )
            texts.append(" ".join([words.books[book].text[left:right] for left, right in spans]).lower())
        return texts


def _sentence_starts(text: str) -> Places:
    starts, at = [0], 0
    for sentence in sentencex.segment("en", text):
        at = max(text.find(sentence.strip(), at), at)
        starts.append(at)
        at += len(sentence.strip())
    return np.array(starts, np.int64)
