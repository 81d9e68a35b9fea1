"""Learning which boilerplate an export wraps round its texts, and stripping it.

Beside the fixed rules, phrases that recur across texts are found in any language by hashed shingles of
words. Saved classifiers hold those hashes, so the way they are formed must not change.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import blake2b
from itertools import groupby
from math import sqrt
from statistics import fmean, median
from typing import Literal, Self
from zlib import crc32

from pydantic import BaseModel, ConfigDict, field_serializer

from gemel.data.markup import strip_markup
from gemel.text.mail import strip_replies, strip_signature

Rule = Literal["markup", "replies", "signatures"]
_RULES: dict[Rule, Callable[[str], str]] = {
    "markup": strip_markup,
    "replies": strip_replies,
    "signatures": strip_signature,
}

# These bound the time of learning, however long the documents are.
_SAMPLE_CHARACTERS = 300_000
_TEXT_CHARACTERS = 24_000  # a styled page fits
_PHRASE_CHARACTERS = 50_000
_LONGEST_MESSAGE = 6_000  # a longer text outweighs its boilerplate, as a novel does its licence

_MIN_CHANGED = 0.15  # share of the texts that a rule must change
_MIN_REMOVED = 0.05  # share of a text that it must remove on average
_EXPORT_REMOVED = 0.2  # once this much has gone the texts are an export, and rarer boilerplate counts too
_EXPORT_LENIENCE = 0.1

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # in Chinese and Japanese a character counts as a word
_WORD = re.compile(rf"https?://\S++|[{_UNSPACED}]|[^\W{_UNSPACED}]++(?:[-.@'’][^\W{_UNSPACED}]++)*+")
_VARYING = re.compile(r"[\d@/]")  # numbers, references, addresses and links all count as one word
_SENTENCE_END = re.compile(r"[\n|。！？]|[.!?]\s")
_SHINGLE = 4  # words hashed together
_SHORTEST_PASSAGE = 8  # words; "I would like to know if" is a turn of phrase
_MIN_SHARE = 0.03  # of the texts: enough for a dozen rotating signatures
_MIN_TEXTS = 3  # two texts agree by chance
# A shingle this much rarer than one it overlaps has a foot in the message beside the passage.
_EDGE_RATIO = 0.6
_MIN_MESSAGE_WORDS = 4  # words in the median message
_MIN_VOCABULARY = 7  # times the root of the number of texts; short messages on one topic have about 15


class Boilerplate(BaseModel):
    """The rules that a corpus needs and the hashes of its recurring phrases. By default, none."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    rules: tuple[Rule, ...] = ()
    phrases: frozenset[int] = frozenset()

    @classmethod
    def fit(cls, texts: Sequence[str]) -> Self:
        """Switch on each rule that matters in these texts. Their order and their repeats do not count."""
        distinct = {_clip(text).strip() for text in texts} - {""}
        shuffled = sorted(distinct, key=lambda text: (crc32(text.encode(errors="replace")), text))
        original = sample = _take(shuffled, _SAMPLE_CHARACTERS)
        if not sample:
            return cls()
        rules = []
        for name, rule in _RULES.items():
            stripped = [_apply(rule, text) for text in sample]
            min_removed = 0 if name == "markup" else _MIN_REMOVED  # tags are never the message
            if _matters(sample, stripped, _strictness(original, sample), min_removed):
                rules.append(name)
                sample = stripped
        return cls(rules=tuple(rules), phrases=_fit_phrases(sample, _strictness(original, sample)))

    def strip(self, text: str) -> str:
        """Return the text without its boilerplate. A rule that would leave nothing is skipped."""
        for name in self.rules:
            text = _apply(_RULES[name], text)
        return _apply(partial(_strip_phrases, phrases=self.phrases), text) if self.phrases else text

    def __bool__(self) -> bool:
        return bool(self.rules or self.phrases)

    @field_serializer("phrases")
    def _sort_phrases(self, phrases: frozenset[int]) -> list[int]:
        return sorted(phrases)


def _fit_phrases(texts: Sequence[str], strictness: float) -> frozenset[int]:
    sample = _take([text for text in texts if len(text) <= _LONGEST_MESSAGE], _PHRASE_CHARACTERS)
    if phrases := _find_phrases(sample):
        remainders = [_strip_phrases(text, phrases) for text in sample]
        if _are_messages(remainders) and _matters(sample, remainders, strictness, _MIN_REMOVED):
            return phrases
    return frozenset()


def _apply(rule: Callable[[str], str], text: str) -> str:
    return rule(text.replace("\r\n", "\n")).strip() or text


def _matters(before: Sequence[str], after: Sequence[str], strictness: float, min_removed: float) -> bool:
    removed = _removed_shares(before, after)
    changed = fmean(share > 0 for share in removed)
    return changed >= strictness * _MIN_CHANGED and fmean(removed) >= strictness * min_removed


def _strictness(original: Sequence[str], stripped: Sequence[str]) -> float:
    return _EXPORT_LENIENCE if fmean(_removed_shares(original, stripped)) >= _EXPORT_REMOVED else 1.0


def _removed_shares(before: Sequence[str], after: Sequence[str]) -> list[float]:
    """Return the share of each text that has gone, white space aside."""
    return [
        1 - len("".join(new.split())) / len("".join(old.split()))
        for old, new in zip(before, after, strict=True)
    ]


def _clip(text: str) -> str:
    """Return a long text's start and end, where boilerplate stands."""
    half = _TEXT_CHARACTERS // 2
    return text if len(text) <= _TEXT_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _take(texts: Sequence[str], characters: int) -> list[str]:
    taken = []
    for text in texts:
        characters -= len(text)
        if characters < 0:
            break
        taken.append(text)
    return taken


class _Shingles:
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


def _find_phrases(texts: Sequence[str]) -> frozenset[int]:
    """Return the hashes of what many texts share. Texts that differ only in their numbers count once."""
    distinct = {tuple(words.masked): words for words in map(_Shingles, texts)}.values()
    least = max(_MIN_TEXTS, _MIN_SHARE * len(distinct))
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


def _strip_phrases(text: str, phrases: frozenset[int]) -> str:
    """Return the text without its recurring passages and sentences, or names stranded between them."""
    words = _Shingles(text)
    count = len(words.matches)
    shared = [False] * count
    for first, shingle in enumerate(words.shingles):
        if shingle in phrases:
            shared[first : first + _SHINGLE] = [True] * _SHINGLE
    kept = [True] * count
    passages = [run for run in _find_runs(shared) if len(run) >= _SHORTEST_PASSAGE]
    for run in passages + [run for run, sentence in words.sentences.items() if sentence in phrases]:
        kept[run.start : run.stop] = [False] * len(run)
    runs = _find_runs(kept)
    longest = max(runs, key=len, default=None)
    edges = [0, *(word.start() for word in words.matches[1:]), len(text)]
    return "\n".join(
        text[edges[run.start] : edges[run.stop]].strip()
        for run in runs
        if run is longest or not _is_name(words.matches[run.start : run.stop])
    )


def _are_messages(remainders: Sequence[str]) -> bool:
    """Whether what the phrases leave is free text. If it only fills a template, they were the message."""
    texts = [[word for word in _WORD.findall(text) if not _is_detail(word)] for text in remainders]
    vocabulary = {word for words in texts for word in words}
    varied = len(vocabulary) >= _MIN_VOCABULARY * sqrt(len(texts))
    return varied and median(map(len, texts)) >= _MIN_MESSAGE_WORDS


def _is_detail(word: str) -> bool:
    return word.istitle() or bool(_VARYING.search(word))


def _is_name(words: Sequence[re.Match[str]]) -> bool:
    return len(words) < _SHORTEST_PASSAGE and all(_is_detail(word[0]) for word in words)


def _find_runs(flags: Sequence[bool]) -> list[range]:
    groups = (list(group) for flag, group in groupby(range(len(flags)), flags.__getitem__) if flag)
    return [range(group[0], group[-1] + 1) for group in groups]
