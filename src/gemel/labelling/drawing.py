"""Which rows to show next: those that the model chose, and between them a fair sample of the rest."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from gemel.classify.suggest import RANDOM_EVERY
from gemel.data.dataset import CHOSEN, RANDOM
from gemel.labelling.answers import Answers


def draw_rows(chosen: Sequence[int], answers: Answers, count: int) -> dict[int, str]:
    """Return up to `count` open rows, with how each was drawn. With none `chosen`, all are random.

    The random ones follow the pile's order, so a hard one comes back until it is labelled or skipped.
    """
    counts, hows = Counter(answers.fairly_drawn.values()), []
    for _ in range(count):
        is_due = RANDOM_EVERY * (counts[RANDOM] + 1) <= counts[RANDOM] + counts[CHOSEN] + 1
        hows.append(RANDOM if is_due else CHOSEN)
        counts[hows[-1]] += 1
    still_open = list(
        islice((row for row in map(int, answers.pile.order) if row not in answers.drawn), count)
    )
    kept, drawn = set(still_open[: hows.count(RANDOM)]), dict[int, str]()
    picks = (row for row in chosen if row not in answers.drawn and row not in kept and row not in drawn)
    at_random = (row for row in still_open if row not in drawn)
    for how in hows:
        if how == CHOSEN and (row := next(picks, None)) is not None:
            drawn[row] = CHOSEN
        elif (row := next(at_random, None)) is not None:
            drawn[row] = RANDOM
    return drawn
