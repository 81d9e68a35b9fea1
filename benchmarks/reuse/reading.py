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


def look_up(matches):
    """Return whether each match is real, and how many have no label. Those are printed."""
    with LABELS.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        labels = {(row["source"], row["target"]): row["real"] == "1" for row in rows}
    missing = [match for match in matches if locate(match) not in labels]
    for match in missing:
        note("\t".join([*locate(match), shown(match.source), shown(match.target)]))
    return np.array([labels.get(locate(match), False) for match in matches], bool), len(missing)


def main():
    parser = Parser(__doc__)
    parser.add_argument("out", metavar="OUT")
    args = parser.parse()
    matches = gemel.load(args.out).matches
    held_out = {path.name for path in sorted((args.data / "reuse" / "novels").iterdir())[::2]}
    drawn = np.sort(np.random.default_rng(0).choice(np.arange(100, 1000), 100, replace=False))
    rows = []
    for name, ranks in (("1 to 100", range(100)), ("101 to 1,000", drawn)):
        read = [matches[rank] for rank in ranks]
        real, missing = look_up(read)
        unseen = np.array([Path(match.target.file).name in held_out for match in read])
        rows.append([name, real.sum(), f"{real[unseen].sum()} of {unseen.sum()}", missing])
    print_table("Real quotations of 100", ["Ranks", "Real", "In the held-out books", "Not labelled"], rows)


if __name__ == "__main__":
    main()
