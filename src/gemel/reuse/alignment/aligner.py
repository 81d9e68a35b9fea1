"""Aligning pairs of blocks with the kernel, and merging overlapping chains into candidates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from gemel.reuse.alignment.blocking import BLOCK_WORDS, BlockPairs, Blocks
from gemel.reuse.alignment.kernel import (
    MAX_STEP,
    WINDOW,
    ScoringScheme,
    WordArrays,
    align,
    allocate_workspace,
)
from gemel.reuse.alignment.language_model import compute_form_surprisals
from gemel.reuse.candidates import Candidate
from gemel.reuse.tokens import PAUSE, STOP, Indices, Ints, TokenisedBooks
from gemel.vectors.encoder import Floats

# Costs are in nats: minus the logarithm of how often a quotation makes that move.
NEXT_WORD = 0.2
SUBSTITUTING, GAP, JUMP_BACK = 2.4, 3.2, 5.0
SKIPPED = 2.0  # times the logarithm of the number of words passed over
# Latin verse puts its words in any order, and at some distance.
LATIN_GAP, LATIN_JUMP_BACK = 2.4, 3.0
PAUSE_COSTS = ((0, 0.8, 3.0), (0.8, 0, 0.5), (3.0, 0.5, 0))  # editors differ over commas, not over sentences
_UNTRACED = np.empty((0, WINDOW), np.int32), np.empty((0, WINDOW), np.float32)

# Two chains are parts of one quotation if they come this near on both sides, in either order.
NEAR_WORDS = 6
JOINING_COST = 9.0  # as much as the widest move within a chain
CELL_WORDS = 64


@dataclass(frozen=True, slots=True)
class Step:
    """Two linked words, and what they add to the score of their chain."""

    source: int
    target: int
    gain: float


class Aligner:
    """Aligns the windows of `WINDOW` words around pairs of blocks."""

    def __init__(
        self, words: TokenisedBooks, blocks: Blocks, surprisals: Floats, substitutions: sparse.csr_array
    ) -> None:
        pauses, stops = (np.cumsum(words.punctuation & mark > 0, dtype=np.int32) for mark in (PAUSE, STOP))
        self._text = WordArrays(
            words.forms, words.stems, surprisals, compute_form_surprisals(words), pauses, stops
        )
        moves = compute_move_costs(words.language)
        self._scheme = _build_scheme(substitutions, moves)
        self._rough_scheme = _build_scheme(
            sparse.diags_array(~words.is_common, dtype=np.float32).tocsr() @ substitutions, moves
        )
        starts, margin = blocks.edges[:-1], (WINDOW - BLOCK_WORDS) // 2
        runs = words.runs[starts]
        firsts = np.maximum(
            np.minimum(starts - margin, words.run_edges[runs + 1] - WINDOW), words.run_edges[runs]
        )
        ends = np.minimum(firsts + WINDOW, words.run_edges[runs + 1])
        self._windows = np.stack([firsts, ends], axis=1).astype(np.int32)

    def score_roughly(self, pairs: BlockPairs) -> Floats:
        """Return each pair's score without substitutes for common words, which is quicker."""
        return self._align(self._rough_scheme, pairs, *_UNTRACED)[0]

    def deduplicate(self, pairs: BlockPairs) -> tuple[BlockPairs, Floats]:
        """Of the pairs whose windows find the same chain keep the best. Return those and their scores."""
        scores, ends = self._align(self._scheme, pairs, *_UNTRACED)
        order = np.argsort(-scores, kind="stable")
        kept = np.sort(order[np.unique(ends[order], return_index=True)[1]])
        return pairs[kept], scores[kept]

    def trace_chains(self, pairs: BlockPairs) -> Iterator[list[Step]]:
        """Yield the best chain of each pair, in the order of the source's words."""
        partners = np.full((len(pairs.sources), WINDOW), -1, np.int32)
        gains = np.zeros(partners.shape, np.float32)
        self._align(self._scheme, pairs, partners, gains)
        rows, columns = np.nonzero(partners >= 0)
        sources = self._windows[pairs.sources[rows], 0] + columns
        steps = map(Step, sources.tolist(), partners[rows, columns].tolist(), gains[rows, columns].tolist())
        for length in np.bincount(rows, minlength=len(partners)).tolist():
            yield [next(steps) for _ in range(length)]

    def _align(
        self, scheme: ScoringScheme, pairs: BlockPairs, partners: Ints, gains: Floats
    ) -> tuple[Floats, Indices]:
        results = np.empty(len(pairs.sources), np.float32), np.empty(len(pairs.sources), np.int64)
        sides = pairs.sources, pairs.targets
        align(
            self._text, scheme, allocate_workspace(scheme), self._windows, *sides, *results, partners, gains
        )
        return results


def _build_scheme(substitutions: sparse.csr_array, moves: Floats) -> ScoringScheme:
    edges, stems = substitutions.indptr.astype(np.int32), substitutions.indices.astype(np.int32)
    return ScoringScheme(
        edges, stems, substitutions.data.astype(np.float32), moves, np.array(PAUSE_COSTS, np.float32)
    )


def compute_move_costs(language: str = "en") -> Floats:
    """Return gap costs by the step from link to link in the source, and `WINDOW` + that in the target."""
    source, target = np.ogrid[: MAX_STEP + 1, -WINDOW : WINDOW + 1]
    skipped = np.maximum(np.maximum(source, abs(target)) - 1, 0)
    uneven = abs(source - abs(target))
    gap, jump_back = (LATIN_GAP, LATIN_JUMP_BACK) if language == "la" else (GAP, JUMP_BACK)
    costs = np.select([target <= 0, source == target], [jump_back, SUBSTITUTING], gap)
    costs = costs + SKIPPED * np.log(np.maximum(skipped, 1)) + np.log(np.maximum(uneven, 1)) / 2
    costs[1, WINDOW + 1] = NEXT_WORD
    return np.asarray(costs, np.float32)


@dataclass(eq=False)
class _Cluster:
    """The links so far. Each word has one link at most, that of the best chain."""

    source: range
    target: range
    runs: tuple[int, int]
    score: float = 0.0
    partners: dict[int, int] = field(default_factory=dict)
    taken: set[int] = field(default_factory=set)

    def add(self, chain: list[Step]) -> None:
        new = [step for step in chain if step.source not in self.partners and step.target not in self.taken]
        detached = self.partners and not any(self.partners.get(step.source) == step.target for step in chain)
        gain = sum(step.gain for step in new) - (JOINING_COST if detached else 0)
        if gain > 0:
            self.score += gain
            self.partners.update((step.source, step.target) for step in new)
            self.taken.update(step.target for step in new)
            self.source = _span(self.source[0], self.source[-1], *(step.source for step in new))
            self.target = _span(self.target[0], self.target[-1], *(step.target for step in new))


def merge_chains(chains: Iterable[list[Step]], words: TokenisedBooks) -> Iterator[Candidate]:
    """Greedily join chains that are near on both sides into candidates. `chains` come best first."""
    clusters: dict[_Cluster, list[list[Step]]] = {}
    grid: defaultdict[tuple[int, int], list[_Cluster]] = defaultdict(list)
    for chain in filter(None, chains):
        source, target = range(chain[0].source, chain[-1].source + 1), _span(*(s.target for s in chain))
        runs = int(words.runs[source[0]]), int(words.runs[target[0]])
        cells = [(row, column) for row in _grid_cells(source) for column in _grid_cells(target)]
        near = dict.fromkeys(
            each
            for cell in cells
            for each in grid.get(cell, ())
            if each in clusters
            and each.runs == runs
            and _are_near(each.source, source)
            and _are_near(each.target, target)
        )
        home, *bridged = sorted(near, key=lambda each: -each.score) or [_Cluster(source, target, runs)]
        for part in [
            chain,
            *(part for other in bridged for part in _sort_outwards(clusters.pop(other), source)),
        ]:
            home.add(part)
            clusters.setdefault(home, []).append(part)
            for row in _grid_cells(range(part[0].source, part[-1].source + 1)):
                for column in _grid_cells(_span(*(step.target for step in part))):
                    if home not in grid[row, column]:
                        grid[row, column].append(home)
    for each in clusters:
        if each.partners:
            yield Candidate(each.score, each.source, each.target, tuple(sorted(each.partners.items())))


def _sort_outwards(chains: list[list[Step]], origin: range) -> list[list[Step]]:
    return sorted(chains, key=lambda chain: abs(chain[0].source - origin.start))


def _span(*places: int) -> range:
    return range(min(places), max(places) + 1)


def _are_near(one: range, other: range) -> bool:
    return one.start <= other.stop + NEAR_WORDS and other.start <= one.stop + NEAR_WORDS


def _grid_cells(span: range) -> range:
    return range((span.start - NEAR_WORDS) // CELL_WORDS, (span.stop + NEAR_WORDS) // CELL_WORDS + 1)
