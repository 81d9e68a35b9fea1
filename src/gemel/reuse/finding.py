"""`find_reuse`: reads the books, pretrains if it must, runs a pipeline, and gives the matches."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from gemel.data import Reading
from gemel.distributed import Ranks
from gemel.errors import GemelError, GemelWarning
from gemel.model import Model, as_model
from gemel.progress import Listener, Progress, as_listener
from gemel.reuse import quotas
from gemel.reuse.alignment.search import search
from gemel.reuse.alignment.sifting import answers, straightened, without_lone_words
from gemel.reuse.background import references
from gemel.reuse.books import Book, Segment, read_shelves
from gemel.reuse.finds import Find, as_match
from gemel.reuse.matches import Reuse
from gemel.reuse.windows.keywords import keyword_finds
from gemel.reuse.windows.pairing import pair_windows
from gemel.reuse.windows.sliding import LENGTHS, Windows
from gemel.reuse.windows.worthiness import quote_worthy, window_counts
from gemel.reuse.words.concordance import Concordance
from gemel.reuse.words.cutting import cut
from gemel.training.pretrain import pretrain
from gemel.validation import as_count, as_threads

PIPELINES = ("alignment", "dissertation")
# If no find scores this much, chance explains them all, and the books count as unrelated.
RELATED = -1.0
LEFT_OUT = "matches left out as chance"
DOCUMENT_CHARACTERS = 5000  # what pretraining takes as one text


def find_reuse(
    sources: Any,
    targets: Any,
    *,
    model: Model | str | os.PathLike[str] | None = None,
    background: Any = None,
    top: int | None = None,
    query: str | None = None,
    further: Any = None,
    pipeline: str = "alignment",
    keywords: Iterable[str] = (),
    budget: str | float | None = None,
    steps: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | Listener | None = None,
    reading: Reading | None = None,
    distributed: bool = False,
) -> Reuse:
    """The passages of `sources` that `targets` quote, best first. Each is a path, or texts and `Path`s.

    With no `model`, one is pretrained for `budget` or `steps` on all the books and on `further` text.
    A match whose words also stand in `background` is marked. `top` keeps so many of all matches, in place of
    the best of each book. A `query` is searched for in place of the sources, which may then be None.
    The `pipeline` "dissertation" is that of Bryan (2021). Each use of one of `keywords` is a match too.
    With `distributed`, the ranks that torchrun has started share the search, and each must make this call.
    """
    if pipeline not in PIPELINES:
        raise GemelError(f"There is no pipeline {pipeline!r}; choose {' or '.join(PIPELINES)}.")
    if isinstance(keywords, str):
        raise GemelError(f"The keywords are one string, {keywords!r}; give a list of words.")
    ranks = Ranks.connect(distributed)
    top, own_threads = None if top is None else as_count(top, "top", 1), as_threads(threads, ranks.local_size)
    listener, reading = as_listener(progress if ranks.is_first else None), reading or Reading()
    chosen = None if model is None else as_model(model)
    if chosen and chosen.encoder.kind != "text":
        raise GemelError(f"That model encodes {chosen.encoder.kind}s; give a model of text, or none.")
    given, searched, common, more = read_shelves([sources, targets, background, further], reading)
    words = Concordance.of(given if query is None else [_as_book(query)], searched)
    counts = _counts(words)
    ranks.check_same(([book.digest for book in words.books], chosen and chosen.history))
    if pipeline == "dissertation" and query is not None and words.source_words < LENGTHS[0]:
        raise GemelError(f"That pipeline needs a query of {LENGTHS[0]} words or more; use the default one.")
    listener(Progress("Read " + ", ".join(f"{name}: {count:,}" for name, count in counts.items()) + "."))

    if chosen is None:  # by one rank, so that the model is that of one process
        texts = _documents([*words.books, *given, *common, *more])
        chosen = ranks.run_on_first(
            lambda: _pretrained(
                texts, budget=budget, steps=steps, seed=seed, threads=threads, progress=listener
            )
        )
    listener(Progress("Searching."))
    if pipeline == "alignment":
        result = search(words, chosen, top=top, threads=own_threads, ranks=ranks)
        finds = (without_lone_words if query is None else answers)(result.finds, words)
        counts["pairs of windows aligned"] = result.aligned
        if query is None and top is None and finds and finds[0].score < RELATED:
            counts[LEFT_OUT], finds = len(finds), []
    else:
        windows = Windows.of(words)
        worthy = quote_worthy(windows, seed) if query is None else windows.every()
        finds, counts = (
            pair_windows(windows, worthy, chosen, ranks=ranks),
            counts | window_counts(windows, worthy),
        )
    places = np.array([find.target[0] for find in finds], np.int64)
    kept = quotas.best(words, places, np.array([find.score for find in finds]), top)
    finds = _with_keywords([straightened(finds[i], words) for i in kept], words, keywords)
    marks = references(finds, words, common) if common else [None] * len(finds)
    return Reuse(tuple(map(as_match, finds, [words] * len(finds), marks)), counts, chosen)


def _pretrained(texts: Iterator[str], **settings: Any) -> Model:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GemelWarning)  # little text is no fault here
        model = pretrain(texts, recipe="quotations", **settings)
    if not model.history.finished:
        raise KeyboardInterrupt
    return model


def _as_book(query: str) -> Book:
    book = Book("query", "query", query, (Segment(0, len(query), False, "query"),), rows=True)
    if not len(cut(book).numbers):
        raise GemelError(f"The query {query!r} holds no word; give a phrase to search for.")
    return book


def _counts(words: Concordance) -> dict[str, int]:
    books = {"source": words.source_books, "target": len(words.books) - words.source_books}
    lengths = {"source": words.source_words, "target": len(words) - words.source_words}
    counts: dict[str, int] = {}
    for side, length in lengths.items():
        if not length:
            raise GemelError(f"The {side}s hold no words; check that they are the right files.")
        counts |= {f"{side} books": books[side], f"{side} words": length}
    return counts


def _documents(books: Sequence[Book]) -> Iterator[str]:
    for book in {book.digest: book for book in books}.values():
        pieces: dict[int, list[str]] = {}
        for segment in book.segments:
            pieces.setdefault(segment.start // DOCUMENT_CHARACTERS, []).append(
                book.text[segment.start : segment.end]
            )
        yield from (" ".join(" ".join(piece).split()) for piece in pieces.values())


def _with_keywords(finds: list[Find], words: Concordance, keywords: Iterable[str]) -> list[Find]:
    """A keyword says nothing about which source passage is meant, so its uses follow the other finds."""
    held = {word for find in finds for _, word in find.links}
    last = min((find.score for find in finds), default=0.0)
    return finds + [find for find in keyword_finds(words, keywords, last) if find.target[0] not in held]
