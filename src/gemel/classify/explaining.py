"""Why a linear head answered as it did: how far the log-odds would fall without each item, and each word.

For vectors that is computed by merging again. For n-grams it is taken to the first order.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from gemel.classify.blocks import CHARACTERS, HABITS, META, WORDS, Blocks
from gemel.classify.features import Features
from gemel.classify.habits import NAMES, Habits, measured
from gemel.classify.head import Head
from gemel.classify.members import Member
from gemel.classify.predictor import Chances, Explanation, Habit, Reason, Word
from gemel.data import Sets
from gemel.text.ngrams import Ngrams
from gemel.vectors.encoder import Floats
from gemel.vectors.logistic import softmax
from gemel.vectors.similarity import normalised

# A link, a character of a script without spaces, a word with its # or @, or any other sign.
WORD = regex.compile(
    r"(?V1)https?://\S*|[\p{Han}\p{Katakana}]|[#@]?[\w--[\p{Han}\p{Katakana}]]+(?:['’]\w+)*|\S"
)
MOST_WORDS, MOST_HABITS = 5, 3
# Merging again for every item takes the square of their number, so a larger set is looked at in parts.
MERGED_ITEMS = 128


def explained(
    features: Features,
    head: Head,
    chances_of: Callable[[Blocks], Chances],
    parents: Sequence[int],
    row: Sets,
    most: int,
) -> Explanation:
    """`row` holds one row. `parents` has the answered class for each of the head's."""
    clean, wording = features.cleaned(row), features.wording
    vectors = [member.encoder.encode(clean.items, sublinear_tf=True) for member in features.members]
    blocks = wording.transform(row, clean) if wording else {}
    for member, each in zip(features.members, vectors, strict=True):
        blocks |= member.of_vectors(each, row.offsets, member.places(row))
    blocks |= {name: table.transform(row) for name, table in features.tables.items()}
    (chances,), (scores,) = chances_of(blocks), head.scores(blocks)
    best = int(chances.argmax())
    towards = _towards(np.equal(parents, best), scores)
    slopes = {name: weights @ towards for name, weights in head.weights.items()}

    sources: list[_Encoded | _Counted] = [
        _Encoded(member, each, clean, slopes) for member, each in zip(features.members, vectors, strict=True)
    ]
    for name, ngrams in wording.ngrams.items() if wording else ():
        texts = (clean if name in (WORDS, CHARACTERS) else row).items
        sources.append(_Counted(ngrams, texts, blocks[name], slopes[name]))
    effects = sum((source.effects for source in sources), np.zeros(len(row.items)))
    reasons = tuple(
        Reason(at, row.items[at], float(effects[at]), _words(sources, at) if wording else ())
        for at in np.argsort(-effects, kind="stable")[:most].tolist()
    )
    habits = wording and wording.habits
    told = _habits(habits, row, blocks[HABITS][0] * slopes[HABITS]) if habits else ()
    table = features.tables.get(META)
    facts = table.facts(row, blocks[META][0] * slopes[META]) if table else ()
    return Explanation(best, float(chances[best]), reasons, told, facts)


def _towards(best: NDArray[np.bool_], scores: Floats) -> Floats:
    """The slope of the log-odds of the `best` classes, taken together, in each class's score."""
    slope = np.zeros_like(scores)
    for side, sign in ((best, 1), (~best, -1)):
        if side.any():
            slope[side] = sign * softmax(scores[None, side])[0]
    return slope


def _words(sources: Sequence[_Encoded | _Counted], index: int) -> tuple[Word, ...]:
    effects: Counter[str] = Counter()
    for source in sources:
        effects.update(source.words(index))
    return tuple(Word(word, float(effect)) for word, effect in effects.most_common(MOST_WORDS) if effect > 0)


def _habits(habits: Habits, row: Sets, products: Floats) -> tuple[Habit, ...]:
    effects, (ranks,) = products.reshape(len(NAMES), -1).sum(axis=1), habits.ranks(measured(row))
    strongest = (at for at in np.argsort(-effects)[:MOST_HABITS] if effects[at] > 0)
    return tuple(Habit(NAMES[at], float(ranks[at]), float(effects[at])) for at in strongest)


def _by_word(words: Sequence[str], places: Any) -> tuple[list[str], sparse.csr_array]:
    """The distinct words whatever their case, and (those, places): 1 where a place holds the word."""
    names, numbers = np.unique([word.lower() for word in words], return_inverse=True)
    cells = (numbers[places], np.arange(len(places)))
    return names.tolist(), sparse.csr_array(
        (np.ones(len(places), np.float32), cells), (len(names), len(places))
    )


class _Encoded:
    """The effects by way of one encoder's blocks."""

    def __init__(self, member: Member, vectors: Floats, rows: Sets, slopes: Mapping[str, Floats]) -> None:
        self._member, self._vectors, self._rows, self._slopes = member, vectors, rows, slopes
        self._parts, self._places = -(-len(vectors) // MERGED_ITEMS), member.places(rows)
        self.effects = np.zeros(len(vectors))
        for start in range(self._parts):
            part = vectors[start :: self._parts]
            kept = ~np.eye(len(part), dtype=bool)
            self.effects[start :: self._parts] = self._falls(start, part * kept[..., None])

    def words(self, index: int) -> dict[str, Any]:
        text, vector = self._rows.items[index], self._vectors[index]
        if not (found := list(WORD.finditer(text))):
            return {}
        tokens = self._member.encoder.parts(text)
        places = np.searchsorted([match.end() for match in found[:-1]], tokens.ends)
        names, held = _by_word([match[0] for match in found], places)
        whole = tokens.vectors.sum(axis=0)
        without = vector + np.linalg.norm(vector) * (
            normalised(whole - held @ tokens.vectors) - normalised(whole)
        )
        part = self._vectors[index % self._parts :: self._parts]
        falls: list[float] = []
        for start in range(0, len(names), MERGED_ITEMS):
            changed = without[start : start + MERGED_ITEMS] * (len(names) > 1)
            variants = np.repeat(part[None], len(changed), axis=0)
            variants[:, index // self._parts] = changed
            falls.extend(self._falls(index % self._parts, variants))
        return dict(zip(names, falls, strict=True))

    def _falls(self, start: int, variants: Floats) -> NDArray[Any]:
        """The score of the part at `start`, less that of each variant of it. A zero vector is no item."""
        part, places = self._vectors[start :: self._parts], self._places[start :: self._parts]
        vectors = np.concatenate([part[None], variants]).reshape(-1, part.shape[1])
        offsets = self._rows.offsets and list(range(0, len(vectors) + 1, len(part)))
        blocks = self._member.of_vectors(vectors, offsets, np.tile(places, 1 + len(variants)))
        scores = np.sum([block @ self._slopes[name] for name, block in blocks.items()], axis=0)
        return np.asarray((scores[0] - scores[1:]) / self._parts)


class _Counted:
    """The effects by way of one block of n-grams."""

    def __init__(self, ngrams: Ngrams, texts: Sequence[str], block: sparse.csr_array, slope: Floats) -> None:
        self._ngrams, self._texts = ngrams, texts
        held, columns = ngrams.transform(texts).sign(), block.indices
        holders = np.bincount(held.indices, minlength=block.shape[1])[columns].clip(1)
        lost = np.where(holders > 1, np.log(holders / (holders - 1).clip(1)) / (1 + np.log(holders)), 1)
        # What is lost shortens the row, whose other n-grams then count for more.
        gained = (block.data @ slope[columns]) * block.data * (1 - lost / 2) * (len(texts) > 1)
        self._falls = np.zeros(block.shape[1], np.float32)
        self._falls[columns] = lost * block.data * (slope[columns] - gained)
        self.effects = held @ self._falls

    def words(self, index: int) -> dict[str, Any]:
        """An n-gram's effect is shared by the words that have it, or that it joins."""
        text = self._texts[index]
        if not (found := list(WORD.finditer(text))):
            return {}
        held = self._ngrams.transform([match[0] for match in found]).sign()
        if self._ngrams.kind == WORDS and len(found) > 1:
            pairs = [text[first.start() : second.end()] for first, second in pairwise(found)]
            joining = (self._ngrams.transform(pairs).sign() - held[:-1] - held[1:]).maximum(0)
            sides = sum(sparse.eye_array(len(found), len(pairs), k=offset) for offset in (0, -1))
            held = sparse.csr_array(held + sides @ joining)
        held = sparse.csr_array(held.multiply(self._ngrams.transform([text]).sign()))
        shares = self._falls[held.indices] / np.bincount(held.indices)[held.indices]
        effects = sparse.csr_array((shares, held.indices, held.indptr), held.shape).sum(axis=1)
        names, places = _by_word([match[0] for match in found], np.arange(len(found)))
        return dict(zip(names, places @ effects, strict=True))
