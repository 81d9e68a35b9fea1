"""Why a network answered as it did: it is asked again without each item, and without each word."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from gemel.classify.explaining import MOST_WORDS, WORD
from gemel.classify.predictor import Explanation, Reason, Word
from gemel.neural.finetune import SetNetwork
from gemel.vectors.encoder import Floats, Ints

Encode = Callable[[Sequence[Any]], Floats]

# A text is encoded again for each word, so only those are tried that speak most when they stand alone.
TRIED_WORDS, RANKED_WORDS = 16, 2000
ITEMS_AT_ONCE = 16_384


def explained(
    answer: "Answer", encode: Encode, items: Sequence[Any], clean: Sequence[Any], most: int
) -> Explanation:
    """Of one row. `clean` are its `items` as the encoder sees them."""
    effects = np.zeros(len(items))
    for part in answer.parts:
        effects[part] = answer.falls(part, np.zeros((len(part), answer.inputs), np.float32))
    reasons = tuple(
        Reason(at, items[at], float(effects[at]), _words(answer, encode, at, clean[at]))
        for at in np.argsort(-effects, kind="stable")[:most].tolist()
    )
    return Explanation(answer.best, float(softmax(answer.scores)[answer.best]), reasons)


class Answer:
    """A set's scores are the mean of its parts', so a change to an item needs only its part judged again."""

    def __init__(self, network: SetNetwork, vectors: Floats, column: int) -> None:
        self._network, self._vectors, self._column = network, vectors, column
        self.inputs = network.inputs
        items, bounds, _ = network.parts(vectors, np.array([0, len(vectors)]))
        self.parts = [items[start:stop] for start, stop in pairwise(bounds)]
        self.part_of = {item: number for number, part in enumerate(self.parts) for item in part.tolist()}
        self._each = self._scores(vectors[items], bounds)
        self.scores = self._each.mean(axis=0)
        self.best = int(self.scores.argmax())

    def falls(self, items: Ints, vectors: Floats) -> Floats:
        """How far the log-odds fall if each of these `items`, all of one part, had that vector instead."""
        number = self.part_of[int(items[0])]
        part, changed = self.parts[number], []
        vectors = np.hstack([vectors, self._vectors[items, self.inputs :]])
        at_once = max(ITEMS_AT_ONCE // len(part), 1)
        for start in range(0, len(items), at_once):
            some = slice(start, start + at_once)
            replaced = (items[some, None] == part)[..., None]  # (variants, items of the part, 1)
            variants = np.where(replaced, vectors[some, None], self._vectors[part])
            changed.append(self._scores(np.concatenate(variants), np.arange(len(variants) + 1) * len(part)))
        scores = self.scores + (np.vstack(changed) - self._each[number]) / len(self.parts)
        return self._log_odds(self.scores[None]) - self._log_odds(scores)

    def meta_effects(self) -> Floats:
        """How far the log-odds fall with each feature of the metadata at zero, which is a number's mean."""
        count = self._network.meta
        kept = np.hstack([np.ones((count, self._vectors.shape[1] - count)), 1 - np.eye(count)]).astype(
            np.float32
        )
        whole = np.array([0, len(self._vectors)])
        scores = np.vstack([self._network.logits(self._vectors * each, whole) for each in kept])
        return self._log_odds(self.scores[None]) - self._log_odds(
            self._network.by_column(scores)[self._column]
        )

    def _scores(self, vectors: Floats, offsets: Ints) -> Floats:
        return self._network.by_column(self._network.part_logits(vectors, offsets))[self._column]

    def _log_odds(self, scores: Floats) -> Floats:
        odds: Floats = scores[:, self.best] - logsumexp(np.delete(scores, self.best, axis=1), axis=1)
        return odds


def _words(answer: Answer, encode: Encode, index: int, item: Any) -> tuple[Word, ...]:
    def falls(texts: Sequence[str]) -> Floats:
        return answer.falls(np.full(len(texts), index), encode(texts))

    def without(word: str) -> str:
        return str(WORD.sub(lambda match: "" if match[0].lower() == word else match[0], item))

    if not isinstance(item, str) or index not in answer.part_of:
        return ()
    words = list({word.lower(): word for word in WORD.findall(item)}.values())[:RANKED_WORDS]
    if len(words) > TRIED_WORDS:
        words = [words[at] for at in np.argsort(falls(words), kind="stable")[:TRIED_WORDS]]
    effects = falls([without(word.lower()) for word in words]) if words else np.empty(0, np.float32)
    strongest = np.argsort(-effects, kind="stable")[:MOST_WORDS]
    return tuple(Word(words[at].lower(), float(effects[at])) for at in strongest if effects[at] > 0)
