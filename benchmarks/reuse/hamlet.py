"""How many matches of each score are real, where Hamlet alone is searched for in three novels.

These novels played no part in the calibration. The labels are model-labelled, as in reading.py.
"""

from itertools import pairwise

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.reuse.reading import look_up

NOVELS = ("dickens-great-expectations", "joyce-ulysses", "melville-the-confidence-man")
EDGES = (-1, 0, 2, np.inf)


def main():
    folder = Parser(__doc__).parse().data / "reuse"
    print_machine()
    novels = [folder / "novels" / f"{name}.txt" for name in NOVELS]
    matches = gemel.find_reuse(folder / "shakespeare" / "hamlet.txt", novels, threads=1, budget="1h").matches
    rows = []
    for low, high in pairwise(EDGES):
        real, missing = look_up([match for match in matches if low < match.score <= high])
        rows.append([f"{low} to {high}", len(real), real.sum(), missing])
    print_table("Hamlet in three novels", ["Scores", "Matches", "Real", "Not labelled"], rows)


if __name__ == "__main__":
    main()
