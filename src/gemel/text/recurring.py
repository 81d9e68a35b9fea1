"""Passages and sentences that recur across texts, in any language, known only by their hashes."""

import re
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from itertools import groupby
from math import sqrt
from statistics import median

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # in Chinese and Japanese a character counts as a word
_WORD = re.compile(rf"https?://\S++|[{_UNSPACED}]|[^\W{_UNSPACED}]++(?:[-.@'’][^\W{_UNSPACED}]++)*+")
_VARYING = re.compile(r"[\d@/]")  # numbers, references, addresses and links all count as one word
_SENTENCE_END = re.compile(r"[\n|。！？]|[.!?]\s")
_SHINGLE = 4  # words hashed together
_SHORTEST_PASSAGE = 8  # words; "I would like to know if" is a turn of phrase
_LEAST_SHARE = 0.03  # of the texts: enough for a dozen rotating signatures
_LEAST_TEXTS = 3  # two texts agree by chance
# A shingle this much rarer than one it overlaps has a foot in the message beside the passage.
_EDGE_RATIO = 0.6
_LEAST_MESSAGE = 4  # words in the median message
_LEAST_VOCABULARY = 7  # times the root of the number of texts; short messages on one topic have about 15


class _Words:
    """A text's words, with the hash of every shingle and of every short sentence."""

    def __init__(self, text: str) -> None:
        self.matches = list(_WORD.finditer(text))
        self.masked = ["0" if _VARYING.search(word[0]) else word[0].lower() for word in self.matches]
        count = len(self.matches)
        self.shingles = [self._hash(first, first + _SHINGLE) for first in range(count - _SHINGLE + 1)]
        ends = [
            index
            for index in range(1, count)
            if _SENTENCE_END.search(text, self.matches[index - 1].end(), self.matches[index].start())
        ]
        spans = zip([0, *ends], [*ends, count], strict=True)
        self.sentences = {
            range(first, end): self._hash(first, end, "\n")
            for first, end in spans
            # A longer one is found as a passage. A link or a number alone is no phrase.
            if end - first < _SHORTEST_PASSAGE and set(self.masked[first:end]) - {"0"}
        }

    def _hash(self, first: int, end: int, kind: str = "") -> int:
        phrase = (kind + " ".join(self.masked[first:end])).encode(errors="replace")
        return int.from_bytes(blake2b(phrase, digest_size=6).digest())  # 48 bits are exact in any JSON


def recurring_phrases(texts: Sequence[str]) -> frozenset[int]:
    """Hashes of what many texts share. Texts that differ only in their numbers count once."""
    distinct = {tuple(words.masked): words for words in map(_Words, texts)}.values()
    least = max(_LEAST_TEXTS, _LEAST_SHARE * len(distinct))
    counts = Counter(shingle for words in distinct for shingle in set(words.shingles))
    votes: Counter[int] = Counter()
    for words in distinct:
        seen = [counts[shingle] for shingle in words.shingles]
        inner = {
            shingle
            for index, shingle in enumerate(words.shingles)
            if seen[index] >= least
            and seen[index] >= _EDGE_RATIO * max(seen[max(0, index - _SHINGLE + 1) : index + _SHINGLE])
        }
        votes.update(inner.union(words.sentences.values()))
    return frozenset(phrase for phrase, count in votes.items() if count >= least)


def without_phrases(text: str, phrases: frozenset[int]) -> str:
    """The text without its recurring passages and sentences, or the names left stranded between them."""
    words = _Words(text)
    count = len(words.matches)
    shared = [False] * count
    for first, shingle in enumerate(words.shingles):
        if shingle in phrases:
            shared[first : first + _SHINGLE] = [True] * _SHINGLE
    kept = [True] * count
    passages = [run for run in _runs(shared) if len(run) >= _SHORTEST_PASSAGE]
    for run in passages + [run for run, sentence in words.sentences.items() if sentence in phrases]:
        kept[run.start : run.stop] = [False] * len(run)
    runs = _runs(kept)
    longest = max(runs, key=len, default=None)
    edges = [0, *(word.start() for word in words.matches[1:]), len(text)]
    return "\n".join(
        text[edges[run.start] : edges[run.stop]].strip()
        for run in runs
        if run is longest or not _is_name(words.matches[run.start : run.stop])
    )


def are_messages(remainders: Sequence[str]) -> bool:
    """Whether what the phrases leave is free text. If it only fills a template, they were the message."""
    texts = [[word for word in _WORD.findall(text) if not _is_detail(word)] for text in remainders]
    vocabulary = {word for words in texts for word in words}
    varied = len(vocabulary) >= _LEAST_VOCABULARY * sqrt(len(texts))
    return varied and median(map(len, texts)) >= _LEAST_MESSAGE


def _is_detail(word: str) -> bool:
    return word.istitle() or bool(_VARYING.search(word))


def _is_name(words: Sequence[re.Match[str]]) -> bool:
    return len(words) < _SHORTEST_PASSAGE and all(_is_detail(word[0]) for word in words)


def _runs(flags: Sequence[bool]) -> list[range]:
    groups = (list(group) for flag, group in groupby(range(len(flags)), flags.__getitem__) if flag)
    return [range(group[0], group[-1] + 1) for group in groups]
