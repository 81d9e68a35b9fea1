"""`find_reuse`: read the books, pretrain if there is no model, run a pipeline, and return the matches."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from gemel.data import Reading
from gemel.data.decoding import read_lines
from gemel.data.files import existing
from gemel.distributed import Ranks
from gemel.errors import GemelError, GemelWarning
from gemel.model import Model, as_model
from gemel.progress import Listener, Progress, as_listener
from gemel.reuse.alignment.calibration import calibrate
from gemel.reuse.alignment.search import align_books, drop_single_words, filter_for_query, straighten_links
from gemel.reuse.background import find_in_background
from gemel.reuse.books import Book, read_book_groups
from gemel.reuse.candidates import Candidate, select_best, to_match
from gemel.reuse.saving import Reuse
from gemel.reuse.stemming import normalise_word
from gemel.reuse.tokens import Indices, TokenisedBooks, tokenise
from gemel.reuse.windows import LENGTHS, Windows, count_windows, filter_quotable, pair_windows
from gemel.training.pretrain import pretrain
from gemel.validation import as_count, as_threads

PIPELINES = ("alignment", "dissertation")
# If no candidate scores this much even before calibration, the books count as unrelated.
MIN_BEST_SCORE = -1.0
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
    keywords: Iterable[str] | os.PathLike[str] = (),
    budget: str | float | None = None,
    steps: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | Listener | None = None,
    reading: Reading | None = None,
    distributed: bool = False,
) -> Reuse:
    """Find the passages of `sources` that `targets` quote, best first. Each is a path, or texts and `Path`s.

    With no `model`, one is pretrained for `budget` or `steps` on all the books and on `further` text.
    A match whose words also stand in `background` is marked. `top` keeps so many of all matches, in place of
    the best of each book. A `query` is searched for in place of the sources, which may then be None.
    The `pipeline` "dissertation" is that of Bryan (2021). Each use of one of `keywords` is a match too;
    they are a list, or the `Path` of a file with one on each line.
    With `distributed`, the ranks that torchrun has started share the search, and each must make this call.
    """
    if pipeline not in PIPELINES:
        raise GemelError(f"There is no pipeline {pipeline!r}; choose {' or '.join(PIPELINES)}.")
    if isinstance(keywords, str):
        raise GemelError(f"The keywords are one string, {keywords!r}; give a list of words.")
    ranks = Ranks.connect(distributed)
    top, own_threads = None if top is None else as_count(top, "top", 1), as_threads(threads, ranks.local_size)
    listener, reading = as_listener(progress if ranks.is_first else None), reading or Reading()
    if isinstance(keywords, os.PathLike):
        lines = (line.strip() for path in existing([keywords]) for line in read_lines(path, reading))
        keywords = [line for line in lines if line]
    chosen = None if model is None else as_model(model)
    if chosen and chosen.encoder.kind != "text":
        raise GemelError(f"That model encodes {chosen.encoder.kind}s; give a model of text, or none.")
    given, searched, common, more = read_book_groups([sources, targets, background, further], reading)
    words = TokenisedBooks.from_books(given if query is None else [_as_book(query)], searched)
    counts = _count_words(words)
    ranks.check_same(([book.digest for book in words.books], chosen and chosen.history))
    if pipeline == "dissertation" and query is not None and words.source_words < LENGTHS[0]:
        raise GemelError(f"That pipeline needs a query of {LENGTHS[0]} words or more; use the default one.")
    listener(Progress("Read " + ", ".join(f"{name}: {count:,}" for name, count in counts.items()) + "."))

    if chosen is None:  # by one rank, so that the model is that of one process
        texts = _split_documents([*words.books, *given, *common, *more])
        chosen = ranks.run_on_first(
            lambda: _pretrain(
                texts, budget=budget, steps=steps, seed=seed, threads=threads, progress=listener
            )
        )
    listener(Progress("Searching."))
    if pipeline == "alignment":
        candidates, counts["pairs of windows aligned"] = align_books(
            words, chosen, top=top, threads=own_threads, ranks=ranks
        )
        if query is not None:
            candidates = filter_for_query(candidates, words)
        else:
            candidates = drop_single_words(candidates, words)
            if top is None and candidates and candidates[0].score < MIN_BEST_SCORE:
                counts[LEFT_OUT], candidates = len(candidates), []
            candidates = calibrate(candidates, words)
    else:
        windows = Windows.from_words(words)
        quotable = filter_quotable(windows, seed) if query is None else windows.all_starts()
        candidates = pair_windows(windows, quotable, chosen, ranks=ranks)
        counts |= count_windows(windows, quotable)
    places = np.array([candidate.target[0] for candidate in candidates], np.int64)
    kept = select_best(words, places, np.array([candidate.score for candidate in candidates]), top)
    candidates = _add_keywords([straighten_links(candidates[i], words) for i in kept], words, keywords)
    references = find_in_background(candidates, words, common) if common else [None] * len(candidates)
    return Reuse(tuple(map(to_match, candidates, [words] * len(candidates), references)), counts, chosen)


def _pretrain(texts: Iterator[str], **settings: Any) -> Model:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GemelWarning)  # little text is no fault here
        model = pretrain(texts, recipe="quotations", **settings)
    if not model.history.finished:
        raise KeyboardInterrupt
    return model


def _as_book(query: str) -> Book:
    book = Book.from_rows([query], "query")
    if not len(tokenise(book).numbers):
        raise GemelError(f"The query {query!r} holds no word; give a phrase to search for.")
    return book


def _count_words(words: TokenisedBooks) -> dict[str, int]:
    books = {"source": words.source_books, "target": len(words.books) - words.source_books}
    lengths = {"source": words.source_words, "target": words.target_words}
    counts: dict[str, int] = {}
    for side, length in lengths.items():
        if not length:
            raise GemelError(f"The {side}s hold no words; check that they are the right files.")
        counts |= {f"{side} books": books[side], f"{side} words": length}
    return counts


def _split_documents(books: Sequence[Book]) -> Iterator[str]:
    """Yield the text of each distinct book in pieces of about `DOCUMENT_CHARACTERS`."""
    for book in {book.digest: book for book in books}.values():
        pieces: dict[int, list[str]] = {}
        for segment in book.segments:
            pieces.setdefault(segment.start // DOCUMENT_CHARACTERS, []).append(
                book.text[segment.start : segment.end]
            )
        yield from (" ".join(" ".join(piece).split()) for piece in pieces.values())


def _add_keywords(
    candidates: list[Candidate], words: TokenisedBooks, keywords: Iterable[str]
) -> list[Candidate]:
    """Append the uses of the keywords. They come last, as a keyword points to no one source passage."""
    held = {word for candidate in candidates for _, word in candidate.links}
    last = min((candidate.score for candidate in candidates), default=0.0)
    return candidates + [use for use in _find_keywords(words, keywords, last) if use.target[0] not in held]


def _find_keywords(words: TokenisedBooks, keywords: Iterable[str], score: float) -> Iterator[Candidate]:
    """Yield each use of a keyword, or key phrase, in the targets, beside its first use in the sources."""
    for keyword in dict.fromkeys(keywords):
        parts = tokenise(Book.from_rows([keyword]), words.language)
        forms = [normalise_word(parts.spellings[number]) for number in parts.numbers]
        places = _find_forms(words, forms)
        sources, targets = places[places < words.source_words], places[places >= words.source_words]
        if not len(sources):
            warnings.warn(f"The sources do not have the keyword {keyword!r}.", GemelWarning, stacklevel=4)
            continue
        source = range(int(sources[0]), int(sources[0]) + len(forms))
        for start in targets[words.in_different_texts(np.full(len(targets), source[0]), targets)].tolist():
            target = range(start, start + len(forms))
            yield Candidate(score, source, target, tuple(zip(source, target, strict=True)))


def _find_forms(words: TokenisedBooks, forms: list[str]) -> Indices:
    """Return the indices at which these forms follow each other. The last may be a plural or possessive."""
    places = np.arange(max(len(words) - len(forms) + 1, 0) if forms else 0)
    for step, form in enumerate(forms):
        spellings = (form, form + "s") if step == len(forms) - 1 else (form,)
        wanted = [words.form_numbers.get(spelling, -1) for spelling in spellings]
        places = places[np.isin(words.forms[places + step], wanted)]
    return np.asarray(places[words.runs[places] == words.runs[places + len(forms) - 1]])
