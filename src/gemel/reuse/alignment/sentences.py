"""The similarity of the whole sentences, or rows, in which a candidate stands.

It counts between the rows of tables, where the user has cut the passages. It also counts between any Latin
sentences: an allusion there shares two words or so, and the rest of its sentence has to speak for it.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.ndimage import gaussian_filter1d
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from gemel.reuse.alignment.features import Scores
from gemel.reuse.alignment.language_model import Ngrams
from gemel.reuse.tokens import STOP, Indices, Ints, TokenisedBooks
from gemel.vectors.encoder import Floats
from gemel.vectors.similarity import l2_normalise

# The nats for each kind of similarity, and what they sum to where two sentences share a phrase by chance.
WEIGHTS, CHANCE = {"stems": 7.15, "prefixes": 22.75, "bigrams": 29.25, "vectors": 5.85}, 9.75
LATIN_WEIGHTS = {"letters": 65.0, "shared stems": 2.0, "shared forms": 0.6, "topic": 19.0, "context": 12.0}
LATIN_CHANCE = 25.0
LATIN_LENGTH_WEIGHT = 3.4  # times the log of the source's length, which the cosines count too much against it
USUAL_LENGTH = 12
MIN_SENTENCES = 20  # among fewer, no word seems rare, and centring makes any two sentences opposites

PREFIX_LETTERS, LETTER_NGRAMS = 4, (3, 5)
MIN_IDF = 2.5  # a word that stands in more sentences than this allows is shared by chance
CONTEXT_SENTENCES = 2.0  # the standard deviation of the weights of a sentence's neighbours
COOCCURRENCE_WINDOW, CONTEXT_SMOOTHING, WIDTH = 8, 0.75, 100
PAIRS_AT_ONCE = 50_000


class SentenceSimilarity:
    """A weighted sum of dot products, each between one kind of representation of the two sentences."""

    def __init__(self, words: TokenisedBooks, bigrams: Ngrams, vectors: Floats | None) -> None:
        self._words, self._is_latin = words, words.language == "la"
        self._parts: dict[str, sparse.csr_array | Floats] = {}
        has_rows = [
            side.any() for side in np.split([book.rows for book in words.books], [words.source_books])
        ]
        if self._is_latin:
            self._sentences = _number_sentences(words)
            if self._sentences[-1] + 1 >= MIN_SENTENCES:
                self._parts = _represent_latin(words, self._sentences)
        elif all(has_rows):
            self._sentences = words.runs
            self._parts = _represent_rows(words, bigrams, vectors)

    def score(self, sources: Indices, targets: Indices) -> Scores:
        """Return the nats that their sentences add to the candidates at these words."""
        words, nats = self._words, np.zeros(len(sources))
        if not self._parts:
            return nats
        weights, chance = (LATIN_WEIGHTS, LATIN_CHANCE) if self._is_latin else (WEIGHTS, CHANCE)
        counted = np.flatnonzero(self._is_latin | words.in_table(sources) & words.in_table(targets))
        for start in range(0, len(counted), PAIRS_AT_ONCE):
            batch = counted[start : start + PAIRS_AT_ONCE]
            left, right = self._sentences[sources[batch]], self._sentences[targets[batch]]
            parts = self._parts.items()
            nats[batch] = sum(weights[name] * (part[left] * part[right]).sum(axis=1) for name, part in parts)
            nats[batch] -= chance
            if self._is_latin:
                nats[batch] += LATIN_LENGTH_WEIGHT * np.log(np.bincount(self._sentences)[left] / USUAL_LENGTH)
        return nats


def _number_sentences(words: TokenisedBooks) -> Ints:
    """Return the number of each word's sentence, shape (words,). A row is one sentence."""
    opens = (words.punctuation[:-1] & STOP > 0) & ~words.in_table(np.arange(len(words)))
    opens[words.run_edges[:-1]] = True
    return np.cumsum(opens, dtype=np.int32) - 1


def _represent_rows(
    words: TokenisedBooks, bigrams: Ngrams, vectors: Floats | None
) -> dict[str, sparse.csr_array | Floats]:
    """Return rows of unit length for each kind in `WEIGHTS`."""
    prefixes = np.unique([stem[:PREFIX_LETTERS] for stem in words.stem_names], return_inverse=True)[1]
    stems = _count(words.runs, words.stems)
    parts = {
        "stems": _tfidf(stems),
        "prefixes": _tfidf(_count(words.runs, prefixes[words.stems])),
        "bigrams": _tfidf(_count(words.runs[bigrams.firsts], bigrams.numbers, stems.shape[0])),
    }
    return parts if vectors is None else parts | {"vectors": _centre(parts["stems"] @ vectors)}


def _represent_latin(words: TokenisedBooks, sentences: Ints) -> dict[str, sparse.csr_array | Floats]:
    """Return a row for each sentence, for each kind in `LATIN_WEIGHTS`."""
    stems, forms = _count(sentences, words.stems), _count(sentences, words.forms)
    letters = CountVectorizer(analyzer="char_wb", ngram_range=LETTER_NGRAMS, dtype=np.float32)
    topics = _tfidf(stems) @ _factorise_cooccurrences(words)
    return {
        "letters": _tfidf(forms @ letters.fit_transform(f"{form} " for form in words.form_numbers)),
        "shared stems": _weigh_presence(stems, lambda idf: idf > MIN_IDF),
        "shared forms": _weigh_presence(forms, lambda idf: np.sqrt(np.maximum(idf - MIN_IDF, 0))),
        "topic": _centre(topics),
        "context": _centre(l2_normalise(gaussian_filter1d(topics, CONTEXT_SENTENCES, axis=0))),
    }


def _factorise_cooccurrences(words: TokenisedBooks) -> Floats:
    """Return the stems' vectors by SVD of positive pointwise mutual information, shape (stems, width).

    On the text of a poem or two, these find related words better than a pretrained table does.
    """
    size = len(words.stem_names)
    counts = sparse.csr_array((size, size), dtype=np.float32)
    for step in range(1, COOCCURRENCE_WINDOW + 1):
        left, right = words.stems[:-step], words.stems[step:]
        counts += sparse.csr_array((np.ones(len(left), np.float32), (left, right)), counts.shape)
    pairs = (counts + counts.T).tocoo()
    totals = pairs.sum(axis=0)
    contexts = totals**CONTEXT_SMOOTHING / np.sum(totals**CONTEXT_SMOOTHING)
    pairs.data = np.maximum(np.log(pairs.data / totals[pairs.row] / contexts[pairs.col]), 0)
    left_vectors, singular_values, _ = randomized_svd(pairs.tocsr(), WIDTH, n_iter=3, random_state=0)
    return _centre(l2_normalise(left_vectors * np.sqrt(singular_values)))


def _count(sentences: Ints, terms: NDArray[np.integer], length: int = 0) -> sparse.csr_array:
    """Return how often each sentence has each term, shape (sentences, terms)."""
    shape = length or sentences[-1] + 1, terms.max(initial=0) + 1
    return sparse.csr_array((np.ones(len(terms), np.float32), (sentences, terms.astype(np.int32))), shape)


def _idf(counts: sparse.csr_array) -> Scores:
    """Return the inverse document frequency of each stored entry's term."""
    return np.asarray(np.log((counts.shape[0] + 1) / np.bincount(counts.indices)[counts.indices]))


def _tfidf(counts: sparse.csr_array) -> sparse.csr_array:
    weighted = sparse.csr_array(counts, copy=True)
    weighted.data[:] = (1 + np.log(counts.data)) * _idf(counts)
    return sparse.csr_array(normalize(weighted)).sorted_indices()


def _weigh_presence(
    counts: sparse.csr_array, weigh: Callable[[Scores], NDArray[np.generic]]
) -> sparse.csr_array:
    """Return `counts` with each term that is present weighed by a function of its IDF."""
    return sparse.csr_array(
        (weigh(_idf(counts)).astype(np.float32), counts.indices, counts.indptr), counts.shape
    )


def _centre(vectors: Floats) -> Floats:
    return np.asarray(l2_normalise(vectors - vectors.mean(axis=0)))
