"""The interest score: what a reviewer's decisions say about the other matches."""

from collections.abc import Mapping, Sequence

import numpy as np

from gemel.errors import GemelError
from gemel.reuse.branch import Scores, asymmetric_similarities
from gemel.reuse.matches import Match, Passage, Reuse

BRANCH_WEIGHT, NEIGHBOURS_WEIGHT = 4.0, 4.0  # in log odds
# A decision's say falls off over so many characters of the source and of the target.
REACHES = ((np.inf, 500), (20_000, 3000))
DECISIONS_AT_ONCE = 200


def interest_scores(reuse: Reuse, decisions: Mapping[int, bool]) -> Scores:
    """A new score for each of `reuse.matches`. `decisions` says by index which are accepted, or not."""
    if reuse.model is None:
        raise GemelError("This result has no model to learn with; run gemel reuse again.")
    if all(decisions.values()):
        raise GemelError("The interest score learns from rejected matches; reject some first.")
    scores = np.array([match.score for match in reuse.matches])
    scores += BRANCH_WEIGHT * asymmetric_similarities(reuse.model, reuse.matches, decisions)
    return np.asarray(scores + NEIGHBOURS_WEIGHT * _neighbours(reuse.matches, decisions))


def _neighbours(matches: Sequence[Match], decisions: Mapping[int, bool]) -> Scores:
    """The logarithm of how much more often than usual the matches near each were accepted."""
    sides = _places([match.source for match in matches]), _places([match.target for match in matches])
    decided, accepted = np.array([*decisions]), np.array([*decisions.values()], float)
    seen, expected = np.ones((2, len(REACHES), len(matches)))
    for start in range(0, len(decided), DECISIONS_AT_ONCE):
        batch = slice(start, start + DECISIONS_AT_ONCE)
        in_source, in_target = (abs(side[:, None] - side[decided[batch]]) for side in sides)
        for kind, (source_reach, target_reach) in enumerate(REACHES):
            nearness = np.exp(-in_source / source_reach - in_target / target_reach)
            seen[kind] += nearness @ accepted[batch]
            expected[kind] += nearness.sum(axis=1) * accepted.mean()
    return np.asarray(np.log(seen / expected).sum(axis=0))


def _places(passages: Sequence[Passage]) -> Scores:
    """On one line, with the files far apart."""
    files = np.unique([passage.file for passage in passages], return_inverse=True)[1]
    return np.asarray(files * 1e10 + [passage.start for passage in passages])
