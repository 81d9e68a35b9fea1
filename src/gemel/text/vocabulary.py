"""Learning a tokeniser from word counts: byte-pair encoding (BPE) or whole words, with nothing rare in it."""

import json
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from gemel.recipes.settings import Preparation
from gemel.text.document_frequency import DocumentFrequency
from gemel.text.tokeniser import UNKNOWN, Tokens, spell_words, with_model, with_words

# BPE learns from each word repeated by its count, scaled down to about this many characters in all.
SAMPLE_CHARACTERS = 2_000_000
# A handful of texts may share less than an alphabet, and are then spelt in bytes.
MIN_TOKENS = 20


def learn_vocabulary(
    start: Tokenizer, counts: Mapping[str, int], frequency: DocumentFrequency | None, settings: Preparation
) -> tuple[Tokenizer, Mapping[str, int]]:
    """Return `start` with new tokens after its own, and the counts of the words that a model may list.

    `counts` has the most frequent word first. What `frequency` finds in too few documents is in neither.
    """
    words = counts
    if frequency:
        # Ties go by spelling, since the order of first use would put the words of one text side by side.
        kept = compress(counts.items(), frequency.is_frequent)
        words = dict(sorted(kept, key=lambda each: (-each[1], each[0])))
    if settings.tokeniser == "words":
        return _extend(start, _choose_words(start, words, settings)), words
    tokeniser = _extend(start, _learn_subwords(start, counts, frequency, settings))
    if frequency and tokeniser.get_vocab_size() < MIN_TOKENS:
        tokens = [*_describe(tokeniser)["vocab"], *(f"<0x{byte:02X}>" for byte in range(256))]
        tokeniser = _rebuild(tokeniser, tokens, byte_fallback=True)
    return tokeniser, words


def _choose_words(blank: Tokenizer, counts: Mapping[str, int], settings: Preparation) -> Tokenizer:
    listed = blank.normalizer.normalize_str(" ".join(settings.only_words))
    wanted = {word for word, _ in blank.pre_tokenizer.pre_tokenize_str(listed)} if listed else counts
    words = [word for word, count in counts.items() if count >= settings.min_count and word in wanted]
    return with_words(blank, words[: settings.vocabulary])


def _learn_subwords(
    blank: Tokenizer, counts: Mapping[str, int], frequency: DocumentFrequency | None, settings: Preparation
) -> Tokenizer:
    """Learn BPE from all words, rare ones too, and prune the tokens that stand in too few documents."""
    words, repeats = list(counts), np.fromiter(counts.values(), np.int64)
    if not frequency:
        return with_model(blank, _train_bpe(words, repeats, settings))
    # A name that one text repeats would use up merges, and their order would spell it.
    repeats = np.where(frequency.is_frequent, repeats, np.minimum(repeats, frequency.limit - 1))
    learned = with_model(blank, _train_bpe(words, repeats, settings))
    model = _describe(learned)
    vocabulary, merges = model["vocab"], model["merges"]
    parts = {token: {number} for token, number in vocabulary.items()}  # all that was merged to make each
    for left, right in merges:
        parts[left + right] |= parts[left] | parts[right]
    for spelling in (spell_words(learned, words), Tokens.from_lists(list(parts.values()))):
        frequency = frequency.pass_to_parts(spelling, len(vocabulary))
    kept = dict.fromkeys([UNKNOWN, *compress(vocabulary, frequency.is_frequent)])
    merges = [(left, right) for left, right in merges if {left, right, left + right} <= kept.keys()]
    return _rebuild(learned, list(kept), merges=merges)


def _train_bpe(words: Sequence[str], counts: NDArray[np.int64], settings: Preparation) -> Any:
    """Return a model of up to `vocabulary` tokens, each made of a pair seen `min_count` times or more."""
    lengths = np.fromiter(map(len, words), np.int64)
    # Beyond this a word becomes a token whatever its count, so more copies would only cost time.
    repeats = np.minimum(counts, max(20.0 * settings.min_count, counts.sum() / settings.vocabulary))
    scale = min(1.0, SAMPLE_CHARACTERS / float(repeats @ lengths))
    repeats = np.diff(np.floor(np.cumsum(repeats * scale)), prepend=0)  # rounds so that the sum is kept
    sample = np.repeat(np.array(words, dtype=object), repeats.astype(np.int64))
    learner = Tokenizer(models.BPE(unk_token=UNKNOWN))
    learner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.BpeTrainer(
        vocab_size=settings.vocabulary,
        min_frequency=max(2, round(settings.min_count * scale)),
        special_tokens=[UNKNOWN],
        initial_alphabet=sorted(set("".join(words))),
        show_progress=False,
    )
    learner.train_from_iterator((" ".join(part) for part in np.array_split(sample, 16)), trainer)
    return learner.model


def _extend(old: Tokenizer, new: Tokenizer) -> Tokenizer:
    """Return `old` with the tokens of `new` after its own, whose ids stay as they are."""
    if old.get_vocab_size() == 1:  # a blank one
        return new
    first, second = _describe(old), _describe(new)
    changes = {}
    if "merges" in first:
        changes["merges"] = list(dict.fromkeys(map(tuple, first["merges"] + second["merges"])))
    return _rebuild(old, [*first["vocab"], *second["vocab"]], **changes)


def _describe(tokeniser: Tokenizer) -> dict[str, Any]:
    """Return the JSON of the tokeniser's model, whose "vocab" is in the order of the ids."""
    return dict(json.loads(tokeniser.to_str())["model"])


def _rebuild(tokeniser: Tokenizer, tokens: Sequence[str], **changes: Any) -> Tokenizer:
    """Return a copy with `tokens`, each numbered at its first place, and `changes` to the model's JSON."""
    description = json.loads(tokeniser.to_str())
    vocabulary = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    description["model"].update(vocab=vocabulary, **changes)
    return Tokenizer.from_str(json.dumps(description))
