"""An Index: items with their vectors, and texts with their words, which grows and answers queries."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any, Literal, get_args

import numpy as np

from gemel.data import Reading, as_texts
from gemel.errors import GemelError, warn
from gemel.model import AnyModel, Model, as_model, with_least_size
from gemel.search.bm25 import Bm25Index
from gemel.search.exact import BLOCK_ROWS, FlatIndex, Ranking, fuse_rankings
from gemel.search.graph import Graph, import_usearch
from gemel.search.items import Items, read_items, read_media_items
from gemel.search.updates import find_updates
from gemel.storage.bundle import Bundle, load_bundle, save_bundle
from gemel.validation import as_count, as_threads
from gemel.vectors.encoder import Floats

By = Literal["vectors", "words", "both"]

FUSED = 100  # of each list when searching by both, unless more hits are asked for
RERANKED = 1000  # a learned similarity ranks so many of the nearest by cosine
EFFORT = 400  # nodes kept on a walk through the graph; benchmarks.speed.search shows what it buys


@dataclass(frozen=True)
class Hit:
    """An image or sound has its label as `text`, and in a stack its frame, from 1, as `line`."""

    score: float
    text: str
    file: str | None  # None, as is the line, for a text that was given as a string
    line: int | None
    position: int  # among the index's texts, from 0


class Index:
    """Finds the texts, images or sounds nearest to a query. Threads can share one.

    `texts`, `sentences` and `reading` are as in `add`. Search by vectors is exact unless
    `approximate`, which builds a graph on so many `threads` and makes a large collection far quicker.
    """

    def __init__(
        self,
        model: AnyModel,
        texts: Any = (),
        *,
        sentences: bool = False,
        reading: Reading | None = None,
        approximate: bool = False,
        threads: int | None = None,
    ) -> None:
        self.model = as_model(model)
        self.threads = None if threads is None else as_count(threads, "threads", 1)
        encoder, table = self.model.encoder, self.model.table
        self._vectors = FlatIndex(encoder.similarity, encoder.width, bits=bool(table and table.settings.bits))
        self._items, self._words, self._lock = Items(), Bm25Index(), RLock()
        self._graph: Graph | None = None
        self.approximate = approximate
        self.add(texts, sentences=sentences, reading=reading)

    @property
    def approximate(self) -> bool:
        """Whether a graph picks the candidates. It can be set at any time. Bits are always scanned whole."""
        return self._approximate

    @approximate.setter
    def approximate(self, wanted: bool) -> None:
        with self._lock:
            if wanted and not self._vectors.bits:
                import_usearch()
            self._approximate = wanted and not self._vectors.bits
            self._update_graph()

    def add(
        self,
        texts: Any,
        *,
        sentences: bool = False,
        reading: Reading | None = None,
    ) -> int:
        """Add one path, or an iterable where a `str` is a text and a `Path` a file or folder.

        `reading` says how files are cut into documents, and `sentences` cuts those further.
        For a model of images or sounds, `texts` are those. Return how many were new: what the index has from
        the same file is not added again. What an edit has replaced is dropped, and later items move up.
        """
        encoder, vectors = self.model.encoder, None
        if self.model.kind == "text":
            items = read_items(texts, reading or Reading(), sentences=sentences)
        elif sentences:
            raise GemelError(f"The model is for {self.model.kind}s, which have no sentences; leave that out.")
        elif isinstance(texts, list | tuple) and not texts:
            return 0
        else:
            reading = with_least_size(reading or Reading(), encoder)
            items, media = read_media_items(texts, reading, self.model.kind)
            vectors = encoder.encode(media)
        with self._lock:
            both = None if vectors is None else (self._vectors.rows, vectors)
            old, outdated, new = find_updates(self._items, items, both)
            items, starts = items.take(new), range(0, len(new), BLOCK_ROWS)
            blocks = (encoder.encode(items.texts[start : start + BLOCK_ROWS]) for start in starts)
            self._vectors.extend(blocks if vectors is None else [vectors[new]], len(new))
            self._items = old  # only now, since encoding may fail or be stopped
            self._items.extend(items)
            if outdated:
                kept = np.delete(np.arange(len(self)), outdated)
                self._vectors.restore({name: each[kept] for name, each in self._vectors.to_arrays().items()})
                self._items, self._words, self._graph = self._items.take(kept.tolist()), Bm25Index(), None
            self._update_graph()
            blank = np.count_nonzero(~self._vectors.rows[len(self) - len(new) :].any(axis=1))
        if blank:
            warn(
                f"{blank:,} of {len(items.texts):,} texts hold nothing that the model knows, "
                "so only a search by words can find them.",
                stacklevel=2,
            )
        return len(new)

    def search(self, query: Any, k: int = 10, *, by: By = "vectors", effort: int = EFFORT) -> list[Hit]:
        """Return up to `k` hits, best first. More `effort` makes an approximate index miss less."""
        k, effort = as_count(k, "k", 1), as_count(effort, "effort", 1)
        if by not in get_args(By):
            raise GemelError(f"Cannot search by {by!r}; search by vectors, words or both.")
        if self.model.kind != "text":
            return self._search_media(query, k, by, effort)
        if not isinstance(query, str | os.PathLike):
            raise GemelError(f"The query is a {type(query).__name__}; give one text at a time.")
        text, depth = as_texts([query])[0], max(k, FUSED) if by == "both" else k
        rankings = []
        with self._lock:
            if by != "words":
                rankings.append(self._search_vectors(self.model.encoder.encode([text])[0], depth, effort))
            if by != "vectors":
                rankings.append(self._update_words().nearest(text, depth))
            return self._to_hits(fuse_rankings(*rankings).best(k) if by == "both" else rankings[0])

    def _search_media(self, query: Any, k: int, by: By, effort: int) -> list[Hit]:
        kind = self.model.kind
        if by != "vectors":
            raise GemelError(f"An index of {kind}s has no words; search it by vectors.")
        if isinstance(query, str) and not os.path.exists(query):  # noqa: PTH110
            raise GemelError(f"There is no file {query!r:.80}; to search {kind}s, give the path of one.")
        if (vector := self.model.encode(query)).ndim != 1:
            raise GemelError(f"The query holds {len(vector)} rows; give one {kind} at a time.")
        with self._lock:
            return self._to_hits(self._search_vectors(vector, k, effort))

    def _to_hits(self, best: Ranking) -> list[Hit]:
        items = self._items
        return [
            Hit(score, items.texts[position], items.files[position], items.lines[position], position)
            for position, score in zip(best.positions.tolist(), best.scores.tolist(), strict=True)
        ]

    def _search_vectors(self, vector: Floats, k: int, effort: int) -> Ranking:
        if not vector.any():
            warn(
                "The model knows nothing in the query, so only a search by words can answer it.", stacklevel=3
            )
            return self._vectors.nearest(vector, k, np.empty(0, np.int64))
        graph = self._update_graph()
        depth = max(k, RERANKED) if self.model.encoder.has_learned_similarity else k
        near = self._vectors.nearest(
            vector, depth, graph.find_candidates(vector, depth, effort) if graph else None
        )
        if not self.model.encoder.has_learned_similarity:
            return near
        return Ranking(near.positions, self.model.score(vector, self._vectors.rows[near.positions])).best(k)

    def _update_graph(self) -> Graph | None:
        if not self._approximate:
            self._graph = None
        elif self._graph is None:
            self._graph = Graph.for_vectors(self._vectors.similarity, self._vectors.rows)
        if self._graph is not None and len(self._graph) < len(self):
            self._graph.extend(self._vectors.rows[len(self._graph) :], as_threads(self.threads))
        return self._graph

    def _update_words(self) -> Bm25Index:
        """Return the BM25 index, updated only now so that a search by vectors never pays for it."""
        if len(self._words) < len(self):
            self._words = self._words.extend(self._items.texts[len(self._words) :])
        return self._words

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the index, with its model and texts, to a new or empty folder, or over an earlier index."""
        save_bundle(self.to_bundle(), path)

    @staticmethod
    def load(path: str | os.PathLike[str], *, model: AnyModel | None = None) -> Index:
        """Return the index saved at `path`. If a `model` is given, it must be the one that made the index."""
        bundle = load_bundle(path)
        if bundle.kind != "index":
            raise GemelError(f"{path} holds a saved {bundle.kind}; make an index with gemel index first.")
        index = Index.from_bundle(bundle)
        if model is None or (
            isinstance(model, str | os.PathLike) and Path(model).resolve() == Path(path).resolve()
        ):
            return index
        if not _are_equal(as_model(model).encoder.to_bundle(), index.model.encoder.to_bundle()):
            raise GemelError(f"{path} was made with another model than {model}; give {path} as the model.")
        return index

    def to_bundle(self) -> Bundle:
        with self._lock:
            parts = {
                "model": self.model.to_bundle(),
                "items": self._items.to_bundle(),
                "words": self._update_words().to_bundle(),
            }
            if graph := self._update_graph():
                parts["graph"] = graph.to_bundle()
            documents = {"index": json.dumps({"approximate": self._approximate})}
            return Bundle("index", documents, self._vectors.to_arrays(), parts)

    @staticmethod
    def from_bundle(bundle: Bundle) -> Index:
        parts = bundle.parts
        index = Index(Model.from_bundle(parts["model"]), **json.loads(bundle.documents["index"]))
        index._vectors.restore(bundle.arrays)
        index._items, index._words = Items.from_bundle(parts["items"]), Bm25Index.from_bundle(parts["words"])
        index._graph = Graph.from_bundle(parts["graph"]) if "graph" in parts else None
        return index

    def __reduce__(self) -> tuple[Any, ...]:
        return Index.from_bundle, (self.to_bundle(),)

    def __len__(self) -> int:
        return len(self._vectors)

    def __repr__(self) -> str:
        return f"Index({self.model!r}, {self.model.kind}s={len(self)}, approximate={self.approximate})"


def _are_equal(one: Bundle, other: Bundle) -> bool:
    return (
        (one.documents, set(one.arrays), set(one.parts))
        == (other.documents, set(other.arrays), set(other.parts))
        and all(np.array_equal(array, other.arrays[name]) for name, array in one.arrays.items())
        and all(_are_equal(part, other.parts[name]) for name, part in one.parts.items())
    )
