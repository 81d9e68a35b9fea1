"""Classifying members of Congress from their tweets, beside TF-IDF; and whether explanations hold.

    python benchmarks/sets.py --data DIR

gemel pretrains with the recipe authors on the training people's tweets, without labels.
Every system is scored on the test people.
"""

import gzip
import json
import re

import numpy as np
from few_labels import cell
from kept import kept_model, parser
from setting import print_machine, print_table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

import gemel
from gemel.data import as_sets

TRAITS = ("party", "gender", "chamber")
SEEDS, NAMED = range(3), 10
LINK = re.compile(r"https?://\S+")


class People:
    def __init__(self, data, split):
        with gzip.open(data / "labelled" / "congress.jsonl.gz", "rt", encoding="utf-8") as file:
            rows = [row for row in map(json.loads, file) if row["split"] == split]
        self.sets = [row["texts"] for row in rows]
        self.labels = {trait: np.array([row[trait] for row in rows]) for trait in TRAITS}


def draws(labels, size, seeds=SEEDS):
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    generators = map(np.random.default_rng, seeds)
    return [np.concatenate([rng.permutation(rows)[:size] for rows in classes]) for rng in generators]


def joined(sets):
    return [LINK.sub("link", " ".join(texts)) for texts in sets]


def word_tfidf(train, test):
    """`predict(rows, labels)` by scikit-learn, for the `test` sets."""
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    known, new = vectorizer.fit_transform(joined(train)), vectorizer.transform(joined(test))

    def predict(rows, labels, **settings):
        return LogisticRegression(C=100, max_iter=1000, **settings).fit(known[rows], labels).predict(new)

    return predict


def few_labels(model, train, test, peer):
    labels, right = train.labels["party"], {"gemel": [], "gemel without the pile": [], "Word TF-IDF": []}
    for rows in draws(labels, 8):
        sets = [train.sets[row] for row in rows]
        answers = [
            gemel.Classifier(model, unlabelled=pile).fit(sets, labels[rows]).predict(test.sets)
            for pile in (train.sets, None)
        ]
        for each, predicted in zip(right.values(), [*answers, peer(rows, labels[rows])], strict=True):
            each.append(np.mean(predicted == test.labels["party"]))
    print_table("Party, 8 people a class", ["", "Accuracy"], [[name, cell(right[name])] for name in right])


def all_labels(model, train, test, peer):
    """Gives the classifier, which has the three label columns."""
    classifier = gemel.Classifier(model)
    study = classifier.study(train.sets, np.column_stack(list(train.labels.values())))
    answers = {"gemel": classifier.fit_study(study).predict(test.sets).T}
    for system, title in (("untrained", "gemel, untrained encoder"), ("tfidf", "gemel's TF-IDF alone")):
        chances = study.fit(system).probabilities(as_sets(test.sets))
        answers[title] = [
            names[each.argmax(axis=1)] for names, each in zip(study.classes, chances, strict=True)
        ]
    for title, weight in (("Word TF-IDF", None), ("Word TF-IDF, classes weighted", "balanced")):
        answers[title] = [peer(slice(None), labels, class_weight=weight) for labels in train.labels.values()]
    rows = [
        [name, *(cell([score]) for score in map(balanced_accuracy_score, test.labels.values(), columns))]
        for name, columns in answers.items()
    ]
    rows.append(["Merge chosen", *(mix.merge for mix in classifier.mixes_.values())])
    print_table("All labels, balanced accuracy", ["", *TRAITS], rows)
    return classifier


def explanations(classifier, test):
    rng, rows = np.random.default_rng(0), []
    named = [classifier.explain(test.sets, NAMED, label=name) for name in classifier.labels_]
    at_random = [rng.permutation(len(texts))[:NAMED] for texts in test.sets]

    def odds(removed):
        pairs = zip(test.sets, removed, strict=True)
        left = [[text for at, text in enumerate(texts) if at not in gone] for texts, gone in pairs]
        return [np.log(each[:, 0] / each[:, 1]) for each in classifier.probabilities(left)]

    whole, by_chance = odds([()] * len(test.sets)), odds(at_random)
    for column, trait in enumerate(TRAITS):
        without = odds([[reason.index for reason in each.items] for each in named[column]])
        ours, chance = (np.abs(each[column] - whole[column]).mean() for each in (without, by_chance))
        rows.append([trait, f"{ours:.2f}", f"{chance:.2f}", f"{ours / chance:.1f}"])
    print_table("Mean absolute change in log-odds", ["", "10 named", "10 at random", "Ratio"], rows)


def main():
    arguments = parser(__doc__)
    given = arguments.parse_args()
    print_machine()
    train, test = People(given.data, "train"), People(given.data, "test")
    model = kept_model(given.cache / "congress", train.sets, "authors")
    peer = word_tfidf(train.sets, test.sets)
    few_labels(model, train, test, peer)
    explanations(all_labels(model, train, test, peer), test)


if __name__ == "__main__":
    main()
