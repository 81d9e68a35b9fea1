"""The time and memory of fitting on 4,000 sets of 100 tweets, beside scikit-learn's TF-IDF.

Each set draws 100 tweets from eight members of Congress of one party. Each system runs on one thread in
a process of its own, which reads the same file. gemel's time is that of the whole command, with its report.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_model
from benchmarks.harness.tables import note, print_machine, print_table
from benchmarks.harness.timing import measure_python
from benchmarks.sets.congress import People

PEOPLE_A_SET, TWEETS_A_SET = 8, 100
PEER = """
import json, sys
from benchmarks.harness.baselines import fit_logistic, make_tfidf

rows = [json.loads(line) for line in open(sys.argv[1])]
features = make_tfidf().fit_transform([" ".join(row["texts"]) for row in rows])
fit_logistic(features, [row["label"] for row in rows])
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


def main():
    parser = Parser(__doc__)
    parser.add_argument("--sets", type=int, default=4000)
    args = parser.parse()
    print_machine()
    people, model = [People(args.data, split) for split in ("train", "test")], args.cache / "congress"
    cached_model(model, people[0].sets, recipe="authors")
    with tempfile.TemporaryDirectory() as folder:
        write_sets(path := Path(folder, "sets.jsonl"), people, args.sets)
        ours = measure_python(
            "-m", "gemel", "fit", path, "--model", model, "--threads", 1, "-o", Path(folder, "clf")
        )
        note(f"gemel fit: {ours}")
        theirs = measure_python("-c", PEER, path)
    rows = {"gemel fit": ours, "scikit-learn": theirs, "Ratio": np.divide(ours, theirs)}
    table = [[name, *(f"{value:.2f}" for value in values)] for name, values in rows.items()]
    print_table(f"{args.sets:,} sets", ["", "Seconds", "Processor seconds", "GB"], table)


if __name__ == "__main__":
    main()
