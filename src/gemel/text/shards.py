"""The first pass over a corpus: each shard of text becomes its distinct words and their places.

A corpus repeats its words dozens of times. Normalising and tokenising each of them once, rather than
wherever it stands, is what makes preparation fast.
"""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import not_
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
import sentencex
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gemel.text.tokeniser import Tokens, batches

# These bound the memory of preparation, whatever the size of the corpus.
SHARD_CHARACTERS = 64_000_000
SHARD_DOCUMENTS = 1_000_000
BATCH_CHARACTERS, BATCH_CHUNKS = 2_000_000, 50_000
COUNTED_WORDS = 1_000_000  # between shards only so many of the most frequent words stay counted
BLANK_LINE = re.compile(r"\n[ \t\r]*+\n\s*+")


@dataclass(frozen=True)
class Shard:
    """Some documents as numbers into `words`. A piece is a sentence or, if none were split, a paragraph."""

    words: list[str]
    pieces: Tokens
    paragraphs: NDArray[np.int64]  # offsets into the pieces
    documents: NDArray[np.int64]  # likewise

    def save(self, path: Path) -> None:
        words = np.frombuffer("\n".join(self.words).encode(), np.uint8)
        np.savez(path, words, self.pieces.ids, self.pieces.offsets, self.paragraphs, self.documents)

    @staticmethod
    def load(path: Path) -> Shard:
        with np.load(path) as saved:
            words, ids, offsets, paragraphs, documents = saved.values()
        return Shard(
            words.tobytes().decode().split("\n") if len(words) else [],
            Tokens(ids, offsets),
            paragraphs,
            documents,
        )


def write_shards(
    texts: Iterable[str], folder: Path, blank: Tokenizer, pattern: str, *, paragraphs: bool, sentences: bool
) -> list[Path]:
    """Cut `texts` into the words that `pattern` finds once `blank` has normalised them. Return the files."""
    files: list[Path] = []
    for documents in batches(texts, SHARD_CHARACTERS, SHARD_DOCUMENTS):
        files.append(folder / f"shard-{len(files)}.npz")
        _read_shard(documents, blank, pattern, paragraphs, sentences).save(files[-1])
    return files


def count_words(files: Iterable[Path]) -> dict[str, int]:
    """Return how often the shards have each word, the most frequent first."""
    counts: Counter[str] = Counter()
    for shard in map(Shard.load, files):
        own = np.bincount(shard.pieces.ids, minlength=len(shard.words))
        counts.update(dict(zip(shard.words, own.tolist(), strict=True)))
        if len(counts) > COUNTED_WORDS:
            counts = Counter(dict(counts.most_common(COUNTED_WORDS)))
    return dict(counts.most_common())


def split_sentences(text: str) -> list[str]:
    """Return the sentences of a text. The English rules know the full stops of other scripts too."""
    return [sentence for sentence in sentencex.segment("en", text) if sentence.strip()] or [text]


def _read_shard(
    texts: Iterable[str], blank: Tokenizer, pattern: str, paragraphs: bool, sentences: bool
) -> Shard:
    paragraph_ends, document_ends = array("q", [0]), array("q", [0])

    def split() -> Iterator[str]:
        for text in texts:
            for paragraph in BLANK_LINE.split(text) if paragraphs and "\n" in text else [text]:
                pieces = split_sentences(paragraph) if sentences else [paragraph]
                paragraph_ends.append(paragraph_ends[-1] + len(pieces))
                yield from pieces
            document_ends.append(paragraph_ends[-1])

    chunks, places = _number_chunks(split())
    words, spelling = _number_words(chunks, blank, pattern)
    return Shard(words, places.expand(spelling), np.array(paragraph_ends), np.array(document_ends))


def _number_chunks(pieces: Iterable[str]) -> tuple[list[str], Tokens]:
    """Return the distinct runs between white space, and the pieces as numbers into them."""
    split = pa.chunked_array(
        pc.ascii_split_whitespace(pa.array(batch, pa.large_string()))
        for batch in batches(pieces, BATCH_CHARACTERS, SHARD_DOCUMENTS)
    )
    numbered = pc.dictionary_encode(pc.list_flatten(split)).chunks
    ids = np.concatenate([chunk.indices.to_numpy() for chunk in numbered])
    offsets = np.concatenate([[0], np.cumsum(pc.list_value_length(split).to_numpy(), dtype=np.int64)])
    return numbered[-1].dictionary.to_pylist(), Tokens(ids, offsets)


def _number_words(chunks: Sequence[str], blank: Tokenizer, pattern: str) -> tuple[list[str], Tokens]:
    """Return the distinct words in `chunks`, and each chunk as numbers into them."""
    found = ["\n"]  # ends every chunk, and gets the number 0
    for start in range(0, len(chunks), BATCH_CHUNKS):
        found += regex.findall(f"\n|{pattern}", _normalise(chunks[start : start + BATCH_CHUNKS], blank))
    numbered = pc.dictionary_encode(pa.array(found, pa.large_string()))
    numbers = numbered.indices.to_numpy()
    ends = np.flatnonzero(numbers == 0)
    return numbered.dictionary.to_pylist()[1:], Tokens(numbers[numbers > 0] - 1, ends - np.arange(len(ends)))


def _normalise(chunks: Sequence[str], blank: Tokenizer) -> str:
    """Return the chunks, a line each. Printable ASCII only changes case, and skips the slow normaliser."""
    normalise = blank.normalizer.normalize_str
    plain = [chunk.isascii() and chunk.isprintable() for chunk in chunks]
    others = iter(normalise("\n".join(compress(chunks, map(not_, plain)))).split("\n"))
    recase = str.lower if normalise("A") == "a" else str
    lines = [
        recase(chunk) if is_plain else next(others) for chunk, is_plain in zip(chunks, plain, strict=True)
    ]
    return "\n".join(lines) + "\n"
