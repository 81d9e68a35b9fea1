"""Which windows are worth quoting: those that a classifier takes for the sources', though words are masked.

The dissertation leaves the classifier's form open. This one is logistic, over words and pairs of words.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import SGDClassifier

from gemel.reuse.windows.sliding import LENGTHS, Windows
from gemel.reuse.words.concordance import Places

MASKED_SHARE = 0.15
PAIR_COLUMNS = 2**21
BATCH_WINDOWS, FEWEST_WINDOWS, MOST_WINDOWS = 20_000, 100_000, 4_000_000
RATE = 0.02
THRESHOLD, SHORTEST_THRESHOLD = 0.2, 0.7


def quote_worthy(windows: Windows, seed: int) -> dict[int, Places]:
    """The starts of the windows that pass the filter, by their length."""
    every = windows.every()
    if not len(every[LENGTHS[0]]):
        return every
    worthiness = Worthiness(windows, np.random.default_rng(seed))
    return {length: starts[worthiness.worthy(starts, length)] for length, starts in every.items()}


def window_counts(windows: Windows, chosen: Mapping[int, Places]) -> dict[str, int]:
    """Before and after the filter, as in tables 4.8 and 4.11."""
    counts = {}
    for side, is_source in (("source", True), ("target", False)):
        for length, kept in chosen.items():
            for name, starts in (("windows", windows.starts(length)), ("quote-worthy windows", kept)):
                own = (starts < windows.words.source_words) == is_source
                counts[f"{name} of {length} {side} words"] = int(own.sum())
    return counts


class Worthiness:
    def __init__(self, windows: Windows, random: np.random.Generator) -> None:
        """Windows are drawn evenly from all, so that the larger side wins the phrases that both have."""
        self._words = windows.words
        self._classifier = SGDClassifier(
            "log_loss",
            penalty=None,
            learning_rate="constant",
            eta0=RATE,
            random_state=int(random.integers(2**31)),
        )
        starts = [windows.starts(length) for length in LENGTHS]
        sizes = np.array([len(each) for each in starts])
        for _ in range(int(np.clip(sizes.sum(), FEWEST_WINDOWS, MOST_WINDOWS)) // BATCH_WINDOWS):
            counts = random.multinomial(BATCH_WINDOWS, sizes / sizes.sum())
            drawn = [random.choice(each, count) for each, count in zip(starts, counts, strict=True)]
            rows = [self._features(each, length, random) for each, length in zip(drawn, LENGTHS, strict=True)]
            of_source = np.concatenate(drawn) < self._words.source_words
            self._classifier.partial_fit(sparse.vstack(rows, format="csr"), of_source, classes=[False, True])

    def worthy(self, starts: Places, length: int) -> NDArray[np.bool_]:
        batches = (starts[at : at + BATCH_WINDOWS] for at in range(0, len(starts), BATCH_WINDOWS))
        chances = [self._classifier.predict_proba(self._features(batch, length))[:, 1] for batch in batches]
        return np.concatenate([[], *chances]) >= (SHORTEST_THRESHOLD if length == LENGTHS[0] else THRESHOLD)

    def _features(
        self, starts: Places, length: int, random: np.random.Generator | None = None
    ) -> sparse.csr_array:
        mask = len(self._words.form_numbers)
        forms = self._words.forms[starts[:, None] + np.arange(length)].astype(np.int64)
        if random:
            forms[random.random(forms.shape) < MASKED_SHARE] = mask
        pairs = (forms[:, :-1] * 1_000_003 + forms[:, 1:]) % PAIR_COLUMNS
        columns = np.hstack([forms, mask + 1 + pairs]).astype(np.int32)
        rows = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32)
        return sparse.csr_array(
            (np.ones(columns.size), columns.ravel(), rows), (len(starts), mask + 1 + PAIR_COLUMNS)
        )
