"""What either pipeline finds, as places in the concordance, and how a find becomes a `Match`."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import Indel

from gemel.reuse import matches
from gemel.reuse.matches import Link, Match
from gemel.reuse.words.concordance import Concordance

# Two words are spellings of one if so much of their stems is the same.
LEAST_LIKENESS = 0.7


@dataclass(frozen=True, slots=True)
class Find:
    score: float
    source: range
    target: range
    links: tuple[tuple[int, int], ...]  # a source word and its target word, in the source's order


def as_match(find: Find, words: Concordance, background: str | None = None) -> Match:
    left, right = int(words.starts[find.source[0]]), int(words.starts[find.target[0]])
    links = tuple(
        Link(
            int(words.starts[source]) - left,
            int(words.ends[source]) - left,
            int(words.starts[target]) - right,
            int(words.ends[target]) - right,
            _kind(words, source, target),
        )
        for source, target in find.links
    )
    found = {*(link.kind for link in links), *_rearrangements(find, words)}
    changes = tuple(change for change in matches.CHANGES if change in found)
    source, target = words.passage(find.source), words.passage(find.target)
    return Match(round(find.score, 3), source, target, changes, links, background)


def likeness(stem: str, other: str) -> float:
    """From 0 to 1, by the letters that both have in the same order."""
    return Indel.normalized_similarity(stem, other)


def _kind(words: Concordance, source: int, target: int) -> str:
    if words.forms[source] == words.forms[target]:
        return matches.SAME
    alike = likeness(words.stem_names[words.stems[source]], words.stem_names[words.stems[target]])
    small = words.common[words.stems[source]] or words.common[words.stems[target]]
    return matches.GRAMMATICAL if small or alike >= LEAST_LIKENESS else matches.SEMANTIC


def _rearrangements(find: Find, words: Concordance) -> Iterator[str]:
    """What stands between one link and the next, or an end of the passage, on each side."""
    sources, targets = ({link[side] for link in find.links} for side in (0, 1))
    linked = {words.stems[target] for target in targets}
    ends = [(find.source.start - 1, find.target.start - 1), *find.links, (find.source.stop, find.target.stop)]
    if any(later[1] < link[1] for link, later in pairwise(find.links)):
        yield matches.REORDERING
        gaps = [(find.source, find.target)]
    else:
        gaps = [(range(a[0] + 1, b[0]), range(a[1] + 1, b[1])) for a, b in pairwise(ends)]
    for source_gap, target_gap in gaps:
        dropped = [word for word in source_gap if word not in sources]
        added = [word for word in target_gap if word not in targets]
        if dropped:
            yield matches.SUBSTITUTION if added else matches.DELETION
        elif added:
            yield (
                matches.REPETITION
                if all(words.stems[word] in linked for word in added)
                else matches.INSERTION
            )
