"""Classifying members of Congress from their tweets, beside TF-IDF; and whether explanations hold.

gemel pretrains with the recipe authors on the training people's tweets, without labels.
Every system is scored on the test people.
"""

import re

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import balanced_accuracy_score

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.baselines import fit_logistic
from benchmarks.harness.cache import cached_model
from benchmarks.harness.data import draw_per_class, read_labelled
from benchmarks.harness.tables import format_percent, print_machine, print_table
from gemel.evaluation import Examples, assess

TRAITS = ("party", "gender", "chamber")
DRAWS, NAMED = 3, 10
LINK = re.compile(r"https?://\S+")


class People:
    def __init__(self, data, split):
        rows = [row for row in read_labelled(data, "congress") if row["split"] == split]
        self.sets = [row["texts"] for row in rows]
        self.labels = {trait: np.array([row[trait] for row in rows]) for trait in TRAITS}


def word_tfidf(train, test):
    """Return `predict(rows, labels)`, which fits to those `train` sets and predicts all of `test`."""
    train, test = ([LINK.sub("link", " ".join(texts)) for texts in sets] for sets in (train, test))
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    known, new = vectorizer.fit_transform(train), vectorizer.transform(test)
    return lambda rows, labels, **settings: fit_logistic(known[rows], labels, C=100, **settings).predict(new)


def score_few_labels(model, train, test, peer):
    labels, right = train.labels["party"], {"gemel": [], "gemel without the pile": [], "Word TF-IDF": []}
    for rows in draw_per_class(labels, 8, DRAWS):
        sets = [train.sets[row] for row in rows]
        answers = [
            gemel.Classifier(model, unlabelled=pile).fit(sets, labels[rows]).predict(test.sets)
            for pile in (train.sets, None)
        ]
        answers.append(peer(rows, labels[rows]))
        for each, predicted in zip(right.values(), answers, strict=True):
            each.append(np.mean(predicted == test.labels["party"]))
    table = [[name, format_percent(shares)] for name, shares in right.items()]
    print_table("Party, 8 people a class", ["", "Accuracy"], table)


def score_all_labels(model, train, test, peer):
    """Return the classifier, which has the three label columns."""
    classifier = gemel.Classifier(model)
    found = assess(
        classifier,
        *(Examples.of(each.sets, np.column_stack([*each.labels.values()])) for each in (train, test)),
    )
    titles = {"gemel": "gemel", "untrained": "gemel, untrained encoder", "tfidf": "gemel's TF-IDF alone"}
    answers = {
        title: [[row.answers[system].prediction for row in column.rows] for column in (found, *found.others)]
        for system, title in titles.items()
    }
    for title, weight in (("Word TF-IDF", None), ("Word TF-IDF, classes weighted", "balanced")):
        answers[title] = [peer(slice(None), labels, class_weight=weight) for labels in train.labels.values()]
    truth = test.labels.values()
    rows = [
        [name, *(f"{100 * score:.1f}" for score in map(balanced_accuracy_score, truth, columns))]
        for name, columns in answers.items()
    ]
    rows.append(["Merge chosen", *(each.merge for each in classifier.hyperparameters_.values())])
    print_table("All labels, balanced accuracy", ["", *TRAITS], rows)
    return classifier


def check_explanations(classifier, test):
    rng, rows = np.random.default_rng(0), []
    named = [classifier.explain(test.sets, NAMED, label=name) for name in classifier.labels_]
    at_random = [rng.permutation(len(texts))[:NAMED] for texts in test.sets]

    def odds(removed):
        pairs = zip(test.sets, removed, strict=True)
        left = [[text for at, text in enumerate(texts) if at not in gone] for texts, gone in pairs]
        return [np.log(each[:, 0] / each[:, 1]) for each in classifier.predict_proba(left)]

    whole, by_chance = odds([()] * len(test.sets)), odds(at_random)
    for column, trait in enumerate(TRAITS):
        without = odds([[reason.index for reason in each.items] for each in named[column]])
        ours, chance = (np.abs(each[column] - whole[column]).mean() for each in (without, by_chance))
        rows.append([trait, f"{ours:.2f}", f"{chance:.2f}", f"{ours / chance:.1f}"])
    print_table("Mean absolute change in log-odds", ["", "10 named", "10 at random", "Ratio"], rows)


def main():
    args = Parser(__doc__).parse()
    print_machine()
    train, test = People(args.data, "train"), People(args.data, "test")
    model = cached_model(args.cache / "congress", train.sets, recipe="authors")
    peer = word_tfidf(train.sets, test.sets)
    score_few_labels(model, train, test, peer)
    check_explanations(score_all_labels(model, train, test, peer), test)


if __name__ == "__main__":
    main()
