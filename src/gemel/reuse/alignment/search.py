"""The default pipeline from end to end."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from gemel.distributed import ALONE, Ranks
from gemel.model import Model
from gemel.reuse import quotas
from gemel.reuse.alignment import phrases
from gemel.reuse.alignment.aligner import Aligner
from gemel.reuse.alignment.candidates import Blocks, Candidates, Proposer
from gemel.reuse.alignment.evidence import weighed
from gemel.reuse.alignment.kinship import kinship
from gemel.reuse.alignment.merging import merged
from gemel.reuse.alignment.rows import Rows
from gemel.reuse.alignment.surprise import surprises
from gemel.reuse.finds import Find
from gemel.reuse.words.concordance import Concordance
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import normalised

# Chance gives nearly every target word a chain worth the logarithm of the sources' length. Far below
# that, nothing else that speaks for a chain can save it.
BELOW_CHANCE, ROW_BELOW = 3.0, 7.0  # in running text, and in a table, where each row gets its best
POOL = 14  # chains traced for each find that will be kept, since the weighing reorders them


@dataclass(frozen=True)
class Search:
    finds: list[Find]
    """Best first."""
    aligned: int


def search(
    words: Concordance,
    model: Model | None,
    *,
    top: int | None = None,
    threads: int = 1,
    pool: int = POOL,
    ranks: Ranks = ALONE,
) -> Search:
    """Without a model, only shared and respelt words count."""
    vectors = None if model is None else normalised(model.encoder.encode(list(words.spellings)))
    blocks = Blocks.of(words)
    running, pairs = list(phrases.running(words)), phrases.loose_pairs(words)
    aligner = Aligner(words, blocks, surprises(words, running[:3], pairs), kinship(words, vectors))
    proposer = Proposer(words, blocks, [running[0], pairs, *running[2:]], vectors)
    rows, triples = Rows(words, running[1], vectors), running[2]
    del running, pairs
    floors = np.log(words.source_words) - np.where(
        [book.rows for book in words.books], ROW_BELOW, BELOW_CHANCE
    )

    def promising(batch: range) -> tuple[Candidates, Floats, int]:
        candidates = proposer.candidates(batch)
        floor = floors[words.book_at(blocks.edges[candidates.targets])]
        hopeful, scores = aligner.distinct(candidates[aligner.rough_scores(candidates) > floor])
        scores += rows.nats(blocks.edges[hopeful.sources], blocks.edges[hopeful.targets])
        kept = quotas.best(words, blocks.edges[hopeful.targets], scores, top, pool)
        return hopeful[kept], scores[kept], len(candidates.sources)

    batches = list(proposer.batches())
    own = Parallel(threads, require="sharedmem")(map(delayed(promising), batches[ranks.rank :: ranks.size]))
    found = ranks.all_gather(own, long_wait=True)
    in_order = (found[number % ranks.size][number // ranks.size] for number in range(len(batches)))
    parts, scores, aligned = zip(*in_order, strict=True)
    joined = Candidates(
        np.hstack([part.sources for part in parts]), np.hstack([part.targets for part in parts])
    )
    best = joined[quotas.best(words, blocks.edges[joined.targets], np.hstack(scores), top, pool)]
    finds = list(merged(aligner.chains(best), words))
    return Search(weighed(finds, words, triples, rows, vectors), sum(aligned))
