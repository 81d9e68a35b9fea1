"""Where the known quotations stand in a result: over all of it, and in the list of each target."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gemel.errors import GemelError
from gemel.evaluation.reuse.known import Known, Place, names_of
from gemel.evaluation.reuse.ranking import average_precision, ndcg
from gemel.reuse.matches import Match, Reuse

USUAL_K = (1, 10, 100)

Listing = list[list[Known]]  # for each rank, the known quotations that its match is the first to find


@dataclass(frozen=True)
class Retrieval:
    name: str
    known: int
    found: int
    recall_at: Mapping[int, float]
    """The share of the known quotations among the first k of their target's list."""
    mean_average_precision: float
    ndcg: float
    """This and the last are means over the targets' lists."""
    average_precision: float
    """Of the whole result as one list."""


@dataclass(frozen=True)
class ReuseScores:
    matches: int
    lists: int
    overall: Retrieval
    by_type: tuple[Retrieval, ...]
    by_grade: tuple[Retrieval, ...]


def score_reuse(
    reuse: Reuse, known: Sequence[Known], *, min_grade: float | None = None, k: Sequence[int] = USUAL_K
) -> ReuseScores:
    """A target is a row or a reference where the table names those, and else a book."""
    right = [each for each in known if each.grade > 0 and each.grade >= (min_grade or 0)]
    if not right:
        graded = f" of grade {min_grade:g} or more" if min_grade else ""
        raise GemelError(f"The table lists no quotation{graded}; check it, or lower --min-grade.")
    if min(k, default=0) < 1:
        raise GemelError(f"k is {list(k)}; give ranks from 1.")
    targets: defaultdict[Place, list[Known]] = defaultdict(list)
    for each in right:
        targets[Place(each.target.book, each.target.reference)].append(each)
    whole, lists = _listings(reuse.matches, targets)

    def retrieval(name: str, wanted: Sequence[Known]) -> Retrieval:
        chosen = set(wanted)
        own = [
            (lists[target], ideal) for target, its in targets.items() if (ideal := chosen.intersection(its))
        ]
        ranks = [
            rank for listing, _ in own for rank, its in enumerate(listing) for each in its if each in chosen
        ]
        gains = [(_gains(listing, chosen), [each.grade for each in ideal]) for listing, ideal in own]
        return Retrieval(
            name,
            known=len(chosen),
            found=len(ranks),
            recall_at={top: sum(rank < top for rank in ranks) / len(chosen) for top in sorted(k)},
            mean_average_precision=float(np.mean([average_precision(got, len(best)) for got, best in gains])),
            ndcg=float(np.mean([ndcg(got, best) for got, best in gains])),
            average_precision=average_precision(_gains(whole, chosen), len(chosen)),
        )

    def by(name_of: Callable[[Known], str]) -> tuple[Retrieval, ...]:
        names = sorted(set(map(name_of, right)))
        parts = (retrieval(name, [each for each in right if name_of(each) == name]) for name in names)
        return tuple(parts) if len(names) > 1 else ()

    by_type, by_grade = by(lambda each: each.type or "no type"), by(lambda each: f"grade {each.grade:g}")
    return ReuseScores(len(reuse.matches), len(targets), retrieval("all", right), by_type, by_grade)


def _listings(
    matches: Sequence[Match], targets: Mapping[Place, list[Known]]
) -> tuple[Listing, dict[Place, Listing]]:
    """Further matches between two rows are one answer with the first, and take no rank."""
    whole: Listing = []
    lists: dict[Place, Listing] = {target: [] for target in targets}
    waiting = {target: list(its) for target, its in targets.items()}
    by_rows = all(each.source.reference and each.target.reference for its in targets.values() for each in its)
    if by_rows:
        pairs: dict[tuple[str, ...], Match] = {}
        for match in matches:
            source, target = match.source, match.target
            pairs.setdefault((source.file, source.reference, target.file, target.reference), match)
        matches = list(pairs.values())
    for match in matches:
        whole.append([])
        books, references = {"", *names_of(match.target)}, {"", match.target.reference.casefold()}
        for place in lists.keys() & {Place(book, reference) for book in books for reference in references}:
            met = [
                each
                for each in waiting[place]
                if each.target.holds(match.target) and each.source.holds(match.source)
            ]
            waiting[place] = [each for each in waiting[place] if each not in met] if met else waiting[place]
            lists[place].append(met)
            whole[-1] += met
    return whole, lists


def _gains(listing: Listing, chosen: set[Known]) -> list[float]:
    """A match that finds a quotation of another type is neither right nor wrong."""
    return [
        gain for its in listing for gain in ([each.grade for each in its if each in chosen] if its else [0.0])
    ]
