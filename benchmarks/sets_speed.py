"""The time and memory of fitting on 4,000 sets of 100 tweets, beside scikit-learn's TF-IDF.

    python benchmarks/sets_speed.py --data DIR

Each set draws 100 tweets from eight members of Congress of one party. Each system runs on one thread in
a process of its own, which reads the same file. gemel's time is that of the whole command, with its report.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from kept import kept_model, parser
from sets import People
from setting import note, print_machine, print_table, timed

PEOPLE_A_SET, TWEETS_A_SET = 8, 100
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
PEER = """
import json, sys
from numpy import float32
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

rows = [json.loads(line) for line in open(sys.argv[1])]
shared = {"sublinear_tf": True, "min_df": 2, "dtype": float32}
words = TfidfVectorizer(ngram_range=(1, 2), **shared)
characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared)
pipeline = make_pipeline(make_union(words, characters), LogisticRegression(C=10, max_iter=1000))
pipeline.fit([" ".join(row["texts"]) for row in rows], [row["label"] for row in rows])
"""


def write_sets(path, people, count):
    rng = np.random.default_rng(0)
    parties = np.concatenate([each.labels["party"] for each in people])
    sets = [texts for each in people for texts in each.sets]
    with path.open("w") as file:
        for party in rng.choice(parties, count):
            members = rng.choice(np.flatnonzero(parties == party), PEOPLE_A_SET, replace=False)
            tweets = [text for member in members for text in sets[member]]
            texts = [tweets[at] for at in rng.permutation(len(tweets))[:TWEETS_A_SET]]
            print(json.dumps({"texts": texts, "label": party}), file=file)


def cost(*arguments):
    """Seconds of wall time and of processor time, and the peak of memory in GB."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | ONE_THREAD, stdout=sys.stderr) as process:
        (_, status, usage), seconds = timed(lambda: os.wait4(process.pid, 0))
    if status:
        sys.exit(f"{command} failed")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--sets", type=int, default=4000)
    given = arguments.parse_args()
    print_machine()
    people, model = [People(given.data, split) for split in ("train", "test")], given.cache / "congress"
    kept_model(model, people[0].sets, "authors")
    with tempfile.TemporaryDirectory() as folder:
        write_sets(path := Path(folder, "sets.jsonl"), people, given.sets)
        ours = cost("-m", "gemel", "fit", path, "--model", model, "--threads", 1, "-o", Path(folder, "clf"))
        note(f"gemel fit: {ours}")
        theirs = cost("-c", PEER, path)
    rows = {"gemel fit": ours, "scikit-learn": theirs, "Ratio": np.divide(ours, theirs)}
    table = [[name, *(f"{value:.2f}" for value in values)] for name, values in rows.items()]
    print_table(f"{given.sets:,} sets", ["", "Seconds", "Processor seconds", "GB"], table)


if __name__ == "__main__":
    main()
