"""Tags on GoEmotions, from a few random rows, beside one balanced TF-IDF classifier for each tag.

gemel pretrains on the training texts. The baseline gets, for each score, the best of several settings on the
test rows themselves, which favours it.
"""

from itertools import product
from time import process_time

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_union
from sklearn.preprocessing import MultiLabelBinarizer

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_model
from benchmarks.harness.data import read_labelled
from benchmarks.harness.tables import format_percent, note, print_machine, print_table

STRENGTHS = (0.3, 1, 10)  # scikit-learn's C


def read(data, split):
    rows = read_labelled(data, f"goemotions-{split}")
    return [row["text"] for row in rows], [set(row["label"]) for row in rows]


def score(truth, predicted):
    return [f1_score(truth, predicted, average=average, zero_division=0) for average in ("micro", "macro")]


def score_tfidf(texts, tags, test, truth):
    words = TfidfVectorizer(sublinear_tf=True)
    ngrams = make_union(
        TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)),
        TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(2, 5)),
    )
    features, scores = [(each.fit_transform(texts), each.transform(test)) for each in (words, ngrams)], []
    for (trained, tested), strength in product(features, STRENGTHS):
        one = LogisticRegression(
            C=strength, class_weight="balanced", solver="liblinear", dual=True, random_state=0
        )
        scores.append(score(truth, OneVsRestClassifier(one).fit(trained, tags).predict(tested)))
    return np.max(scores, axis=0)


def main():
    parser = Parser(__doc__)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse()
    print_machine()
    (pile, labels), (test, truth) = read(args.data, "train"), read(args.data, "test")
    model, binarize = (
        cached_model(args.cache / "goemotions", pile),
        MultiLabelBinarizer().fit(labels).transform,
    )
    scores = {"gemel": [], "One balanced TF-IDF classifier a tag": []}
    for seed in range(args.seeds):
        rows = np.random.default_rng(seed).permutation(len(pile))[: args.rows]
        texts, tags, start = [pile[row] for row in rows], [labels[row] for row in rows], process_time()
        classifier = gemel.Classifier(model, unlabelled=pile, seed=seed, threads=1).fit(texts, tags)
        note(f"Seed {seed}: fitted in {process_time() - start:.1f} s")
        ours, theirs = scores.values()
        ours.append(score(binarize(truth), binarize(classifier.predict(test))))
        theirs.append(score_tfidf(texts, binarize(tags), test, binarize(truth)))
    rows = [[system, *map(format_percent, np.transpose(runs))] for system, runs in scores.items()]
    print_table(f"GoEmotions from {args.rows:,} rows", ["", "Micro-F1", "Macro-F1"], rows)


if __name__ == "__main__":
    main()
