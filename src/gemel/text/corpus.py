"""The corpus: text tokenised once, streaming, into memory-mapped ids with their boundaries."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gemel.errors import GemelError
from gemel.text.batches import batches
from gemel.text.document_frequency import DocumentFrequency, TextLengths
from gemel.text.shards import BATCH_CHARACTERS, BATCH_CHUNKS, Shard, read_shards, split_sentences
from gemel.text.tokeniser import (
    MIN_DOCUMENTS,
    UNKNOWN_ID,
    Tokens,
    blank_tokeniser,
    expand,
    extended,
    merged_from,
    pruned,
    tokenise_each,
    tokenise_whole,
    with_byte_fallback,
    with_subwords,
    with_words,
    word_pattern,
)

# Between shards only so many of the most frequent words stay counted.
COUNTED_WORDS = 1_000_000
# A model keeps the counts of this many words at most.
KEPT_WORDS = 100_000
# A handful of texts may share less than an alphabet, and are then spelt in bytes.
FEWEST_TOKENS = 20
NO_TEXT = "There is no text to learn from; give files or texts that hold words."


@dataclass(frozen=True)
class Tokenising:
    """How to learn a tokeniser. The recipe's `preparation` explains each setting."""

    subwords: bool = True
    size: int = 30_000
    min_count: int = 5
    lowercase: bool = True
    punctuation: bool = True
    only_words: tuple[str, ...] = ()
    min_documents: int = MIN_DOCUMENTS  # no recipe can lower it


@dataclass(frozen=True)
class Corpus:
    """Token ids end to end, unknown words left out. `documents` and `sentences` are offsets into them."""

    tokeniser: Tokenizer
    ids: NDArray[np.int32]
    documents: NDArray[np.int64]
    sentences: NDArray[np.int64] | None
    counts: NDArray[np.int64]  # (vocabulary,)
    words: dict[str, int]  # the frequent words, most frequent first
    fingerprint: str
    # (documents,): the number of each one's set and label, -1 for none
    sets: NDArray[np.int64] | None = None
    labels: NDArray[np.int64] | None = None

    def saved(self, folder: Path) -> dict[str, Any]:
        """Complete the `folder` in which it was prepared. Gives the rest of what `opened` needs."""
        arrays = {"counts": self.counts, "sets": self.sets, "labels": self.labels}
        for name, numbers in arrays.items():
            if numbers is not None:
                (folder / name).write_bytes(numbers.data)
        facts = {
            "words": self.words,
            "fingerprint": self.fingerprint,
            "sentences": self.sentences is not None,
        }
        return {"tokeniser": self.tokeniser.to_str(), **facts}

    @staticmethod
    def opened(folder: Path, facts: dict[str, Any]) -> Corpus:
        sets, labels = (
            _mapped(path, np.int64) if path.exists() else None
            for path in (folder / "sets", folder / "labels")
        )
        return Corpus(
            Tokenizer.from_str(facts["tokeniser"]),
            _mapped(folder / "ids", np.int32),
            _mapped(folder / "documents", np.int64),
            _mapped(folder / "pieces", np.int64) if facts["sentences"] else None,
            np.fromfile(folder / "counts", np.int64),
            facts["words"],
            facts["fingerprint"],
            sets,
            labels,
        )


def prepare(
    texts: Iterable[str],
    folder: Path,
    settings: Tokenising,
    *,
    sentences: bool = False,
    earlier: Tokenizer | None = None,
    sets: Callable[[], NDArray[np.int64] | None] = lambda: None,
) -> Corpus:
    """Read `texts` once, learn a tokeniser or extend an `earlier` one, and leave the ids in `folder`.

    Every word and token that is learned stands in `min_documents` different texts, of as many sets.
    `sets` is called once the texts are read, and gives the number of each one's set, -1 for none.
    """
    blank = earlier or blank_tokeniser(lowercase=settings.lowercase, punctuation=settings.punctuation)
    words: Counter[str] = Counter()
    files, lengths = list[Path](), TextLengths()
    for shard in read_shards(
        texts, blank, word_pattern(settings.punctuation), sentences, settings.min_documents > 1
    ):
        words.update(dict(zip(shard.words, shard.counts().tolist(), strict=True)))
        if len(words) > COUNTED_WORDS:
            words = Counter(dict(words.most_common(COUNTED_WORDS)))
        lengths.add(shard)
        files.append(folder / f"shard-{len(files)}.npz")
        shard.save(files[-1])
    if not words:
        raise GemelError(NO_TEXT)
    ranked = dict(words.most_common())
    frequent, frequency = ranked, None
    if settings.min_documents > 1:
        frequency = DocumentFrequency.count(
            map(Shard.load, files), list(ranked), settings.min_documents, sets(), lengths.long_from
        )
        # Ties go by spelling, since the order of first use would put the words of one text side by side.
        kept = compress(ranked.items(), frequency.frequent)
        frequent = dict(sorted(kept, key=lambda each: (-each[1], each[0])))
    if settings.subwords:
        tokeniser = _learn_subwords(blank, ranked, frequency, settings)
    else:
        tokeniser = _learn_words(blank, frequent, settings)
    if earlier:
        tokeniser = extended(earlier, tokeniser)
    if frequency and settings.subwords and tokeniser.get_vocab_size() < FEWEST_TOKENS:
        tokeniser = with_byte_fallback(tokeniser)
    writer = _Writer(folder, tokeniser)
    for path in files:
        shard = Shard.load(path)
        writer.add(expand(shard.pieces, _spell(tokeniser, shard.words)), shard.documents)
        path.unlink()
    if not writer.counts.any():
        raise GemelError(_too_rare(settings))
    return writer.corpus(dict(islice(frequent.items(), KEPT_WORDS)), sentences=sentences)


def prepare_with(tokeniser: Tokenizer, texts: Iterable[str], folder: Path) -> Corpus:
    """As `prepare`, with a published tokeniser, which is neither changed nor taken apart."""
    writer = _Writer(folder, tokeniser)
    for documents in batches(texts, BATCH_CHARACTERS, BATCH_CHUNKS):
        split = [split_sentences(text) for text in documents]
        tokens = tokenise_whole(tokeniser, [sentence for sentences in split for sentence in sentences])
        writer.add(tokens, np.cumsum([0, *map(len, split)]))
    if not writer.counts.any():
        raise GemelError(NO_TEXT)
    return writer.corpus({}, sentences=True)


def _learn_subwords(
    blank: Tokenizer, counts: dict[str, int], frequency: DocumentFrequency | None, settings: Tokenising
) -> Tokenizer:
    """Byte-pair tokens of all words, rare ones too, less the tokens that stand in too few documents."""
    words, repeats = list(counts), np.fromiter(counts.values(), np.int64)
    if frequency is None:
        return with_subwords(blank, words, repeats, settings.size, settings.min_count)
    # A name that one text repeats would use up merges, and their order would spell it.
    repeats = np.where(frequency.frequent, repeats, np.minimum(repeats, settings.min_documents - 1))
    learned = with_subwords(blank, words, repeats, settings.size, settings.min_count)
    size = learned.get_vocab_size()
    tokens = frequency.of_parts(_spell(learned, words), size).of_parts(merged_from(learned), size)
    return pruned(learned, tokens.frequent)


def _learn_words(blank: Tokenizer, counts: dict[str, int], settings: Tokenising) -> Tokenizer:
    listed = blank.normalizer.normalize_str(" ".join(settings.only_words))
    wanted = {word for word, _ in blank.pre_tokenizer.pre_tokenize_str(listed)} if listed else counts
    words = [word for word, count in counts.items() if count >= settings.min_count and word in wanted]
    return with_words(blank, words[: settings.size])


def _too_rare(settings: Tokenising) -> str:
    listed = "listed " if settings.only_words else ""
    spread = f", in {settings.min_documents} different texts or sets" if settings.min_documents > 1 else ""
    remedy = (
        ", or lower the bar with --option min_count=1" if settings.min_count > settings.min_documents else ""
    )
    return f"No {listed}word occurs {settings.min_count} times or more{spread}; give more text{remedy}."


class _Writer:
    """Appends tokenised documents to the corpus's files, counting the tokens and digesting it all."""

    def __init__(self, folder: Path, tokeniser: Tokenizer) -> None:
        self._folder, self._tokeniser = folder, tokeniser
        self._digest = hashlib.sha256(tokeniser.to_str().encode())
        self.counts = np.zeros(tokeniser.get_vocab_size(), np.int64)
        for name in ("pieces", "documents"):
            self._append(name, np.zeros(1, np.int64))

    def add(self, pieces: Tokens, documents: NDArray[np.int64]) -> None:
        offsets = pieces.offsets + self.counts.sum()
        self._append("ids", pieces.ids)
        self._append("pieces", offsets[1:])
        self._append("documents", offsets[documents[1:]])
        self.counts += np.bincount(pieces.ids, minlength=len(self.counts))

    def corpus(self, words: dict[str, int], *, sentences: bool) -> Corpus:
        return Corpus(
            self._tokeniser,
            _mapped(self._folder / "ids", np.int32),
            _mapped(self._folder / "documents", np.int64),
            _mapped(self._folder / "pieces", np.int64) if sentences else None,
            self.counts,
            words,
            self._digest.hexdigest(),
        )

    def _append(self, name: str, numbers: NDArray[Any]) -> None:
        self._digest.update(numbers.data)
        with (self._folder / name).open("ab") as file:
            file.write(numbers.data)


def _spell(tokeniser: Tokenizer, words: Sequence[str]) -> Tokens:
    """The known tokens of each word. The words are normalised and cut already, so the model alone will do."""
    tokens = tokenise_each(Tokenizer(tokeniser.model), words)
    known = tokens.ids != UNKNOWN_ID
    return Tokens(tokens.ids[known], np.concatenate([[0], np.cumsum(known)])[tokens.offsets])


def _mapped(path: Path, dtype: type[np.generic]) -> NDArray[Any]:
    return np.asarray(np.memmap(path, dtype, mode="r"))
