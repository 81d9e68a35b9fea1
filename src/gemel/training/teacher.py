"""Asking a teacher for its vectors, which is done before training and is not on the budget."""

from dataclasses import replace
from itertools import compress
from typing import Any, cast

import numpy as np

from gemel.errors import GemelError
from gemel.media import ImageShape, MediaCorpus, Resize
from gemel.model import Model
from gemel.progress import Progress
from gemel.published import AUTO, choose_published, open_published
from gemel.recipes import Recipe
from gemel.table.distillation import distil, join_tables
from gemel.table.encoder import TableEncoder
from gemel.text.corpus import Corpus
from gemel.text.teacher_words import add_words, choose_words
from gemel.text.tokeniser import list_tokens, tokenise_whole
from gemel.training.config import RunConfig
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import l2_normalise
from gemel.vectors.teacher import TeacherVectors

MOST_IMAGES, MOST_PIXELS = 20_000, 5000 * 224**2  # that the teacher reads
# `auto` reads images of up to this side at that one, in a quarter of the time.
SMALL_SIDE, SMALL_TEACHER_SIDE = 64, 112


def check_teacher(recipe: Recipe) -> None:
    """Refuse, before the data is read, a teacher that cannot be found or is for another kind of item."""
    if not recipe.teacher:
        return
    from gemel.neural.hub import Repository  # names the extra to install

    if recipe.teacher == AUTO:
        return
    with (repository := Repository(recipe.teacher)).opening():
        kind = "image" if repository.kind() == "image" else "text"
    if kind != recipe.kind:
        raise GemelError(
            f"The teacher {recipe.teacher} is for {kind}s, but the data holds {recipe.kind}s; "
            "choose another, or auto."
        )


def name_teacher(recipe: Recipe, corpus: Corpus | MediaCorpus) -> Recipe:
    """Return the recipe with the published model that suits the corpus in the place of `auto`."""
    if recipe.teacher != AUTO:
        return recipe
    if isinstance(corpus, Corpus):
        return recipe.with_teacher(choose_published(AUTO, recipe.kind, corpus.passages))
    name, is_small = choose_published(AUTO, recipe.kind), cast(ImageShape, corpus.shape).side <= SMALL_SIDE
    return recipe.with_teacher(f"{name}#{SMALL_TEACHER_SIDE}" if is_small else name)


def split_taught(earlier: Model | None, recipe: Recipe) -> tuple[Model | None, TableEncoder | None]:
    """Return the model to train further, and apart from it the taught columns that it is to keep."""
    if not (earlier and earlier.table and earlier.table.is_taught):
        return earlier, None
    own, taught = earlier.table.members
    if not (recipe.teacher or recipe.can_hold_taught_columns):
        raise GemelError(
            f"The recipe {recipe.name} would lose what the model to start from has learned from its teacher; "
            "keep its recipe, or give --teacher again."
        )
    return _with_table(earlier, own), None if recipe.teacher else taught


def join_taught(model: Model, taught: TableEncoder) -> Model:
    """Return the model with the `taught` columns beside those of its own table."""
    return _with_table(model, join_tables(cast(TableEncoder, model.table), taught))


def encode_sample(recipe: Recipe, corpus: Corpus | MediaCorpus, config: RunConfig) -> TeacherVectors:
    """Return the teacher's vectors of a bounded sample, for layers to be trained on."""
    teacher = _open_teacher(recipe, config)
    if isinstance(corpus, Corpus):
        return _encode_passages(teacher, corpus, config)
    teacher = _match_view(teacher, cast(ImageShape, corpus.shape)).quantised()
    most = min(MOST_PIXELS // teacher.inputs.side**2, MOST_IMAGES)
    numbers = np.sort(np.random.default_rng(0).permutation(len(corpus))[:most]).tolist()
    config.listener(Progress(f"The teacher reads {len(numbers):,} images."))
    return TeacherVectors(numbers, _centre(teacher.encode([corpus.items[at] for at in numbers])))


def teach_table(recipe: Recipe, corpus: Corpus, config: RunConfig) -> TableEncoder:
    """Return a table that imitates the teacher, with the corpus's tokens and the teacher's words."""
    teacher = _open_teacher(recipe, config)
    sample = _encode_passages(teacher, corpus, config)
    words = choose_words(corpus.tokeniser, teacher.tokeniser, sample.items)
    tokens = list_tokens(tokeniser := add_words(corpus.tokeniser, words))
    config.listener(Progress(f"The teacher reads {len(tokens):,} words."))
    alone = teacher.encode([words.get(token, token) for token in tokens])
    free = np.array([at < len(corpus.counts) or token in corpus.words for at, token in enumerate(tokens)])
    return distil(tokeniser, alone, sample, free)


def _with_table(model: Model, table: TableEncoder) -> Model:
    old: Any = model.encoder
    return replace(model, encoder=table if old is model.table else old.adapt(old.shape, table, 0))


def _open_teacher(recipe: Recipe, config: RunConfig) -> Any:
    config.listener(Progress(f"The teacher is {recipe.teacher}."))
    return open_published(str(recipe.teacher), config.threads, config.listener).encoder


def _match_view(teacher: Any, shape: ImageShape) -> Any:
    """Show the teacher what the student sees: the edges too, the same ranges, and nothing that is cropped."""
    resize = Resize(resample=teacher.inputs.resize.resample)
    inputs = replace(teacher.inputs, crop=shape.crop, resize=resize, intensities=shape.intensities)
    return replace(teacher, inputs=inputs)


def _encode_passages(teacher: Any, corpus: Corpus, config: RunConfig) -> TeacherVectors:
    lengths = np.diff(tokenise_whole(corpus.tokeniser, corpus.passages).drop_unknown().offsets)
    passages = list(compress(corpus.passages, lengths))
    config.listener(Progress(f"The teacher reads {len(passages):,} passages."))
    return TeacherVectors(passages, _centre(teacher.encode(passages)))


def _centre(vectors: Floats) -> Floats:
    centred: Floats = l2_normalise(vectors - vectors.mean(axis=0))
    return centred
