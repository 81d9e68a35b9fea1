"""How text is normalised and cut into words, and how a `tokenizers.Tokenizer` is applied to many texts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

UNKNOWN = "[UNK]"
UNKNOWN_ID = 0
# What stands in fewer different texts, or sets, could tell of one person, and enters no vocabulary.
MIN_DOCUMENTS = 3
# Letters with their marks, and apostrophes between them. The cap keeps BPE's cost linear on long runs.
WORD = r"[\p{L}\p{M}\p{N}]{1,64}(?:'\p{L}{1,16})?"
# Any other character, with what modifies it: an emoji keeps its skin tone and its joined parts.
SIGN = r"\S(?:[\p{M}" + "\U0001f3fb-\U0001f3ff]|\u200d" + r"\p{So}){0,16}"
INVISIBLE = "[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]"
WORDS_A_CALL = 256  # a call of the library costs more than a word


@dataclass(frozen=True)
class Tokens:
    """A ragged array of token ids: row `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @staticmethod
    def from_lists(rows: Sequence[Any]) -> Tokens:
        return Tokens(np.fromiter(chain.from_iterable(rows), np.int32), np.cumsum([0, *map(len, rows)]))

    def expand(self, spelling: Tokens) -> Tokens:
        """Return these rows with every id `i` replaced by row `i` of `spelling`."""
        starts = spelling.offsets[self.ids]
        lengths = spelling.offsets[1:][self.ids] - starts
        ends = np.concatenate([[0], np.cumsum(lengths)])
        places = np.repeat(starts - ends[:-1], lengths)
        places += np.arange(len(places))
        return Tokens(spelling.ids[places], ends[self.offsets])

    def to_bags(self, size: int) -> sparse.csr_array:
        """Return the (rows, size) matrix with a one for each id. Repeats are not yet summed."""
        ones = np.ones(len(self.ids), np.float32)
        return sparse.csr_array((ones, self.ids, self.offsets), (len(self.offsets) - 1, size))

    def drop_unknown(self) -> Tokens:
        known = self.ids != UNKNOWN_ID
        return Tokens(self.ids[known], np.concatenate([[0], np.cumsum(known)])[self.offsets])


def word_pattern(punctuation: bool) -> str:
    return f"{WORD}|{SIGN}" if punctuation else WORD


def blank_tokeniser(*, lowercase: bool, punctuation: bool) -> Tokenizer:
    """Return a tokeniser that normalises text and cuts it into words, but knows none of them yet."""
    tokeniser = Tokenizer(models.WordLevel({UNKNOWN: UNKNOWN_ID}, unk_token=UNKNOWN))
    steps = [normalizers.Replace(Regex(INVISIBLE), ""), normalizers.Replace("’", "'"), normalizers.NFKC()]
    tokeniser.normalizer = normalizers.Sequence([*steps, normalizers.Lowercase()] if lowercase else steps)
    tokeniser.pre_tokenizer = pre_tokenizers.Split(Regex(word_pattern(punctuation)), "removed", invert=True)
    return tokeniser


def with_model(blank: Tokenizer, model: Any) -> Tokenizer:
    """Return a tokeniser that cuts words as `blank` does, and looks them up in `model`."""
    tokeniser = Tokenizer(model)
    tokeniser.normalizer, tokeniser.pre_tokenizer = blank.normalizer, blank.pre_tokenizer
    return Tokenizer.from_str(tokeniser.to_str())


def with_words(blank: Tokenizer, words: Sequence[str]) -> Tokenizer:
    """Return `blank` with one token for each of `words`, in order, after the unknown token."""
    vocabulary = {word: number for number, word in enumerate(dict.fromkeys([UNKNOWN, *words]))}
    return with_model(blank, models.WordLevel(vocabulary, unk_token=UNKNOWN))


def list_tokens(tokeniser: Tokenizer) -> list[str]:
    """Return every token, in the order of their ids."""
    vocabulary: dict[str, int] = tokeniser.get_vocab()
    return sorted(vocabulary, key=vocabulary.__getitem__)


def tokenise(tokeniser: Tokenizer, texts: Sequence[str]) -> Tokens:
    """Return the ids of each text, tokenising each distinct word once. No token may hold a space."""
    split = [text.split(" ") for text in texts]
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    offsets = np.cumsum([0, *map(len, split)])
    places = np.fromiter(map(numbers.__getitem__, chain.from_iterable(split)), np.int32, offsets[-1])
    return Tokens(places, offsets).expand(tokenise_words(tokeniser, list(numbers)))


def tokenise_whole(tokeniser: Tokenizer, texts: Sequence[str]) -> Tokens:
    """As `tokenise`, more slowly, for any tokeniser: a published one may count spaces."""
    encodings = tokeniser.encode_batch_fast(list(texts), add_special_tokens=False)
    return Tokens.from_lists([each.ids for each in encodings])


def tokenise_words(tokeniser: Tokenizer, words: Sequence[str]) -> Tokens:
    """Return the ids of each of many short strings."""
    groups = [words[start : start + WORDS_A_CALL] for start in range(0, len(words), WORDS_A_CALL)]
    encodings = tokeniser.encode_batch(groups, is_pretokenized=True, add_special_tokens=False)
    ids = np.fromiter(chain.from_iterable(each.ids for each in encodings), np.int32)
    lengths = [
        np.bincount(np.array(each.word_ids, np.intp), minlength=len(group))
        for each, group in zip(encodings, groups, strict=True)
    ]
    return Tokens(ids, np.cumsum(np.concatenate([[0], *lengths])))


def spell_words(tokeniser: Tokenizer, words: Sequence[str]) -> Tokens:
    """Return the known tokens of words that are normalised and cut already, for which the model will do."""
    return tokenise_words(Tokenizer(tokeniser.model), words).drop_unknown()


def batches(texts: Iterable[str], characters: int, most: int) -> Iterator[list[str]]:
    """Yield `texts` in lists that end once they hold so many characters or `most` texts."""
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text)
        if size >= characters or len(batch) >= most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
