"""How well the topics of a pile agree with its classes, beside k-means on TF-IDF with as many clusters.

The score is normalised mutual information. A row that gemel leaves in no topic counts as one more cluster.
The peers cluster word TF-IDF without stop words, and its first 100 singular vectors (LSA).
"""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.suite import load_suite_task
from benchmarks.harness.tables import format_percent, print_table

TASKS = ("newsgroups", "banking77", "airline-complaints")


def score(task, model, seeds):
    words = TfidfVectorizer(sublinear_tf=True, min_df=5, max_df=0.5, stop_words="english", dtype=np.float32)
    tfidf = words.fit_transform(task.unlabelled)
    lsa = normalize(TruncatedSVD(100, random_state=0).fit_transform(tfidf))
    runs = []
    for seed in range(seeds):
        topics, ours = gemel.find_topics(model, task.unlabelled, seed=seed), np.full(len(task.labels), -1)
        for number, topic in enumerate(topics):
            ours[list(topic.rows)] = number
        peers = [KMeans(len(topics), n_init=4, random_state=seed).fit_predict(each) for each in (tfidf, lsa)]
        runs.append([normalized_mutual_info_score(task.labels, each) for each in (ours, *peers)])
    return [len(topics), *map(format_percent, np.transpose(runs))]


def main():
    parser = Parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse()
    rows = [[name, *score(*load_suite_task(args.data, name, args.cache), args.seeds)] for name in TASKS]
    print_table("Agreement with the classes", ["", "Topics", "gemel", "TF-IDF", "TF-IDF with LSA"], rows)


if __name__ == "__main__":
    main()
