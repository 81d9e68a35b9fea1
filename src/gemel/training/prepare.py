"""From a `DataSource` to a corpus on disk, which is prepared once for the same files and settings."""

import hashlib
import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from typing import Any, cast

import numpy as np

from gemel import media
from gemel.data import Dataset, DataSource
from gemel.data.media import MediaItem
from gemel.errors import GemelError
from gemel.model import Model
from gemel.progress import SECONDS_BETWEEN_LINES, Listener, Progress, clock_time
from gemel.recipes import Recipe
from gemel.recipes.settings import Media
from gemel.storage.cache import cache_key, cached_folder
from gemel.text.boilerplate import Boilerplate
from gemel.text.corpus import Corpus, Groups, prepare, prepare_with
from gemel.text.sampling import Reservoir, sample_passages
from gemel.text.shards import split_sentences
from gemel.text.tokeniser import batches
from gemel.training.config import RunConfig
from gemel.vectors.encoder import Ints

# Boilerplate is learned from the first texts, and sets are looked for among them.
SAMPLE_TEXTS, SAMPLE_CHARACTERS = 2000, 20_000_000


class CorpusReader:
    """One pass over a source, which may be a generator. Its start can be looked at beforehand."""

    def __init__(self, source: DataSource) -> None:
        self.source = source
        self._notices: list[str] = []  # that reading has given so far
        self._batches = iter(replace(source, reading=replace(source.reading, notify=self._notify)))

    def has_sets(self) -> bool:
        """Whether the first texts, or a `Dataset` added to them, hold two sets of two: enough for pairs."""
        head: list[Dataset] = []
        for batch in self._batches:
            head.append(batch)
            if not batch.is_sets or sum(len(each.items) for each in head) >= SAMPLE_TEXTS:
                break
        self._batches = chain(head, self._batches)
        return any(map(_has_two_sets, [head, *([each] for each in _datasets_in(self.source))]))

    def prepare(
        self, recipe: Recipe, start: Model | None, config: RunConfig
    ) -> AbstractContextManager[Corpus | media.MediaCorpus]:
        """Tokenise or decode the data as the model to `start` from reads it. The files last until exit."""
        return (self._decode if recipe.media else self._tokenise)(recipe, start, config)

    @contextmanager
    def _tokenise(self, recipe: Recipe, start: Model | None, config: RunConfig) -> Iterator[Corpus]:
        def fill(folder: Path) -> dict[str, Any]:
            corpus = tokenise_corpus(self._batches, folder, recipe, start, config)
            return {**corpus.save(folder), "notices": self._notices}

        began, contents = time.perf_counter(), self.source.cache_key()
        tokeniser = start and (start.table or cast(Any, start.encoder)).tokeniser.to_str()
        needs = (recipe.needs_sentences, bool(recipe.teacher))
        settings = (recipe.preparation, config.min_documents, needs, tokeniser)
        with cached_folder(
            cache_key(contents[0], (contents[1], settings)) if contents else None, fill
        ) as entry:
            for notice in entry.facts["notices"][len(self._notices) :]:
                self.source.reading.notify(notice)
            corpus = _check_targets(Corpus.open(entry.folder, entry.facts), recipe)
            size = f"{len(corpus.documents) - 1:,} texts, {len(corpus.ids):,} tokens"
            config.listener(_prepared(size, entry.reused, began))
            yield corpus

    @contextmanager
    def _decode(self, recipe: Recipe, start: Model | None, config: RunConfig) -> Iterator[media.MediaCorpus]:
        began, data, reading = time.perf_counter(), next(self._batches, None), self.source.reading
        if data is None:
            raise GemelError(f"There are no {recipe.kind}s to learn from; give files or arrays.")
        if data.kind != recipe.kind:
            raise GemelError(
                f"The recipe {recipe.name} is for {recipe.kind}s, not {data.kind}s; choose another."
            )
        items = media.MediaCorpus.ordered_items(data)
        shape = _choose_shape(items, cast(Media, recipe.media), start)
        files = [item.source for item in items if isinstance(item.source, Path)]
        key = cache_key(files, (asdict(shape), reading.skip_bad)) if len(files) == len(items) else None
        report = _DecodingReport(len(items), config.listener)
        with cached_folder(
            key, partial(media.write_corpus, items, shape, reading, config.threads, report)
        ) as entry:
            for notice in entry.facts["notices"]:
                reading.notify(notice)
            corpus = media.MediaCorpus.open(data, shape, entry.folder, entry.facts["digest"])
            if corpus.pieces < 2 and config.steps != 0:
                raise GemelError(f"One {data.kind} is too little to train on; give more of them.")
            config.listener(_prepared(f"{len(corpus):,} {shape}", entry.reused, began))
            yield corpus

    def _notify(self, message: str) -> None:
        self._notices.append(message)
        self.source.reading.notify(message)


def tokenise_corpus(
    data: Iterable[Dataset], folder: Path, recipe: Recipe, start: Model | None, config: RunConfig
) -> Corpus:
    """Stream the texts into token ids in `folder`, and return them with each one's set and label."""
    sets, labels, settings = _Codes(), _Codes(), recipe.preparation

    def read() -> Iterator[str]:
        for batch in data:
            sets.extend(_set_keys(batch), batch)
            labels.extend(joined_labels(batch), batch)
            yield from batch.items

    texts = read()
    if settings.boilerplate:
        sample = next(batches(texts, SAMPLE_CHARACTERS, SAMPLE_TEXTS), [])
        texts = chain(sample, texts)
        if boilerplate := Boilerplate.fit(sample):
            config.listener(
                Progress("Leaving out the markup, quoted replies or signatures that many texts have.")
            )
            texts = map(boilerplate.strip, texts)
    reservoir = Reservoir(seed=0)  # the same sample for every seed, so that its vectors are cached
    if recipe.teacher:
        texts = reservoir.watch(texts)
    if start and not start.table:
        corpus = prepare_with(cast(Any, start.encoder).tokeniser, texts, folder)
    else:
        tokeniser = start.table.tokeniser if start and start.table else None
        corpus = prepare(
            texts,
            folder,
            settings,
            sentences=recipe.needs_sentences,
            earlier=tokeniser,
            sets=sets.to_array,
            min_documents=config.min_documents,
        )
    sample = reservoir.texts()
    if recipe.needs_sentences:  # whole sentences then teach better than parts of paragraphs
        sample = [sentence for text in sample for sentence in split_sentences(text)]
    passages = sample_passages(sample)
    return replace(corpus, sets=sets.to_array(), labels=labels.to_array(), passages=passages)


class _Codes:
    """Numbers each text's set or label, -1 for none. Batches without any take no memory."""

    def __init__(self) -> None:
        self._known: dict[Hashable, int] = {}
        self._parts: list[Ints] = []

    def extend(self, keys: Sequence[Hashable], batch: Dataset) -> None:
        """`keys` is empty, or has one for each row of the batch."""
        codes = [-1 if key is None else self._known.setdefault(key, len(self._known)) for key in keys]
        self._parts.append(np.repeat(codes, batch.sizes) if codes else np.broadcast_to(-1, len(batch.items)))

    def to_array(self) -> Ints | None:
        return np.concatenate(self._parts, dtype=np.int64) if self._known else None


def joined_labels(batch: Dataset) -> list[str | None]:
    """Return each row's labels as one string, or None where one is missing; empty if no column has any."""
    rows = zip(*batch.labels.values(), strict=True)
    return [None if None in row else " ".join(map(str, row)) for row in rows]


def _set_keys(batch: Dataset) -> list[Hashable]:
    """Return a key for each row's set, if the rows are sets. One without a name is a set of its own."""
    names = batch.names or [None] * len(batch)
    return [object() if name is None else name for name in names] if batch.is_sets else []


def _has_two_sets(data: Sequence[Dataset]) -> bool:
    sizes: Counter[Hashable] = Counter()
    for batch in map(Dataset.drop_blank_items, data):
        for key, size in zip(_set_keys(batch), batch.sizes, strict=False):
            sizes[key] += size
    return sum(size > 1 for size in sizes.values()) > 1


def _datasets_in(source: DataSource) -> Iterator[Dataset]:
    """Yield the datasets that were joined into `source` with `+`."""
    rows = source.rows if isinstance(source.rows, list) else []
    for part in takewhile(lambda row: isinstance(row, Dataset | DataSource), rows):
        yield from _datasets_in(part) if isinstance(part, DataSource) else [part]


def _check_targets(corpus: Corpus, recipe: Recipe) -> Corpus:
    """Raise now if a later stage would find no examples. The groups in use join the fingerprint."""
    fewest = max(stage.sentences_a_text for stage in recipe.stages)
    if fewest > 1 and corpus.sentences is not None:
        counts = np.diff(np.searchsorted(np.unique(corpus.sentences), corpus.documents))
        if counts.max() < fewest:
            raise GemelError(
                f"This recipe pairs sentences, but no text has {fewest} of them; give longer texts "
                "(--document says what one text is), or a recipe whose positives are spans."
            )
    for name, numbers in (("labels", corpus.labels), ("sets", corpus.sets)):
        if any(name in stage.targets.named() for stage in recipe.stages):
            groups = Groups.from_ids(numbers, name)
            contents = corpus.fingerprint.encode() + groups.members.tobytes() + groups.offsets.tobytes()
            corpus = replace(corpus, fingerprint=hashlib.sha256(contents).hexdigest())
    return corpus


def _choose_shape(items: Sequence[MediaItem], wanted: Media, start: Model | None) -> media.MediaShape:
    """Return the input shape: the recipe's, or else the data's as far as the model to `start` from can."""
    had = cast(Any, start.encoder).inputs if start else None
    if isinstance(had, media.SoundShape):
        return had
    if not (start and isinstance(had, media.ImageShape)):
        return (media.SoundShape if wanted.kind == "sound" else media.ImageShape).choose(items, wanted)
    if wanted.channels not in (0, had.channels):
        raise GemelError(f"The model to start from has {had.channels} channel(s); keep its channels.")
    seen = media.ImageShape.choose(items, wanted)
    known = had.intensities or media.Intensities(stains=None if start.encoder.is_published else 0)
    intensities = known.extended(cast(media.Intensities, seen.intensities))
    side = wanted.side or (had.side if start.encoder.is_published else max(seen.side, had.side))
    return replace(had, side=side, crop=seen.crop, intensities=intensities)


def _prepared(size: str, reused: bool, began: float) -> Progress:
    how = "from the cache" if reused else f"in {clock_time(time.perf_counter() - began)}"
    return Progress(f"Prepared {size}, {how}.")


class _DecodingReport:
    def __init__(self, total: int, listener: Listener) -> None:
        self._total, self._listener, self._last = total, listener, time.monotonic()

    def __call__(self, done: int) -> None:
        if time.monotonic() - self._last >= SECONDS_BETWEEN_LINES:
            self._listener(Progress(f"Decoded {done:,} of {self._total:,}."))
            self._last = time.monotonic()
