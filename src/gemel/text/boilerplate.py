"""Learn which boilerplate an export wraps round its texts, and strip it."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import Literal, Self
from zlib import crc32

from pydantic import BaseModel, ConfigDict, field_serializer

from gemel.data.markup import without_markup
from gemel.text.mail import without_replies, without_signature
from gemel.text.recurring import are_messages, recurring_phrases, without_phrases

Rule = Literal["markup", "replies", "signatures"]
_RULES: dict[Rule, Callable[[str], str]] = {
    "markup": without_markup,
    "replies": without_replies,
    "signatures": without_signature,
}

# These bound the time of learning, however long the documents are.
_SAMPLE_CHARACTERS = 300_000
_TEXT_CHARACTERS = 24_000  # a styled page fits
_PHRASE_CHARACTERS = 50_000
_LONGEST_MESSAGE = 6_000  # a longer text outweighs its boilerplate, as a novel does its licence

_LEAST_CHANGED = 0.15  # share of the texts that a rule must change
_LEAST_REMOVED = 0.05  # share of a text that it must remove on average
_EXPORT_REMOVED = 0.2  # once this much has gone the texts are an export, and rarer boilerplate counts too
_EXPORT_LENIENCE = 0.1


class Boilerplate(BaseModel):
    """The rules that a corpus needs and the hashes of its recurring phrases. By default, none."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    rules: tuple[Rule, ...] = ()
    phrases: frozenset[int] = frozenset()

    @classmethod
    def learn(cls, texts: Sequence[str]) -> Self:
        """Switch on each rule that matters in these texts. Their order and their repeats do not count."""
        distinct = {_ends(text).strip() for text in texts} - {""}
        shuffled = sorted(distinct, key=lambda text: (crc32(text.encode(errors="replace")), text))
        original = sample = _first(shuffled, _SAMPLE_CHARACTERS)
        if not sample:
            return cls()
        rules = []
        for name, rule in _RULES.items():
            stripped = [_apply(rule, text) for text in sample]
            least_removed = 0 if name == "markup" else _LEAST_REMOVED  # tags are never the message
            if _matters(sample, stripped, _strictness(original, sample), least_removed):
                rules.append(name)
                sample = stripped
        return cls(rules=tuple(rules), phrases=_learn_phrases(sample, _strictness(original, sample)))

    def strip(self, text: str) -> str:
        """The text without its boilerplate. A rule that would leave nothing is skipped."""
        for name in self.rules:
            text = _apply(_RULES[name], text)
        return _apply(partial(without_phrases, phrases=self.phrases), text) if self.phrases else text

    def __bool__(self) -> bool:
        return bool(self.rules or self.phrases)

    @field_serializer("phrases")
    def _in_order(self, phrases: frozenset[int]) -> list[int]:
        return sorted(phrases)


def _learn_phrases(texts: Sequence[str], strictness: float) -> frozenset[int]:
    sample = _first([text for text in texts if len(text) <= _LONGEST_MESSAGE], _PHRASE_CHARACTERS)
    if phrases := recurring_phrases(sample):
        remainders = [without_phrases(text, phrases) for text in sample]
        if are_messages(remainders) and _matters(sample, remainders, strictness, _LEAST_REMOVED):
            return phrases
    return frozenset()


def _apply(rule: Callable[[str], str], text: str) -> str:
    return rule(text.replace("\r\n", "\n")).strip() or text


def _matters(before: Sequence[str], after: Sequence[str], strictness: float, least_removed: float) -> bool:
    removed = _removed(before, after)
    changed = fmean(share > 0 for share in removed)
    return changed >= strictness * _LEAST_CHANGED and fmean(removed) >= strictness * least_removed


def _strictness(original: Sequence[str], stripped: Sequence[str]) -> float:
    return _EXPORT_LENIENCE if fmean(_removed(original, stripped)) >= _EXPORT_REMOVED else 1.0


def _removed(before: Sequence[str], after: Sequence[str]) -> list[float]:
    """The share of each text that has gone, white space aside."""
    return [
        1 - len("".join(new.split())) / len("".join(old.split()))
        for old, new in zip(before, after, strict=True)
    ]


def _ends(text: str) -> str:
    """A long text's start and end, where boilerplate stands."""
    half = _TEXT_CHARACTERS // 2
    return text if len(text) <= _TEXT_CHARACTERS else f"{text[:half]}\n{text[-half:]}"


def _first(texts: Sequence[str], characters: int) -> list[str]:
    taken = []
    for text in texts:
        characters -= len(text)
        if characters < 0:
            break
        taken.append(text)
    return taken
