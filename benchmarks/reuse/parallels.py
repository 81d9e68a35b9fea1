"""Recall at 10 on the Bible and on Lucan's use of Vergil, and the interest score on the latter.

Every second target, from the first on, was there to be looked at in development; the others were not.
"""

from collections import defaultdict

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import average_precision_score

from benchmarks.harness.arguments import Parser
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.reuse.gold import Gold, best_scores, interval, paired
from gemel.reuse.interest import BRANCH_WEIGHT, score_asymmetric, score_interest

# The least grade of a true pair, and the TF-IDF that does best.
SETS = {
    "bible-ot-in-nt": (2, {"ngram_range": (1, 2)}),
    "lucan-vergil": (4, {"analyzer": "char_wb", "ngram_range": (3, 5)}),
}
K = 10
MANY = 50_000  # matches, so that most judged pairs are among them


def found_by_gemel(reuse):
    lists = defaultdict(list)
    for (source, target), score in best_scores(reuse.matches).items():
        lists[target].append((score, source))
    return {(source, target) for target, each in lists.items() for _, source in sorted(each)[-K:]}


def found_by_tfidf(gold, targets, settings):
    vectorizer = TfidfVectorizer(sublinear_tf=True, **settings)
    vectorizer.fit([*gold.sources.values(), *gold.targets.values()])
    asked, known = map(vectorizer.transform, ([gold.targets[t] for t in targets], gold.sources.values()))
    ids, nearest = list(gold.sources), np.argsort(-(asked @ known.T).toarray())[:, :K]
    return {(ids[source], target) for target, row in zip(targets, nearest, strict=True) for source in row}


def recall_rows(name, gold, reuse):
    least, settings = SETS[name]
    true = [pair for pair, grade in gold.grades.items() if grade >= least]
    found = found_by_gemel(reuse), found_by_tfidf(gold, sorted({target for _, target in true}), settings)
    for part, targets in (("all", set(gold.targets)), ("held out", set(list(gold.targets)[1::2]))):
        hits = [[pair in each for pair in true if pair[1] in targets] for each in found]
        yield name, part, len(hits[0]), *(f"{np.mean(each):.3f}" for each in hits), paired(*hits)


def interest_row(gold, reuse):
    """A judged pair that the search did not find ranks last under both scores."""
    taught = set(list(gold.targets)[::2])
    pairs = [(match.source.reference, match.target.reference) for match in reuse.matches]
    decisions = {
        index: gold.grades[pair] >= 4
        for index, pair in enumerate(pairs)
        if pair in gold.grades and pair[1] in taught
    }
    tested = [pair for pair in gold.grades if pair[1] not in taught]
    truth = np.array([gold.grades[pair] >= 4 for pair in tested])
    own = np.array([match.score for match in reuse.matches])
    with_branch = own + BRANCH_WEIGHT * score_asymmetric(reuse.model, reuse.matches, decisions)
    rankings = (
        best_scores(reuse.matches, each) for each in (own, with_branch, score_interest(reuse, decisions))
    )
    default, branch, interest = (np.array([each.get(pair, -1e9) for pair in tested]) for each in rankings)

    def precision(scores, draw=slice(None)):
        return average_precision_score(truth[draw], scores[draw])

    gain = interval(lambda draw: precision(interest, draw) - precision(default, draw), len(tested))
    precisions = (f"{precision(each):.3f}" for each in (default, branch, interest))
    return len(decisions), len(tested), *precisions, gain


def main():
    data = Parser(__doc__).parse().data
    print_machine()
    golds = {name: Gold.read(data, name) for name in SETS}
    found = {name: gold.search() for name, gold in golds.items()}
    rows = [row for name in SETS for row in recall_rows(name, golds[name], found[name])]
    print_table("Recall at 10", ["", "Targets", "Pairs", "gemel", "TF-IDF", "Difference"], rows)
    gold, model = golds["lucan-vergil"], found["lucan-vergil"].model
    header = ["Decisions", "Pairs tested", "Default", "With the branch", "Interest", "Difference"]
    print_table("Average precision", header, [interest_row(gold, gold.search(model=model, top=MANY))])


if __name__ == "__main__":
    main()
