"""From a pile with no labels to a checked classifier. Only `serve` needs the extra `review`.

    Pile + Answers -> Learner -> Fit -> the next rows, a Score, an Export

`Labelling` joins these. The page in `static/` reaches it through `app.py`, while a `Worker` refits.
"""

from typing import Any

from gemel.labelling.answers import NONE
from gemel.labelling.exporting import Export
from gemel.labelling.labelling import Labelling
from gemel.labelling.scoring import ClassScore, Doubt, Score

__all__ = ["NONE", "ClassScore", "Doubt", "Export", "Labelling", "Score", "serve"]


def __getattr__(name: str) -> Any:
    if name != "serve":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gemel.labelling.app import serve

    return serve
