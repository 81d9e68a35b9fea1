"""The kernel's input, with the cost of each move, and its output as chains."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gemel.reuse.alignment.candidates import BLOCK_WORDS, Blocks, Candidates
from gemel.reuse.alignment.kernel import LONGEST_STEP, WINDOW, Rules, Text, align, room_for
from gemel.reuse.alignment.surprise import form_surprises
from gemel.reuse.words.concordance import Concordance, Ints, Places
from gemel.reuse.words.cutting import PAUSE, STOP
from gemel.vectors.encoder import Floats

# Costs are in nats: minus the logarithm of how often a quotation makes that move.
NEXT_WORD = 0.2
SUBSTITUTING, GAP, JUMP_BACK = 2.4, 3.2, 5.0
SKIPPED = 2.0  # times the logarithm of the number of words passed over
# Latin verse puts its words in any order, and at some distance.
LATIN_GAP, LATIN_JUMP_BACK = 2.4, 3.0
PAUSE_COSTS = ((0, 0.8, 3.0), (0.8, 0, 0.5), (3.0, 0.5, 0))  # editors differ over commas, not over sentences
_UNTRACED = np.empty((0, WINDOW), np.int32), np.empty((0, WINDOW), np.float32)


@dataclass(frozen=True, slots=True)
class Step:
    """Two linked words, and what they add to the score of their chain."""

    source: int
    target: int
    gain: float


class Aligner:
    def __init__(self, words: Concordance, blocks: Blocks, surprises: Floats, kin: sparse.csr_array) -> None:
        pauses, stops = (np.cumsum(words.marks & mark > 0, dtype=np.int32) for mark in (PAUSE, STOP))
        self._text = Text(words.forms, words.stems, surprises, form_surprises(words), pauses, stops)
        moves = move_costs(words.language)
        self._rules = _rules(kin, moves)
        self._rough_rules = _rules(sparse.diags_array(~words.common, dtype=np.float32).tocsr() @ kin, moves)
        starts, margin = blocks.edges[:-1], (WINDOW - BLOCK_WORDS) // 2
        runs = words.runs[starts]
        firsts = np.maximum(
            np.minimum(starts - margin, words.run_edges[runs + 1] - WINDOW), words.run_edges[runs]
        )
        ends = np.minimum(firsts + WINDOW, words.run_edges[runs + 1])
        self._windows = np.stack([firsts, ends], axis=1).astype(np.int32)

    def rough_scores(self, pairs: Candidates) -> Floats:
        """Quicker, as no common word may stand for another."""
        return self._align(self._rough_rules, pairs, *_UNTRACED)[0]

    def distinct(self, pairs: Candidates) -> tuple[Candidates, Floats]:
        """Of the pairs whose windows overlap and find one chain, the best, with its score."""
        scores, ends = self._align(self._rules, pairs, *_UNTRACED)
        order = np.argsort(-scores, kind="stable")
        kept = np.sort(order[np.unique(ends[order], return_index=True)[1]])
        return pairs[kept], scores[kept]

    def chains(self, pairs: Candidates) -> Iterator[list[Step]]:
        """The best chain of each pair, in the order of the source's words."""
        partners = np.full((len(pairs.sources), WINDOW), -1, np.int32)
        gains = np.zeros(partners.shape, np.float32)
        self._align(self._rules, pairs, partners, gains)
        rows, columns = np.nonzero(partners >= 0)
        sources = self._windows[pairs.sources[rows], 0] + columns
        steps = map(Step, sources.tolist(), partners[rows, columns].tolist(), gains[rows, columns].tolist())
        for length in np.bincount(rows, minlength=len(partners)).tolist():
            yield [next(steps) for _ in range(length)]

    def _align(self, rules: Rules, pairs: Candidates, partners: Ints, gains: Floats) -> tuple[Floats, Places]:
        results = np.empty(len(pairs.sources), np.float32), np.empty(len(pairs.sources), np.int64)
        sides = pairs.sources, pairs.targets
        align(self._text, rules, room_for(rules), self._windows, *sides, *results, partners, gains)
        return results


def _rules(kin: sparse.csr_array, moves: Floats) -> Rules:
    edges, stems = kin.indptr.astype(np.int32), kin.indices.astype(np.int32)
    return Rules(edges, stems, kin.data.astype(np.float32), moves, np.array(PAUSE_COSTS, np.float32))


def move_costs(language: str = "english") -> Floats:
    """By the step from one link to the next in the source, and `WINDOW` + that in the target."""
    source, target = np.ogrid[: LONGEST_STEP + 1, -WINDOW : WINDOW + 1]
    skipped = np.maximum(np.maximum(source, abs(target)) - 1, 0)
    uneven = abs(source - abs(target))
    gap, jump_back = (LATIN_GAP, LATIN_JUMP_BACK) if language == "latin" else (GAP, JUMP_BACK)
    costs = np.select([target <= 0, source == target], [jump_back, SUBSTITUTING], gap)
    costs = costs + SKIPPED * np.log(np.maximum(skipped, 1)) + np.log(np.maximum(uneven, 1)) / 2
    costs[1, WINDOW + 1] = NEXT_WORD
    return np.asarray(costs, np.float32)
