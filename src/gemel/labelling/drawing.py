"""Which rows to show next: those that the model chose, and between them a fair sample of the rest."""

from collections import Counter
from collections.abc import Sequence

from gemel.classify.suggest import RANDOM_EVERY
from gemel.data.dataset import CHOSEN, RANDOM
from gemel.labelling.answers import Answers
from gemel.vectors.encoder import Ints


def draw_rows(order: Ints, chosen: Sequence[int], answers: Answers, count: int) -> dict[int, str]:
    """Return up to `count` open rows, with how each was drawn. With none `chosen`, all are random.

    The random ones follow a fixed `order`, so a hard one comes back until it is labelled or skipped.
    """
    drawn, counts = dict[int, str](), Counter(answers.drawn.values())
    sources = {
        how: (row for row in map(int, rows) if row not in answers.drawn and row not in drawn)
        for how, rows in ((RANDOM, order), (CHOSEN, chosen))
    }
    while len(drawn) < count:
        how = RANDOM if RANDOM_EVERY * (counts[RANDOM] + 1) <= counts[RANDOM] + counts[CHOSEN] + 1 else CHOSEN
        if (row := next(sources[how], None)) is None and (row := next(sources[how := RANDOM], None)) is None:
            break
        drawn[row] = how
        counts[how] += 1
    return drawn
