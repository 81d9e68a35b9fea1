"""The classifiers that people use instead. Each is `predict(rows, labels)`, for the task's test texts."""

import re
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

# A Chinese character counts as a word, since the texts have no spaces.
WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:'\w+)?")
SPAN_ROWS = 2000
# gensim reads about this many words, in 2 to 20 passes, which takes it longer than gemel trains.
GENSIM_WORDS = 16_000_000


def words_of(text):
    return WORD.findall(text.lower())


def logistic(train, test):
    """Logistic regression at C = 10 on given features."""

    def predict(rows, labels):
        known, new = train[rows], test
        if sparse.issparse(known) and len(rows) <= SPAN_ROWS:  # the same model, in the span of the rows
            values, axes = np.linalg.eigh((known @ known.T).toarray())
            basis = axes[:, values > 1e-6] / np.sqrt(values[values > 1e-6])
            known, new = (known @ known.T) @ basis, (new @ known.T) @ basis
        return LogisticRegression(C=10, max_iter=1000).fit(known, labels).predict(new)

    return predict


def tfidf(train, test, *, characters=(2, 5)):
    shared = {"sublinear_tf": True, "min_df": 2, "dtype": np.float32}
    vectorizers = [
        TfidfVectorizer(ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=characters, **shared),
    ]
    known = sparse.hstack([each.fit_transform(train) for each in vectorizers], "csr")
    return logistic(known, sparse.hstack([each.transform(test) for each in vectorizers], "csr"))


def gensim_vectors(texts, threads):
    from gensim.models import Word2Vec

    sentences = [words_of(text) for text in texts]
    passes = int(np.clip(GENSIM_WORDS // sum(map(len, sentences)), 2, 20))
    settings = {"sg": 1, "window": 5, "sample": 1e-4, "alpha": 0.04, "min_count": 3}
    return Word2Vec(sentences, vector_size=100, epochs=passes, workers=threads, **settings).wv


def averaged(vectors, train, test):
    """The mean of unit word vectors, centred and normalised, which serves gensim best."""

    def encode(texts):
        known = [[word for word in words_of(text) if word in vectors] for text in texts]
        unit, index = vectors.get_normed_vectors(), vectors.key_to_index
        return normalize([unit[[index[word] for word in words]].sum(axis=0) for words in known])

    known = encode(train)
    centre = known.mean(axis=0)
    return logistic(normalize(known - centre), normalize(encode(test) - centre))


def fasttext(vectors, train, test):
    """fastText's supervised mode with word bigrams, started from the gensim vectors."""
    import fasttext

    lines = [" ".join(words_of(text)) for text in test]

    def predict(rows, labels):
        with tempfile.TemporaryDirectory() as folder:
            table, examples = Path(folder, "words.vec"), Path(folder, "train.txt")
            vectors.save_word2vec_format(str(table))
            order = np.random.default_rng(0).permutation(len(rows))
            text = "".join(f"__label__{labels[i]} {' '.join(words_of(train[rows[i]]))}\n" for i in order)
            examples.write_text(text, "utf-8")
            settings = {"epoch": 25, "lr": 0.5, "wordNgrams": 2, "bucket": 200_000, "thread": 1, "verbose": 0}
            model = fasttext.train_supervised(str(examples), pretrainedVectors=str(table), **settings)
        return np.array([int(best[0].removeprefix("__label__")) for best in model.predict(lines)[0]])

    return predict
