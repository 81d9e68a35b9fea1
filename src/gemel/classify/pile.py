"""The unlabelled data, read once: all of it for pretraining, and a sample of it for the head."""

import warnings
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from gemel.classify.given import ItemColumn, are_texts
from gemel.classify.sampling import Sample, SetSample
from gemel.data import Dataset, DataSource, Document, Reading, Schema, Sets, read_documents
from gemel.data.media import Listing, list_media, listing_of
from gemel.data.table import peek
from gemel.errors import GemelWarning
from gemel.model import Model

SETS_RECIPE, TEXTS_RECIPE = "authors", "fast"
TELLING_DOCUMENTS = 2000


def pile_of(data: Any, labelled: Sets, item: ItemColumn, seed: int) -> "Pile | MediaPile":
    if not are_texts(labelled):
        return MediaPile(data, labelled)
    usual = (item,) if isinstance(item, str) else tuple(item or ())
    return Pile(data, labelled, Reading(remembered=Schema(usual)), seed)


def pretrained(data: Any, **settings: Any) -> Model:
    """As `pretrain`, but a run that Ctrl-C has cut short ends the fit too."""
    from gemel.training.pretrain import pretrain  # loads Numba, which predicting never needs

    model = pretrain(_as_source(data), **settings)
    if not model.history.finished:
        raise KeyboardInterrupt
    return model


def _as_source(data: Any) -> Any:
    if isinstance(data, Listing):
        names, labels = [item.set for item in data], {"label": [item.label for item in data]}
        rows = Dataset.from_items(data.items, data.kind)
        return DataSource.of(replace(rows, names=names, labels=labels), data.reading)
    if not isinstance(data, Iterator):
        return data
    chunks = iter(lambda: list(islice(data, TELLING_DOCUMENTS)), [])
    parts = (([each.text for each in chunk], [each.set for each in chunk]) for chunk in chunks)
    return DataSource(
        "text",
        (replace(Dataset.from_items(texts), names=names, is_sets=any(names)) for texts, names in parts),
    )


class MediaPile:
    """Images and sounds serve pretraining alone."""

    def __init__(self, data: Any, labelled: Sets) -> None:
        self._data, self._labelled = data, labelled

    def for_pretraining(self) -> tuple[Listing, None]:
        """Without the labelled rows' labels, which scoring holds out."""
        unlabelled = [replace(item, label=None) for item in self._labelled.items]
        return listing_of(() if self._data is None else list_media(self._data), unlabelled), None

    def rows(self) -> list[Any]:
        return []


class Pile:
    def __init__(self, data: Any, labelled: Sets, reading: Reading, seed: int) -> None:
        self._data, self._labelled = data, labelled
        self._texts, self._sets, self._has_text = Sample(seed), SetSample(seed), False
        self._stream = self._watched(iter(()) if data is None else read_documents(data, reading))

    def for_pretraining(self) -> tuple[Iterator[Document], str | None]:
        """The corpus and, beside labelled sets, its recipe. The target `sets` needs two sets of two texts."""
        labelled, corpus = self._labelled, self._corpus()
        if labelled.offsets is None:
            return corpus, None
        head, corpus = peek(corpus, TELLING_DOCUMENTS)
        first = Counter(document.set for document in head if document.set is not None)
        own = [sum(1 for text in texts if text.strip()) for texts in labelled.rows()]
        draws = any(sum(size > 1 for size in sizes) > 1 for sizes in (first.values(), own))
        return corpus, SETS_RECIPE if draws else TEXTS_RECIPE

    def _corpus(self) -> Iterator[Document]:
        """The pile and then the labelled rows, whose texts come only once."""
        labelled = self._labelled
        known = set(labelled.items)
        yield from (document for document in self._stream if document.text not in known)
        for row in range(len(labelled)):
            name = None if labelled.offsets is None else f"labelled row {row}"
            yield from (Document(str(text), name) for text in labelled.members(row) if text.strip())

    def rows(self) -> list[Any]:
        """The sample, once what is left has been read: sets where the labelled rows are sets."""
        deque(self._stream, maxlen=0)
        if self._data is not None and not self._has_text:
            spent = " (a generator is empty after one fit)" if isinstance(self._data, Iterator) else ""
            message = f"The unlabelled data holds no text{spent}, so only the labelled texts were used."
            warnings.warn(message, GemelWarning, stacklevel=4)
        return list(self._texts.texts() if self._labelled.offsets is None else self._sets.sets())

    def _watched(self, documents: Iterator[Document]) -> Iterator[Document]:
        for document in documents if self._labelled.offsets is None else self._sets.watch(documents):
            self._has_text = True
            if self._labelled.offsets is None:
                self._texts.add(document.text)
            yield document
