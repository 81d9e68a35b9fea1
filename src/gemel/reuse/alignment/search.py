"""The default pipeline from end to end, and the filters on what it finds."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import log

import numpy as np
from joblib import Parallel, delayed

from gemel.distributed import ALONE, Ranks
from gemel.model import Model
from gemel.reuse.alignment.aligner import Aligner, merge_chains
from gemel.reuse.alignment.blocking import BlockIndex, BlockPairs, Blocks
from gemel.reuse.alignment.language_model import (
    PRIOR_WORDS,
    compute_surprisals,
    index_ngrams,
    index_skipgrams,
)
from gemel.reuse.alignment.scoring import LOG_ODDS_PER_NAT, score_candidates
from gemel.reuse.alignment.sentences import SentenceSimilarity
from gemel.reuse.alignment.substitutions import score_substitutions
from gemel.reuse.candidates import Candidate, select_best
from gemel.reuse.tokens import TokenisedBooks
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import l2_normalise

# Chance gives nearly every target word a chain worth the logarithm of the sources' length. Far below
# that, nothing else that speaks for a chain can save it.
BELOW_CHANCE, ROW_BELOW = 3.0, 7.0  # in running text, and in a table, where each row gets its best
SHORTLIST = 14  # chains traced for each candidate that will be kept, since the features reorder them
QUERY_SHARE = 0.5


def align_books(
    words: TokenisedBooks,
    model: Model | None,
    *,
    top: int | None = None,
    threads: int = 1,
    shortlist: int = SHORTLIST,
    ranks: Ranks = ALONE,
) -> tuple[list[Candidate], int]:
    """Block, align, merge and score. Return the candidates, best first, and the number of pairs aligned.

    Without a model, only shared and respelt words count.
    """
    vectors = None if model is None else l2_normalise(model.encoder.encode(list(words.spellings)))
    blocks = Blocks.from_words(words)
    ngrams, skipgrams = list(index_ngrams(words)), index_skipgrams(words)
    surprisals = compute_surprisals(words, ngrams[:3], skipgrams)
    aligner = Aligner(words, blocks, surprisals, score_substitutions(words, vectors))
    index = BlockIndex(words, blocks, [ngrams[0], skipgrams, *ngrams[2:]], vectors)
    sentences, trigrams = SentenceSimilarity(words, ngrams[1], vectors), ngrams[2]
    del ngrams, skipgrams
    floors = np.log(words.source_words) - np.where(words.in_table(blocks.edges[:-1]), ROW_BELOW, BELOW_CHANCE)

    def shortlist_pairs(batch: range) -> tuple[BlockPairs, Floats, int]:
        pairs = index.search(batch)
        floor = floors[pairs.targets]
        distinct, scores = aligner.deduplicate(pairs[aligner.score_roughly(pairs) > floor])
        scores += sentences.score(blocks.edges[distinct.sources], blocks.edges[distinct.targets])
        kept = select_best(words, blocks.edges[distinct.targets], scores, top, shortlist)
        return distinct[kept], scores[kept], len(pairs.sources)

    batches = list(index.batches())
    jobs = map(delayed(shortlist_pairs), batches[ranks.rank :: ranks.size])
    own = Parallel(threads, require="sharedmem")(jobs)
    found = ranks.all_gather(own, long_wait=True)
    in_order = (found[number % ranks.size][number // ranks.size] for number in range(len(batches)))
    parts, scores, aligned = zip(*in_order, strict=True)
    joined = BlockPairs(
        np.hstack([part.sources for part in parts]), np.hstack([part.targets for part in parts])
    )
    best = joined[select_best(words, blocks.edges[joined.targets], np.hstack(scores), top, shortlist)]
    candidates = list(merge_chains(aligner.trace_chains(best), words))
    return score_candidates(candidates, words, trigrams, sentences, vectors), sum(aligned)


def drop_single_words(candidates: Sequence[Candidate], words: TokenisedBooks) -> list[Candidate]:
    """Return those with two links or more. One uncommon word is enough between the rows of tables."""

    def joins_rows(source: int, target: int) -> bool:
        in_rows = all(words.books[words.book_at(place)].rows for place in (source, target))
        return in_rows and not words.is_common[words.stems[target]]

    return [each for each in candidates if len(each.links) > 1 or joins_rows(*each.links[0])]


def filter_for_query(candidates: Sequence[Candidate], words: TokenisedBooks) -> list[Candidate]:
    """Return those that hold most of the query or score above 0. Having asked raises their prior."""
    prior = LOG_ODDS_PER_NAT * log(max(PRIOR_WORDS / words.source_words, 1))
    return [
        each.with_score(each.score + prior)
        for each in candidates
        if len(each.links) > QUERY_SHARE * words.source_words or (len(each.links) > 1 and each.score > 0)
    ]


def straighten_links(candidate: Candidate, words: TokenisedBooks) -> Candidate:
    """Move links to the commonest diagonal: where the source repeats itself, a chain may seem reordered."""
    if all(link[1] < later[1] for link, later in pairwise(candidate.links)):
        return candidate
    shift = Counter(source - target for source, target in candidate.links).most_common(1)[0][0]
    run = words.runs[candidate.source[0]]
    straight = {
        target + shift: target
        for target in candidate.target
        if 0 <= target + shift < words.source_words
        and (words.runs[target + shift], words.stems[target + shift]) == (run, words.stems[target])
    }
    taken = set(straight.values())
    partners = {source: target for source, target in candidate.links if target not in taken} | straight
    source, target = (range(min(side), max(side) + 1) for side in (partners, partners.values()))
    return Candidate(candidate.score, source, target, tuple(sorted(partners.items())))
