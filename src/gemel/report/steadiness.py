"""How often each row was right, over repeated splits (the dissertation's figure 4.5)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gemel.evaluation.classifiers.examples import Label
from gemel.evaluation.classifiers.findings import HeldOutRow
from gemel.report.curves import COLOURS, _axes, _svg

MOST_LISTED = 12


@dataclass(frozen=True)
class Record:
    place: str
    label: Label
    right: int
    tried: int


@dataclass(frozen=True)
class Steadiness:
    plot: str
    always: int
    never: int
    rows: int
    hardest: Sequence[Record]


def steadiness_of(rows: Sequence[HeldOutRow]) -> Steadiness | None:
    """None where no row was held out twice."""
    answers: dict[tuple[str, Label], list[bool]] = defaultdict(list)
    for row in rows:
        answers[row.place, row.label].append(row.answer.prediction == row.label)
    if len(answers) == len(rows):
        return None
    records = [Record(*key, sum(each), len(each)) for key, each in answers.items()]
    records.sort(key=lambda each: each.right / each.tried)
    shares = np.array([each.right / each.tried for each in records])
    axes = _axes(5.2, 2.8, "Held-out rows or sets, hardest first", "Splits in which it was right")
    axes.stairs(shares, fill=True, color=COLOURS["gemel"], zorder=2)
    axes.set(xlim=(0, len(shares)), ylim=(0, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    hardest = [each for each in records[:MOST_LISTED] if each.right < each.tried]
    return Steadiness(_svg(axes), int(sum(shares == 1)), int(sum(shares == 0)), len(shares), hardest)
