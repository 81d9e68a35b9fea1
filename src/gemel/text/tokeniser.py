"""The tokeniser: a `tokenizers` file, learned from the counts of the user's own words."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress, count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

UNKNOWN = "[UNK]"
UNKNOWN_ID = 0
# What stands in fewer different texts, or sets, could tell of one person, and enters no vocabulary.
MIN_DOCUMENTS = 3
# Letters with their marks, and apostrophes between them. The cap keeps BPE's cost linear on long runs.
WORD = r"[\p{L}\p{M}\p{N}]{1,64}(?:'\p{L}{1,16})?"
# Any other character, with what modifies it: an emoji keeps its skin tone and its joined parts.
SIGN = r"\S(?:[\p{M}" + "\U0001f3fb-\U0001f3ff]|\u200d" + r"\p{So}){0,16}"
INVISIBLE = "[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]"
# BPE learns from each word repeated by its count, scaled down to about this many characters in all.
SAMPLE_CHARACTERS = 2_000_000
GROUP = 256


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


def with_subwords(
    blank: Tokenizer, words: Sequence[str], counts: NDArray[np.int64], size: int, min_count: int
) -> Tokenizer:
    """`blank` with up to `size` byte-pair tokens, each made of a pair seen `min_count` times or more."""
    lengths = np.fromiter(map(len, words), np.int64)
    # Beyond this a word becomes a token whatever its count, so more copies would only cost time.
    repeats = np.minimum(counts, max(20.0 * min_count, counts.sum() / size))
    scale = min(1.0, SAMPLE_CHARACTERS / float(repeats @ lengths))
    repeats = np.diff(np.floor(np.cumsum(repeats * scale)), prepend=0)  # rounds so that the sum is kept
    sample = np.repeat(np.array(words, dtype=object), repeats.astype(np.int64))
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


def merged_from(tokeniser: Tokenizer) -> Tokens:
    """For each byte-pair token, itself and all the tokens that were merged to make it."""
    model = json.loads(tokeniser.to_str())["model"]
    parts = {token: {number} for token, number in model["vocab"].items()}
    for left, right in model["merges"]:
        parts[left + right] |= parts[left] | parts[right]
    listed = [parts[token] for token in token_names(tokeniser)]
    return Tokens(np.fromiter(chain.from_iterable(listed), np.int32), np.cumsum([0, *map(len, listed)]))


def pruned(tokeniser: Tokenizer, keep: NDArray[np.bool_]) -> Tokenizer:
    """A byte-pair tokeniser with only the tokens to `keep`, renumbered, and the merges among them."""
    description = json.loads(tokeniser.to_str())
    model, kept = description["model"], dict.fromkeys([UNKNOWN, *compress(token_names(tokeniser), keep)])
    model["vocab"] = {token: number for number, token in enumerate(kept)}
    model["merges"] = [
        pair for pair in model["merges"] if all(each in kept for each in (*pair, "".join(pair)))
    ]
    return Tokenizer.from_str(json.dumps(description))


def with_byte_fallback(tokeniser: Tokenizer) -> Tokenizer:
    """A byte-pair tokeniser that spells an unknown character by its bytes, all 256 of which are tokens."""
    description = json.loads(tokeniser.to_str())
    model = description["model"]
    for byte in range(256):
        model["vocab"].setdefault(f"<0x{byte:02X}>", len(model["vocab"]))
    model["byte_fallback"] = True
    return Tokenizer.from_str(json.dumps(description))


def token_names(tokeniser: Tokenizer) -> list[str]:
    """Every token, in the order of their ids."""
    vocabulary: dict[str, int] = tokeniser.get_vocab()
    return sorted(vocabulary, key=vocabulary.__getitem__)


def tokenise(tokeniser: Tokenizer, texts: Sequence[str]) -> Tokens:
    """All of every text as ids, if no token holds a space. Each distinct word is tokenised once."""
    split = [text.split(" ") for text in texts]
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    offsets = np.cumsum([0, *map(len, split)])
    places = np.fromiter(map(numbers.__getitem__, chain.from_iterable(split)), np.int32, offsets[-1])
    return expand(Tokens(places, offsets), tokenise_each(tokeniser, list(numbers)))


def tokenise_whole(tokeniser: Tokenizer, texts: Sequence[str]) -> Tokens:
    """As `tokenise`, more slowly, for any tokeniser: a published one may count spaces."""
    ids = [each.ids for each in tokeniser.encode_batch_fast(list(texts), add_special_tokens=False)]
    return Tokens(np.fromiter(chain.from_iterable(ids), np.int32), np.cumsum([0, *map(len, ids)]))


def tokenise_each(tokeniser: Tokenizer, words: Sequence[str]) -> Tokens:
    """The ids of each of `words`. They go in by the hundred, since a call costs more than a word."""
    groups = [words[start : start + GROUP] for start in range(0, len(words), GROUP)]
    encodings = tokeniser.encode_batch(groups, is_pretokenized=True, add_special_tokens=False)
    ids = np.fromiter(chain.from_iterable(each.ids for each in encodings), np.int32)
    lengths = [
        np.bincount(np.array(each.word_ids, np.intp), minlength=len(group))
        for each, group in zip(encodings, groups, strict=True)
    ]
    return Tokens(ids, np.cumsum(np.concatenate([[0], *lengths])))


def expand(texts: Tokens, spelling: Tokens) -> Tokens:
    """`texts` with every id `i` replaced by the ids of entry `i` of `spelling`."""
    starts = spelling.offsets[texts.ids]
    lengths = spelling.offsets[1:][texts.ids] - starts
    ends = np.concatenate([[0], np.cumsum(lengths)])
    places = np.repeat(starts - ends[:-1], lengths)
    places += np.arange(len(places))
    return Tokens(spelling.ids[places], ends[texts.offsets])


def _with_model(blank: Tokenizer, model: Any) -> Tokenizer:
    tokeniser = Tokenizer(model)
    tokeniser.normalizer, tokeniser.pre_tokenizer = blank.normalizer, blank.pre_tokenizer
    return Tokenizer.from_str(tokeniser.to_str())
