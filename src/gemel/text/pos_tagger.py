"""A small part-of-speech tagger: learned from a treebank, it labels every token of a corpus.

It is a linear model of a token and its neighbours. Whatever it knows of a token's spelling is folded
into one table of scores for each place, so tagging is five look-ups and a sum.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tokenizers import Tokenizer

from gemel.data.conllu import Tagged
from gemel.errors import GemelError
from gemel.text.corpus import Corpus
from gemel.text.tokeniser import UNKNOWN_ID, Tokens, list_tokens, tokenise_words

PLACES = (-2, -1, 0, 1, 2)
# A corpus leaves unknown tokens out, so their id is free to stand for "beyond the sentence".
OUTSIDE = UNKNOWN_ID
HELD_OUT = 10  # one sentence in so many
MAX_TAGS = 256  # a tag is a byte
BLOCK = 8192  # tokens whose scores stay in the cache
PASSES, REGULARISATION = 4, 1e-5


@dataclass(frozen=True, eq=False)
class Tags:
    """`names[ids[i]]` is the tag of the corpus's token `i`."""

    names: tuple[str, ...]
    ids: NDArray[np.uint8]
    accuracy: float  # the share of tokens tagged right, in a tenth of the sentences that was not learned from


def tag_corpus(corpus: Corpus, tagged: Sequence[Tagged]) -> Tags:
    """Fit a tagger on `tagged`, and return the corpus's tags. Every token of a word gets the word's tag."""
    names = tuple(sorted({tag for sentence in tagged for tag in sentence.tags}))
    if len(names) > MAX_TAGS:
        raise GemelError(
            f"The tagged sentences have {len(names)} tags; use at most {MAX_TAGS}, as UPOS does."
        )
    tokens, tags = _tokenise_sentences(corpus.tokeniser, tagged, names)
    windows = _cut_windows(tokens, 0, len(tags))
    held_out = np.repeat(np.arange(len(tagged)) % HELD_OUT == 0, np.diff(tokens.offsets))
    if not held_out.any() or len(np.unique(tags[~held_out])) < 2:
        raise GemelError(
            "Too few of the tagged words occur in the corpus; give more tagged sentences, in its language."
        )
    tables = _fit(corpus.tokeniser, windows[:, ~held_out], tags[~held_out], len(names))
    accuracy = float(np.mean(_predict(tables, windows[:, held_out]) == tags[held_out]))
    text = Tokens(corpus.ids, corpus.documents if corpus.sentences is None else corpus.sentences)
    ids = np.empty(len(corpus.ids), np.uint8)
    for start in range(0, len(ids), BLOCK):
        ids[start : start + BLOCK] = _predict(tables, _cut_windows(text, start, min(start + BLOCK, len(ids))))
    return Tags(names, ids, accuracy)


def _tokenise_sentences(
    tokeniser: Tokenizer, tagged: Sequence[Tagged], names: Sequence[str]
) -> tuple[Tokens, NDArray[np.intp]]:
    """Return the sentences as the corpus would hold them, and the number of each token's tag."""
    words = tokenise_words(tokeniser, [word for sentence in tagged for word in sentence.words]).drop_unknown()
    tags = np.searchsorted(names, [tag for sentence in tagged for tag in sentence.tags])
    offsets = words.offsets[np.cumsum([0, *(len(sentence.words) for sentence in tagged)])]
    return Tokens(words.ids, offsets), np.repeat(tags, np.diff(words.offsets))


def _cut_windows(text: Tokens, start: int, end: int) -> NDArray[np.int32]:
    """Return the ids around each token from `start` to `end`, within its sentence: (places, tokens)."""
    first, last = np.searchsorted(text.offsets, [start, end - 1], "right")
    bounds = text.offsets[first - 1 : last + 1]
    lengths = np.diff(bounds.clip(start, end))
    around = np.arange(start, end) + np.array(PLACES)[:, None]
    inside = (around >= np.repeat(bounds[:-1], lengths)) & (around < np.repeat(bounds[1:], lengths))
    return np.where(inside, text.ids.take(around, mode="clip"), OUTSIDE)


def _features(token: str) -> Iterator[str]:
    yield f"token {token}"
    yield f"shape {token[0].isupper()} {token.isalpha()} {token.isalnum()} {token[0].isdigit()}"
    yield f"length {min(len(token), 6)}"
    for length in range(1, min(len(token), 5)):
        yield f"end {token[-length:]}"


def _fit(
    tokeniser: Tokenizer, windows: NDArray[np.int32], tags: NDArray[np.intp], tag_count: int
) -> NDArray[np.float32]:
    """Fit a linear SVM. Return what each token adds to each tag's score: (places, vocabulary, tags)."""
    from sklearn.feature_extraction.text import CountVectorizer  # scikit-learn takes a second to import
    from sklearn.linear_model import SGDClassifier

    spelling = CountVectorizer(analyzer=_features, dtype=np.float32).fit_transform(list_tokens(tokeniser))
    identity = sparse.identity(spelling.shape[0], np.float32, "csr")
    seen: list[Any] = [spelling if abs(place) < 2 else identity for place in PLACES]
    rows = sparse.hstack([each[ids] for each, ids in zip(seen, windows, strict=True)], "csr")
    # The shape of a token takes the place of an intercept.
    learner = SGDClassifier(
        alpha=REGULARISATION, max_iter=PASSES, tol=None, average=True, fit_intercept=False, random_state=0
    )
    learner.set_params(learning_rate="constant", eta0=0.05).fit(rows, tags)
    weights = learner.coef_ if len(learner.classes_) > 2 else np.vstack([-learner.coef_, learner.coef_])
    parts = np.split(weights.T, np.cumsum([each.shape[1] for each in seen])[:-1])
    tables = np.full((len(PLACES), spelling.shape[0], tag_count), -np.inf, np.float32)
    tables[..., learner.classes_] = [each @ part for each, part in zip(seen, parts, strict=True)]
    return tables


def _predict(tables: NDArray[np.float32], windows: NDArray[np.int32]) -> NDArray[np.intp]:
    scores = tables[0].take(windows[0], axis=0)
    for table, ids in zip(tables[1:], windows[1:], strict=True):
        scores += table.take(ids, axis=0)
    best: NDArray[np.intp] = scores.argmax(axis=1)
    return best
