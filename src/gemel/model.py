"""A Model: a trained encoder, with the recipe and the history that made it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from gemel.data import Dataset, DataSource, Reading, as_dataset, as_texts, read_batches
from gemel.data.files import format_ending, is_folder
from gemel.data.formats import TABLE_ENDINGS
from gemel.data.media import Kind
from gemel.data.probing import read_as_stored
from gemel.data.set_rows import gather_sets
from gemel.data.values import is_one_item
from gemel.errors import GemelError, needing, warn
from gemel.history import History
from gemel.recipes import Recipe
from gemel.recipes.stages import PUBLISHED, Network, Shape
from gemel.storage.bundle import Bundle, load_bundle, save_bundle
from gemel.table.encoder import TableEncoder
from gemel.table.imported import import_vectors, list_counts
from gemel.text.tokeniser import MIN_DOCUMENTS
from gemel.vectors.encoder import Encoder, Floats, Joined, Parts
from gemel.vectors.merges import merge_sets


@dataclass(frozen=True)
class Neighbour:
    word: str
    score: float
    count: int


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Turns items into vectors. It never changes, so threads and estimators can share one."""

    encoder: Encoder
    words: Mapping[str, int]  # the frequent words with their counts, most frequent first
    recipe: Recipe | None = None  # None for vectors that another program trained
    history: History = field(default_factory=History)

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", MappingProxyType(dict(self.words)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.encoder, dict(self.words), self.recipe, self.history)

    @property
    def width(self) -> int:
        return self.encoder.width

    @property
    def kind(self) -> Kind:
        """What its items are: "text", "image" or "sound"."""
        return self.encoder.kind

    @property
    def parameters(self) -> int:
        return self.encoder.parameters

    @property
    def table(self) -> TableEncoder | None:
        """The encoder if it is a table, or gemel's table under its layers."""
        return cast(TableEncoder | None, self.encoder.table)

    @property
    def recurring_words(self) -> dict[str, int]:
        """The `words` that may be saved: all but the one-off words that models of earlier releases list."""
        if self.recipe is None:  # a published vocabulary, whose counts are only ranks
            return dict(self.words)
        return {word: count for word, count in self.words.items() if count >= MIN_DOCUMENTS}

    def encode(self, X: Any, *, merge: str = "mean") -> Floats:
        """Return float32 vectors, (rows, width), or (width,) for one bare item. A set's is its `merge`.

        A text of which the model knows nothing gets a zero vector, and a warning counts such texts.
        """
        if isinstance(X, DataSource):
            X = gather_sets(X.load(), X.reading.notify)
        elif self.kind != "text" and _lists_files(X):
            X = Dataset.concat(list(read_batches(X, kind=self.kind)))
        elif isinstance(X, str | os.PathLike) or (self.kind != "text" and is_one_item(X)):
            vector: Floats = self.encode([Path(X) if isinstance(X, str) and self.kind != "text" else X])[0]
            return vector
        data = X if isinstance(X, Dataset) else as_dataset(X, kind=self.kind)
        if (data.kind == "text") != (self.kind == "text"):
            raise GemelError(
                f"The model is for {self.kind}s, but the data holds {data.kind}s; use another model."
            )
        vectors, blank = encode_rows(self.encoder, data, merge)
        if blank and self.kind == "text":
            message = (
                f"{blank} of {len(data.items)} texts hold nothing that the model knows, and got zero vectors."
            )
            warn(message, stacklevel=2)
        return vectors

    def encode_parts(self, item: Any) -> Parts:
        """Return the vector of each token of one text, or patch of one image or sound, and its place."""
        return self.encoder.parts(as_texts([item])[0] if self.kind == "text" else item)

    def similarity(self, a: Any, b: Any) -> Any:
        """Return the similarity that the model was trained for, of two items or of two lists pair by pair.

        One item beside a list is scored against each of its items.
        """
        left, right = self.encode(a), self.encode(b)
        if left.ndim == right.ndim == 2 and len(left) != len(right):
            raise GemelError(
                f"{len(left)} {self.kind}s cannot be paired with {len(right)}; give as many of each."
            )
        scores = self.score(left, right)
        return scores if scores.ndim else float(scores)

    def score(self, a: Floats, b: Floats) -> Any:
        """Return `similarity` for vectors that the model made."""
        return self.encoder.score(a, b)

    def similar(self, word: str, k: int = 10, *, min_count: int = 1) -> list[Neighbour]:
        """Return the `k` nearest whole words, of those that the corpus had `min_count` times or more."""
        if k < 1:
            raise GemelError(f"Cannot give {k} words; ask for one or more.")
        if not self.words:
            raise GemelError("This model has no list of words; use one that gemel pretrained on your text.")
        query = self.encoder.encode(as_texts([word]))
        if not query.any():
            raise GemelError(f"The model does not know {word!r}; try a word that its corpus holds.")
        names, vectors = self.word_vectors
        scores = self.score(query[0], vectors)
        own = (self.table.normalise(word) if self.table else word.lower()).strip()
        neighbours = []
        for i in np.argsort(-scores, kind="stable"):
            if names[i] != own and self.words[names[i]] >= min_count:
                neighbours.append(Neighbour(names[i], float(scores[i]), self.words[names[i]]))
                if len(neighbours) == k:
                    break
        return neighbours

    @cached_property
    def word_vectors(self) -> tuple[tuple[str, ...], Floats]:
        """The frequent words that the encoder knows, signs left out, and their vectors."""
        names = [word for word in self.words if any(map(str.isalnum, word))]
        vectors = self.encoder.encode(names)
        known = np.flatnonzero(vectors.any(axis=1))
        vectors = vectors[known]
        vectors.flags.writeable = False
        return tuple(names[i] for i in known.tolist()), vectors

    def untrained(self, *, keep_table: bool = False) -> Model:
        """Return this model with random weights or, with `keep_table`, only above its table."""
        encoder = self.encoder.untrained(self.history.seed, keep_table=keep_table)
        return replace(self, encoder=encoder).with_history(stages=())

    def with_history(self, **changes: Any) -> Model:
        """Return a copy in which these fields of the history are changed."""
        return replace(self, history=self.history.model_copy(update=changes))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a new or empty folder, or over an earlier model."""
        save_bundle(self.to_bundle(), path)

    def to_bundle(self) -> Bundle:
        documents = {"history": self.history.model_dump_json(), "words": json.dumps(self.recurring_words)}
        if self.recipe:
            documents["recipe"] = self.recipe.model_dump_json(exclude_none=True)
        return Bundle("model", documents, parts={"encoder": self.encoder.to_bundle()})

    @staticmethod
    def from_bundle(bundle: Bundle) -> Model:
        documents = bundle.documents
        return Model(
            _load_encoder(bundle.parts["encoder"]),
            json.loads(documents["words"]),
            Recipe.model_validate_json(documents["recipe"]) if "recipe" in documents else None,
            History.model_validate_json(documents["history"]),
        )

    def __sklearn_clone__(self) -> Model:
        return self

    def __repr__(self) -> str:
        origin = f"recipe={self.recipe.name!r}" if self.recipe else "imported"
        return f"Model({origin}, parameters={self.parameters}, width={self.width})"


def encode_rows(encoder: Encoder, data: Dataset, merge: str) -> tuple[Floats, int]:
    """Return a vector for each row, zero if all its files were skipped, and how many items encode as zero."""
    data = frames_for(encoder, data)
    data = data.keep_items([item is not None for item in data.items])
    vectors, filled = encoder.encode(data.items), np.diff(data.offsets) > 0
    blank = int(np.count_nonzero(~vectors.any(axis=1)))
    if data.is_sets:
        vectors = merge_sets(merge, vectors, np.unique(data.offsets))
    if filled.all():
        return vectors, blank
    rows = np.zeros((len(data), vectors.shape[1]), np.float32)
    rows[filled] = vectors
    return rows, blank


def with_least_size(reading: Reading, encoder: Encoder) -> Reading:
    """Return `reading` with what the encoder needs of an image: its size, its channels and its frames."""
    shapes = image_shapes(encoder)
    boxes = [each.crop for each in shapes if each.crop]
    stains = [each.intensities.stains for each in shapes if each.intensities]
    return replace(
        reading,
        least_size=(
            max((box.right for box in boxes), default=0),
            max((box.bottom for box in boxes), default=0),
        ),
        stains=next((count for count in stains if count is not None), None),
        as_stored=len(stains) < len(shapes),
    )


def frames_for(encoder: Encoder, data: Dataset) -> Dataset:
    """Return `data` with the frames that the encoder knows, which for one of format 1 are a TIFF's pages."""
    return data if all(each.intensities for each in image_shapes(encoder)) else read_as_stored(data)


def image_shapes(encoder: Encoder) -> list[Any]:
    return [cast(Any, each).inputs for each in encoder.members if each.kind == "image"]


def _lists_files(X: Any) -> bool:
    """Whether `X` is a path, or a list of `Path`s, with a folder or a table that stands for many rows."""
    paths = [Path(X)] if isinstance(X, str | os.PathLike) else X if isinstance(X, list | tuple) else []
    if not all(isinstance(path, os.PathLike) for path in paths):
        return False
    return any(format_ending(path) in TABLE_ENDINGS or is_folder(path) for path in map(Path, paths))


def _load_encoder(bundle: Bundle) -> Encoder:
    if bundle.kind == "joined":
        return Joined(tuple(_load_encoder(bundle.parts[str(i)]) for i in range(len(bundle.parts))))
    if bundle.kind == "network":
        from gemel.neural.text.encoder import TextEncoder

        return TextEncoder.from_bundle(bundle)
    if bundle.kind == "frozen":
        from gemel.neural.frozen import Job, freeze

        return freeze(_load_encoder(bundle.parts["encoder"]), Job())
    if bundle.kind == "vision":
        from gemel.neural.vision.encoder import VisionEncoder

        return VisionEncoder.from_bundle(bundle)
    return TableEncoder.from_bundle(bundle)


OneModel = Model | str | os.PathLike[str]
AnyModel = OneModel | Sequence[OneModel]


def is_published(model: object) -> bool:
    return isinstance(model, str | os.PathLike) and os.fspath(model).startswith(PUBLISHED)


def as_model(model: AnyModel) -> Model:
    """Return the `Model` for a model, `hf:NAME`, a folder or a file of word vectors; or several joined.

    A classifier or an index stands for the model in it.
    """
    if isinstance(model, Model):
        return model
    if isinstance(model, list | tuple) and model:
        return _join([as_model(each) for each in model])
    if is_published(model):
        return Model(_download(model if isinstance(model, str) else Path(str(model)).as_posix()), {})
    if not isinstance(model, str | os.PathLike):
        raise GemelError(f"A {type(model).__name__} is no model; give a gemel.Model or the path of one.")
    if os.path.isfile(model):  # noqa: PTH113
        encoder = import_vectors(Path(model))
        return Model(encoder, list_counts(encoder))
    bundle = load_bundle(model)
    held = bundle.parts.get("model", bundle)
    if held.kind != "model":
        raise GemelError(f"The {bundle.kind} in {model} holds no model; give the folder of a model.")
    return Model.from_bundle(held)


def _download(name: str) -> Encoder:
    with needing("hub"):  # first, or a missing PyTorch would name only the smaller extra
        import transformers  # noqa: F401
    from gemel.neural.hub import Repository
    from gemel.neural.text import static
    from gemel.neural.text.encoder import TextEncoder
    from gemel.neural.vision.encoder import VisionEncoder

    with (repository := Repository(name)).opening():
        kind = repository.kind()
    if kind == "static":
        return static.download(name)
    shape = Shape(encoder=name, similarity="cosine", network=Network(activation="none"))
    return VisionEncoder.from_pretrained(shape) if kind == "image" else TextEncoder.from_pretrained(shape)


def _join(models: Sequence[Model]) -> Model:
    """Return the models as one, with the words, recipe and history of the first that gemel trained."""
    if len(models) == 1:
        return models[0]
    if len(kinds := {model.encoder.kind for model in models}) > 1:
        raise GemelError(
            f"Models for {' and '.join(sorted(kinds))} cannot be joined; give models of one kind."
        )
    members = (model.encoder.members for model in models)
    first = next((model for model in models if model.recipe), models[0])
    return replace(first, encoder=Joined(sum(members, ())))
