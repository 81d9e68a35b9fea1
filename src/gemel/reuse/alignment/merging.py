"""Chains from overlapping windows become one find."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from gemel.reuse.alignment.aligner import Step
from gemel.reuse.finds import Find
from gemel.reuse.words.concordance import Concordance

# Two chains are parts of one quotation if they come this near on both sides, in either order.
NEAR_WORDS = 6
JOINING_COST = 9.0  # as much as the widest move within a chain
CELL_WORDS = 64


@dataclass(eq=False)
class _Passage:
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
            self.source = _spanning(self.source[0], self.source[-1], *(step.source for step in new))
            self.target = _spanning(self.target[0], self.target[-1], *(step.target for step in new))


def merged(chains: Iterable[list[Step]], words: Concordance) -> Iterator[Find]:
    """`chains` come best first."""
    passages: dict[_Passage, list[list[Step]]] = {}
    grid: defaultdict[tuple[int, int], list[_Passage]] = defaultdict(list)
    for chain in filter(None, chains):
        source, target = range(chain[0].source, chain[-1].source + 1), _spanning(*(s.target for s in chain))
        runs = int(words.runs[source[0]]), int(words.runs[target[0]])
        cells = [(row, column) for row in _cells(source) for column in _cells(target)]
        near = dict.fromkeys(
            each
            for cell in cells
            for each in grid.get(cell, ())
            if each in passages
            and each.runs == runs
            and _meet(each.source, source)
            and _meet(each.target, target)
        )
        home, *bridged = sorted(near, key=lambda each: -each.score) or [_Passage(source, target, runs)]
        for part in [chain, *(part for other in bridged for part in _outwards(passages.pop(other), source))]:
            home.add(part)
            passages.setdefault(home, []).append(part)
            for row in _cells(range(part[0].source, part[-1].source + 1)):
                for column in _cells(_spanning(*(step.target for step in part))):
                    if home not in grid[row, column]:
                        grid[row, column].append(home)
    for each in passages:
        if each.partners:
            yield Find(each.score, each.source, each.target, tuple(sorted(each.partners.items())))


def _outwards(chains: list[list[Step]], origin: range) -> list[list[Step]]:
    return sorted(chains, key=lambda chain: abs(chain[0].source - origin.start))


def _spanning(*places: int) -> range:
    return range(min(places), max(places) + 1)


def _meet(one: range, other: range) -> bool:
    return one.start <= other.stop + NEAR_WORDS and other.start <= one.stop + NEAR_WORDS


def _cells(span: range) -> range:
    return range((span.start - NEAR_WORDS) // CELL_WORDS, (span.stop + NEAR_WORDS) // CELL_WORDS + 1)
