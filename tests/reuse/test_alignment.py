import random
from itertools import combinations, pairwise, permutations

import numpy as np
import pytest
from scipy import sparse

from gemel.reuse.alignment.aligner import Aligner, compute_move_costs
from gemel.reuse.alignment.blocking import BlockPairs, Blocks
from gemel.reuse.alignment.kernel import WINDOW
from gemel.reuse.books import read_books
from gemel.reuse.tokens import TokenisedBooks

WORDS = ("red", "green", "blue", "black", "white", "brown", "pink", "grey")


def slowly(links, surprise):
    """The best of all chains that go forward in the source."""
    costs = compute_move_costs()
    chains = (chain for size in range(1, len(links) + 1) for chain in combinations(links, size))
    return max(
        surprise * len(chain) - sum(costs[b[0] - a[0], WINDOW + b[1] - a[1]] for a, b in pairwise(chain))
        for chain in chains
    )


@pytest.mark.parametrize("target", random.Random(0).sample(list(permutations(WORDS, 6)), 12))
def test_the_kernel_finds_the_best_chain(target):
    words = TokenisedBooks.from_books(read_books([" ".join(WORDS)]), read_books([" ".join(target)]))
    no_substitutes = sparse.csr_array((len(WORDS), len(WORDS)), dtype=np.float32)
    aligner = Aligner(words, Blocks.from_words(words), np.full(len(words), 5, np.float32), no_substitutes)
    pair = BlockPairs(np.array([0], np.int32), np.array([1], np.int32))
    best = slowly([(at, target.index(word)) for at, word in enumerate(WORDS) if word in target], 5)
    assert aligner.score_roughly(pair)[0] == pytest.approx(best, abs=1e-4)
    assert sum(step.gain for step in next(aligner.trace_chains(pair))) == pytest.approx(best, abs=1e-4)
