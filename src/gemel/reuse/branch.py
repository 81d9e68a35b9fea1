"""The asymmetric similarity of Bryan (2021, section 4.3.2), which learns from a reviewer's decisions.

One encoder gives equal words equal vectors, so it cannot learn that a shared phrase is dull. The sources keep
their vectors, and the targets get a branch of their own: the same encoder, plus a trained row for each word.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from gemel.model import Model
from gemel.reuse.matches import Match
from gemel.reuse.words.spelling import form_of
from gemel.vectors.similarity import normalised

Scores = NDArray[np.float64]

DAMPING = 1.0  # keeps the branch near the encoder that it copies
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w'’]+")
_SENTENCE_END = regex.compile(r"[.;:?!。？！]+")


def asymmetric_similarities(model: Model, matches: Sequence[Match], decisions: Mapping[int, bool]) -> Scores:
    """Of each match, once the rejected were trained towards 0, and the accepted and neighbours towards 1."""
    neighbours = _adjacent_sentences(matches, len(decisions))
    pairs = [*((match.source.text, match.target.text) for match in matches), *neighbours]
    sources, targets = (normalised(model.encoder.encode(side)) for side in zip(*pairs, strict=True))
    bags, similarities = _bags([target for _, target in pairs]), np.sum(sources * targets, axis=1)

    trained = [*decisions, *range(len(matches), len(pairs))]
    wanted = np.array([*decisions.values(), *[True] * len(neighbours)], float)
    rows = _fitted(sources[trained], bags[trained], wanted - similarities[trained])
    return np.asarray(similarities + np.sum(sources * (bags @ rows), axis=1))[: len(matches)]


def _adjacent_sentences(matches: Sequence[Match], count: int) -> list[tuple[str, str]]:
    """From the text around the matches. As positives, they keep the branch from scoring everything low."""
    sides = (side for match in matches for side in (match.source, match.target))
    contexts = list(dict.fromkeys(side.before + side.text + side.after for side in sides))
    pairs = []
    for text in contexts[:: max(1, len(contexts) // count)]:
        sentences, words = [*filter(_WORD.search, _SENTENCE_END.split(text))], text.split()
        halves = " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])  # of a table's row
        pairs.append((sentences[0], sentences[1]) if len(sentences) > 1 else halves)
    return pairs[:count]


def _bags(texts: Sequence[str]) -> sparse.csr_array:
    """(texts, words), each row of length one."""
    words = [_WORD.findall(text) for text in texts]
    forms = {word: form_of(word) for word in {word for text in words for word in text}}
    columns = np.unique([forms[word] for text in words for word in text], return_inverse=True)[1]
    lengths = np.array([*map(len, words)])
    weights = np.repeat(np.maximum(lengths, 1) ** -0.5, lengths)
    return sparse.csr_array((weights, columns, np.cumsum([0, *lengths])))


def _fitted(sources: NDArray[np.float32], bags: sparse.csr_array, misses: Scores) -> Scores:
    """The rows (words, width) that bring the pairs nearest to 1 and 0: the `pair` loss is least squares."""
    used = np.unique(bags.indices)
    own, shape = bags[:, used], (len(used), sources.shape[1])
    pairs = LinearOperator(
        (len(misses), shape[0] * shape[1]),
        matvec=lambda rows: np.sum(sources * (own @ rows.reshape(shape)), axis=1),
        rmatvec=lambda errors: (own.T @ (sources * errors[:, None])).ravel(),
        dtype=float,
    )
    rows = np.zeros((bags.shape[1], shape[1]))
    rows[used] = lsqr(pairs, misses, damp=DAMPING)[0].reshape(shape)
    return rows
