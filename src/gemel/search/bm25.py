"""Search by words: BM25 over sparse counts. It needs no model, so it finds what the model never saw."""

from __future__ import annotations

import json
from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from scipy import sparse

from gemel.search.exact import Ranking
from gemel.storage.bundle import Bundle
from gemel.text.terms import split_terms

K1, B = 1.2, 0.75  # the saturation of repeats and the weight of a text's length, as is usual
BATCH_TEXTS = 50_000


class Bm25Index:
    """How often each text has each term, stored by term: a query reads only its own terms' columns."""

    def __init__(self, names: Sequence[str] = (), counts: sparse.csc_array | None = None) -> None:
        self._numbers = {name: number for number, name in enumerate(names)}
        self._counts = sparse.csc_array((0, 0), dtype=np.float32) if counts is None else counts
        lengths = self._counts.sum(axis=1)
        mean = lengths[lengths > 0].mean() if lengths.any() else 1
        self._norms = K1 * (1 - B + B * lengths / mean)

    def __len__(self) -> int:
        return int(self._counts.shape[0])

    def extend(self, texts: Sequence[str]) -> Bm25Index:
        """Return a new index with `texts` after its own."""
        numbers = defaultdict(count(len(self._numbers)).__next__, self._numbers)
        blocks = [self._counts.tocsr()]
        for start in range(0, len(texts), BATCH_TEXTS):
            columns, ends = array("i"), array("i", [0])
            for text in texts[start : start + BATCH_TEXTS]:
                columns.extend(map(numbers.__getitem__, split_terms(text)))
                ends.append(len(columns))
            shape = (len(ends) - 1, len(numbers))
            blocks.append(sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), shape))
            blocks[-1].sum_duplicates()
        for block in blocks:
            block.resize(block.shape[0], len(numbers))
        return Bm25Index(list(numbers), sparse.vstack(blocks, "csr").tocsc())

    def nearest(self, query: str, k: int) -> Ranking:
        """Return the best of the texts that share a term with `query`."""
        known = [self._numbers[term] for term in split_terms(query) if term in self._numbers]
        columns, repeats = np.unique(np.array(known, np.intp), return_counts=True)
        found = self._counts[:, columns]
        frequencies = np.diff(found.indptr)
        idf = np.log1p((len(self) - frequencies + 0.5) / (frequencies + 0.5))
        found.data = found.data * (K1 + 1) / (found.data + self._norms[found.indices])
        scores = found @ (idf * repeats)
        positions = np.flatnonzero(scores)
        return Ranking(positions, scores[positions]).best(k)

    def to_bundle(self) -> Bundle:
        arrays = {name: getattr(self._counts, name) for name in ("data", "indices", "indptr")}
        return Bundle(
            "words", {"terms": json.dumps({"names": list(self._numbers), "texts": len(self)})}, arrays
        )

    @staticmethod
    def from_bundle(bundle: Bundle) -> Bm25Index:
        saved, arrays = json.loads(bundle.documents["terms"]), bundle.arrays
        shape = (saved["texts"], len(saved["names"]))
        return Bm25Index(
            saved["names"], sparse.csc_array((arrays["data"], arrays["indices"], arrays["indptr"]), shape)
        )
