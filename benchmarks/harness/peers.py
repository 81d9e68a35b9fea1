"""Other programs' encoders: gensim, fastText and published models."""

import hashlib
import re
import tempfile
from pathlib import Path

import numpy as np
from joblib import cpu_count
from sklearn.preprocessing import normalize

from benchmarks.harness.baselines import logistic
from benchmarks.harness.cache import cached_array
from benchmarks.harness.timing import timed
from gemel.vectors.similarity import score_pairs

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BERT = "google-bert/bert-base-uncased"

# A Chinese character counts as a word, since the texts have no spaces.
WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:'\w+)?")
# gensim reads about this many words, in 2 to 20 passes, which takes it longer than gemel trains.
GENSIM_WORDS = 16_000_000
GENSIM_LINE = 10_000  # gensim cuts a longer line
# The best that are known for the lists of word pairs.
SKIP_GRAM = {"sg": 1, "vector_size": 256, "window": 10, "negative": 5, "sample": 3e-5, "alpha": 0.04}


def split_words(text):
    return WORD.findall(text.lower())


def encode_published(name, texts, cache):
    """Return the unit vectors of `texts` by sentence-transformers, which are cached."""

    def encode():
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(name, device="cpu").encode(texts, normalize_embeddings=True)

    digest = hashlib.sha256("\0".join([name, *texts]).encode()).hexdigest()[:20]
    return cached_array(cache / f"{digest}.npy", encode)


def time_gensim(kind, texts, passes, **settings):
    """Train gensim's class `kind` from a file, its fastest way. Return the model and its training seconds."""
    import gensim.models

    with tempfile.TemporaryDirectory() as folder:
        with (lines := Path(folder, "lines.txt")).open("w", encoding="utf-8") as file:
            for words in map(split_words, texts):
                for start in range(0, len(words), GENSIM_LINE):
                    print(*words[start : start + GENSIM_LINE], file=file)
        model = getattr(gensim.models, kind)(**{"workers": cpu_count()} | settings)
        model.build_vocab(corpus_file=str(lines))
        totals = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
        return model, timed(model.train, corpus_file=str(lines), epochs=passes, **totals)[1]


def gensim_scorer(vectors, similarity="cosine"):
    """Return a scorer of word pairs, as `gemel.evaluation.word_scorer` does for a model."""

    def look_up(words):
        nothing = np.full(vectors.vector_size, np.nan)
        return np.array([vectors[w] if w in vectors.key_to_index else nothing for w in map(str.lower, words)])

    def score(a, b):
        left, right = look_up(a), look_up(b)
        return np.where(np.isnan(left + right).any(axis=1), np.nan, score_pairs(similarity, left, right))

    return score


def train_word2vec(texts):
    """Return skip-gram vectors for `averaged` and `fasttext`, trained on one thread."""
    from gensim.models import Word2Vec

    sentences = [split_words(text) for text in texts]
    passes = int(np.clip(GENSIM_WORDS // sum(map(len, sentences)), 2, 20))
    settings = {"sg": 1, "window": 5, "sample": 1e-4, "alpha": 0.04, "min_count": 3}
    return Word2Vec(sentences, vector_size=100, epochs=passes, workers=1, **settings).wv


def averaged(vectors, train, test):
    """Return `logistic` on mean unit word vectors, centred and normalised, which serves gensim best."""

    def encode(texts):
        known = [[word for word in split_words(text) if word in vectors] for text in texts]
        unit, index = vectors.get_normed_vectors(), vectors.key_to_index
        return normalize([unit[[index[word] for word in words]].sum(axis=0) for words in known])

    known = encode(train)
    centre = known.mean(axis=0)
    return logistic(normalize(known - centre), normalize(encode(test) - centre))


def fasttext(vectors, train, test):
    """Return `predict(rows, labels)` by supervised fastText with word bigrams, started from `vectors`."""
    import fasttext

    lines = [" ".join(split_words(text)) for text in test]

    def predict(rows, labels):
        with tempfile.TemporaryDirectory() as folder:
            table, examples = Path(folder, "words.vec"), Path(folder, "train.txt")
            vectors.save_word2vec_format(str(table))
            order = np.random.default_rng(0).permutation(len(rows))
            text = "".join(f"__label__{labels[i]} {' '.join(split_words(train[rows[i]]))}\n" for i in order)
            examples.write_text(text, "utf-8")
            settings = {"epoch": 25, "lr": 0.5, "wordNgrams": 2, "bucket": 200_000, "thread": 1, "verbose": 0}
            model = fasttext.train_supervised(str(examples), pretrainedVectors=str(table), **settings)
        return np.array([int(best[0].removeprefix("__label__")) for best in model.predict(lines)[0]])

    return predict
