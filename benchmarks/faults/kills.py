"""Kills pretrain, fit, index, reuse and review at random moments, and counts what is left. Needs `fork`.

tests/storage/kills/trials.py says what must hold after each kill.
"""

import sys
from collections import Counter

from benchmarks.harness.arguments import Parser
from benchmarks.harness.tables import print_machine, print_table
from tests.storage.kills.trials import OUTCOMES, count_outcomes


def main():
    parser = Parser(__doc__, data=False)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--signal", choices=("SIGKILL", "SIGTERM"), default="SIGKILL")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the jobs whose name begins so")
    args = parser.parse()
    counts = count_outcomes(args.kills, args.signal, args.seed, args.only)
    counts["all"] = sum(counts.values(), Counter())
    print_machine()
    rows = ([name, each.total(), *(each[left] for left in OUTCOMES)] for name, each in counts.items())
    print_table(f"What {args.signal} left", ["command", "kills", *OUTCOMES], rows)
    sys.exit(bool(counts["all"]["failed"]))


if __name__ == "__main__":
    main()
