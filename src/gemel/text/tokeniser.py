"""The tokeniser: a `tokenizers` file, learned from the counts of the user's own words."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

UNKNOWN = "[UNK]"
UNKNOWN_ID = 0
# Letters with their marks, and apostrophes between them. The cap keeps BPE's cost linear on long runs.
WORD = r"[\p{L}\p{M}\p{N}]{1,64}(?:'\p{L}{1,16})?"
# Any other character, with what modifies it: an emoji keeps its skin tone and its joined parts.
SIGN = r"\S(?:[\p{M}" + "\U0001f3fb-\U0001f3ff]|\u200d" + r"\p{So}){0,16}"
INVISIBLE = "[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]"
# BPE learns from each word repeated by its count, scaled down to about this many characters in all.
SAMPLE_CHARACTERS = 2_000_000
# Shorter texts are tokenised whole, longer ones in pieces, which bounds memory and uses every core.
PIECE_CHARACTERS = 100_000


@dataclass(frozen=True)
class Tokens:
    """The token ids of many texts, end to end: text `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]


def word_pattern(punctuation: bool) -> str:
    return f"{WORD}|{SIGN}" if punctuation else WORD


def blank_tokeniser(*, lowercase: bool, punctuation: bool) -> Tokenizer:
    """A tokeniser that normalises text and cuts it into words, but knows none of them yet."""
    tokeniser = Tokenizer(models.WordLevel({UNKNOWN: UNKNOWN_ID}, unk_token=UNKNOWN))
    steps = [normalizers.Replace(Regex(INVISIBLE), ""), normalizers.Replace("’", "'"), normalizers.NFKC()]
    tokeniser.normalizer = normalizers.Sequence([*steps, normalizers.Lowercase()] if lowercase else steps)
    tokeniser.pre_tokenizer = pre_tokenizers.Split(Regex(word_pattern(punctuation)), "removed", invert=True)
    return tokeniser


def with_words(blank: Tokenizer, words: Sequence[str]) -> Tokenizer:
    """`blank` with one token for each of `words`, in order, after the unknown token."""
    vocabulary = {word: number for number, word in enumerate(dict.fromkeys([UNKNOWN, *words]))}
    return _with_model(blank, models.WordLevel(vocabulary, unk_token=UNKNOWN))


def with_subwords(blank: Tokenizer, counts: Mapping[str, int], size: int, min_count: int) -> Tokenizer:
    """`blank` with up to `size` byte-pair tokens, each made of a pair seen `min_count` times or more."""
    words = np.array(list(counts), dtype=object)
    repeats = np.fromiter(counts.values(), np.float64)
    lengths = np.fromiter(map(len, words), np.int64)
    # Beyond this a word becomes a token whatever its count, so more copies would only cost time.
    repeats = np.minimum(repeats, max(20 * min_count, repeats.sum() / size))
    scale = min(1.0, SAMPLE_CHARACTERS / float(repeats @ lengths))
    repeats = np.diff(np.floor(np.cumsum(repeats * scale)), prepend=0)  # rounds so that the sum is kept
    sample = np.repeat(words, repeats.astype(np.int64))
    learner = Tokenizer(models.BPE(unk_token=UNKNOWN))
    learner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=max(2, round(min_count * scale)),
        special_tokens=[UNKNOWN],
        initial_alphabet=sorted(set("".join(words))),
        show_progress=False,
    )
    learner.train_from_iterator((" ".join(part) for part in np.array_split(sample, 16)), trainer)
    return _with_model(blank, learner.model)


def extended(old: Tokenizer, new: Tokenizer) -> Tokenizer:
    """`old` with the tokens of `new` after its own, whose ids stay as they are."""
    description, added = json.loads(old.to_str()), json.loads(new.to_str())["model"]
    model = description["model"]
    for token in added["vocab"]:
        model["vocab"].setdefault(token, len(model["vocab"]))
    if "merges" in model:
        model["merges"] = list(dict.fromkeys(map(tuple, model["merges"] + added["merges"])))
    return Tokenizer.from_str(json.dumps(description))


def token_names(tokeniser: Tokenizer) -> list[str]:
    """Every token, in the order of their ids."""
    vocabulary: dict[str, int] = tokeniser.get_vocab()
    return sorted(vocabulary, key=vocabulary.__getitem__)


def tokenise(tokeniser: Tokenizer, texts: Sequence[str]) -> Tokens:
    """All of every text as token ids."""
    pieces = [_pieces(text) for text in texts]
    flat = list(chain.from_iterable(pieces))
    ids = [encoding.ids for encoding in tokeniser.encode_batch_fast(flat, add_special_tokens=False)]
    ends = np.cumsum([0, *map(len, ids)])
    joined = np.fromiter(chain.from_iterable(ids), np.int32, ends[-1])
    return Tokens(joined, ends[np.cumsum([0, *map(len, pieces)])])


def _pieces(text: str) -> list[str]:
    pieces, start = [], 0
    while (space := text.find(" ", start + PIECE_CHARACTERS)) >= 0:
        pieces.append(text[start:space])
        start = space
    return [*pieces, text[start:]]


def _with_model(blank: Tokenizer, model: Any) -> Tokenizer:
    tokeniser = Tokenizer(model)
    tokeniser.normalizer, tokeniser.pre_tokenizer = blank.normalizer, blank.pre_tokenizer
    return Tokenizer.from_str(tokeniser.to_str())
