"""Logistic regression by scikit-learn, on TF-IDF or on any other features."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union
from sklearn.preprocessing import StandardScaler

SPAN_ROWS = 2000  # up to so many sparse rows are fitted in their own span: the same model, much sooner


def fit_logistic(features, labels, C=10, max_iter=1000, **settings):
    return LogisticRegression(C=C, max_iter=max_iter, **settings).fit(features, labels)


def fit_predictor(known, labels, **settings):
    """Return `predict(features)` by a logistic regression."""
    if not sparse.issparse(known) or known.shape[0] > SPAN_ROWS:
        return fit_logistic(known, labels, **settings).predict
    gram = (known @ known.T).toarray().astype(float)
    values, axes = np.linalg.eigh(gram)
    basis = axes[:, values > 1e-6] / np.sqrt(values[values > 1e-6])
    head = fit_logistic(gram @ basis, labels, **settings)
    return lambda new: head.predict((new @ known.T) @ basis)


def logistic(train, test, **settings):
    """Return `predict(rows, labels)`, which fits to those rows of `train` and predicts all of `test`."""
    return lambda rows, labels: fit_predictor(train[rows], labels, **settings)(test)


def make_tfidf():
    """Return an unfitted vectorizer of word and character n-grams."""
    shared = {"sublinear_tf": True, "min_df": 2, "dtype": np.float32}
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared),
    )


def tfidf(train, test):
    """Return `logistic` on the TF-IDF of these texts."""
    vectorizer = make_tfidf()
    return logistic(vectorizer.fit_transform(train), vectorizer.transform(test))


def probe(train, labels, test, truth):
    """Return the accuracy in per cent of a linear probe: C = 0.01 on standardised features."""
    scaler = StandardScaler().fit(train)
    head = fit_logistic(scaler.transform(train), labels, C=0.01, max_iter=500)
    return 100 * head.score(scaler.transform(test), truth)
