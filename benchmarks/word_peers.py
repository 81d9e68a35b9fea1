"""gensim's word2vec and fastText as the word benchmarks run them, and the lists that score them."""

import copy
from dataclasses import replace

import numpy as np
from joblib import cpu_count
from peers import words_of
from setting import timed

from gemel.evaluation import known_to, read_word_pairs, score_word_pairs
from gemel.vectors.similarity import paired

LISTS = ("ws353-sim", "ws353-rel", "rg65", "men", "simlex999")
GENSIM_LINE = 10_000  # gensim cuts a longer line


class PairLists:
    def __init__(self, data):
        self.lists = [read_word_pairs(data / "text" / "wordsim" / f"{name}.tsv")[0] for name in LISTS]

    def known_to(self, *scorers):
        kept = copy.copy(self)
        kept.lists = known_to(scorers, self.lists)
        return kept

    def every_second(self):
        kept = copy.copy(self)
        kept.lists = [replace(each, pairs=each.pairs[::2]) for each in self.lists]
        return kept

    def scores(self, scorer):
        return score_word_pairs(scorer, self.lists)

    def mean(self, scorer):
        return self.scores(scorer).mean_spearman


def write_lines(texts, path):
    with path.open("w", encoding="utf-8") as file:
        for words in map(words_of, texts):
            for start in range(0, len(words), GENSIM_LINE):
                print(*words[start : start + GENSIM_LINE], file=file)
    return path


def train_gensim(lines, *, passes, kind="Word2Vec", **changes):
    """The vectors, and the seconds of training alone, with the best settings known for these lists."""
    import gensim.models

    settings = {"sg": 1, "vector_size": 256, "window": 10, "negative": 5, "sample": 3e-5, "alpha": 0.04}
    model = getattr(gensim.models, kind)(workers=cpu_count(), **settings | changes)
    model.build_vocab(corpus_file=str(lines))
    totals = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
    _, seconds = timed(lambda: model.train(corpus_file=str(lines), epochs=passes, **totals))
    return model.wv, seconds


def gensim_scorer(vectors, similarity="cosine"):
    def rows(words):
        nothing = np.full(vectors.vector_size, np.nan)
        return np.array(
            [vectors[word] if word in vectors.key_to_index else nothing for word in map(str.lower, words)]
        )

    def score(a, b):
        left, right = rows(a), rows(b)
        return np.where(np.isnan(left + right).any(axis=1), np.nan, paired(similarity, left, right))

    return score
