"""The systems that the suite compares.

`system(task, cache)` does the work that needs no label, and returns `fit`. `fit(texts, labels)` returns
`predict`, and `predict(texts)` the labels. What is slow and the same for every draw is kept in `cache`.
"""

import functools
import hashlib
import tempfile

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

import gemel
from benchmarks.harness.baselines import fit_predictor, make_tfidf
from benchmarks.harness.cache import cached_array, cached_model
from benchmarks.harness.peers import MINILM, MULTILINGUAL_MINILM, load_model2vec
from benchmarks.harness.suite import NOT_ENGLISH


def choose_minilm(task):
    return MULTILINGUAL_MINILM if task.name in NOT_ENGLISH else MINILM


def on_features(encode):
    """Return the peers' `fit`: a logistic regression at C = 10, with balanced class weights."""
    encode_once = functools.cache(lambda texts: encode(list(texts)))

    def fit(texts, labels):
        predict = fit_predictor(encode(texts), labels, class_weight="balanced")
        return lambda new: predict(encode_once(tuple(new)))

    return fit


def tfidf(task, cache):
    chinese = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    return on_features(
        (chinese if task.name == "chnsenticorp" else make_tfidf()).fit(task.unlabelled).transform
    )


def minilm(task, cache):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(choose_minilm(task), device="cpu")

    def encode(texts):
        path = cache / "minilm" / f"{hashlib.sha256(repr(texts).encode()).hexdigest()[:20]}.npy"
        return cached_array(path, lambda: model.encode(texts, normalize_embeddings=True))

    return on_features(encode)


def model2vec(task, cache, *, distilled, read_foreign):
    """Distilling is done once for all tasks and kept in `distilled`, as a user would download its result."""
    name = choose_minilm(task)
    model = load_model2vec(name, read_foreign, distilled / name.split("/")[-1])
    return on_features(lambda texts: model.encode(texts, use_multiprocessing=False).astype(np.float32))


def setfit(task, cache):
    """The paper's settings: 20 rounds of pairs, and one epoch in batches of 16."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    def fit(texts, labels):
        classes, numbers = np.unique(labels, return_inverse=True)
        model = SetFitModel.from_pretrained(choose_minilm(task), device="cpu")
        with tempfile.TemporaryDirectory() as folder:
            quiet = {"save_strategy": "no", "report_to": "none", "show_progress_bar": False}
            settings = TrainingArguments(folder, batch_size=16, num_epochs=1, num_iterations=20, **quiet)
            Trainer(model, settings, Dataset.from_dict({"text": texts, "label": numbers})).train()
        return lambda new: classes[model.predict(new, as_numpy=True)]

    return fit


def with_gemel(task, cache, *, folder, pretraining=None, **parameters):
    """Only the public interface is used, so that any release of gemel can be the one imported."""
    model = cached_model(cache / folder / task.name, task.unlabelled, **pretraining or {})
    classifier = gemel.Classifier(model, unlabelled=task.unlabelled, threads=1, **parameters)
    return lambda texts, labels: classifier.fit(texts, labels).predict
