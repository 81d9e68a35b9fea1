"""How many are real quotations, of the 100 best matches and of 100 drawn from ranks 101 to 1,000.

OUT is the result of speed.py. The labels in labels.tsv are model-labelled: a language model read
both passages in their contexts. Matches that have no label yet are printed, to be read.
"""

import csv
from pathlib import Path

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.tables import note, print_table

LABELS = Path(__file__).with_name("labels.tsv")


def locate(match):
    return tuple(f"{Path(side.file).stem}:{side.line}" for side in (match.source, match.target))


def shown(passage):
    return " ".join(f"{passage.before[-50:]}[{passage.text[:120]}]{passage.after[:40]}".split())


def main():
    parser = Parser(__doc__)
    parser.add_argument("out", metavar="OUT")
    args = parser.parse()
    matches = gemel.load(args.out).matches
    with LABELS.open(encoding="utf-8", newline="") as file:
        labels = {
            (row["source"], row["target"]): row["real"] == "1" for row in csv.DictReader(file, delimiter="\t")
        }
    held_out = {path.name for path in sorted((args.data / "reuse" / "novels").iterdir())[::2]}
    drawn = np.sort(np.random.default_rng(0).choice(np.arange(100, 1000), 100, replace=False))
    rows = []
    for name, ranks in (("1 to 100", range(100)), ("101 to 1,000", drawn)):
        read = [matches[rank] for rank in ranks]
        for match in read:
            if locate(match) not in labels:
                note("\t".join([*locate(match), shown(match.source), shown(match.target)]))
        real = np.array([labels.get(locate(match), False) for match in read])
        unseen = np.array([Path(match.target.file).name in held_out for match in read])
        missing = sum(locate(match) not in labels for match in read)
        rows.append([name, real.sum(), f"{real[unseen].sum()} of {unseen.sum()}", missing])
    print_table("Real quotations of 100", ["Ranks", "Real", "In the held-out books", "Not labelled"], rows)


if __name__ == "__main__":
    main()
