"""All of Shakespeare against the novels, beside Quid on Hamlet against Ulysses alone. One thread each.

Install Quid from PyPI in an environment of its own. It is stopped once it has run as long as gemel did.
"""

import os
import subprocess
import sys
import tempfile

from benchmarks.harness.arguments import Parser
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.harness.timing import ONE_THREAD, measure_python, timed


def finishes(command, timeout):
    try:
        subprocess.run(command, check=True, timeout=timeout, env=os.environ | ONE_THREAD, stdout=sys.stderr)
    except subprocess.TimeoutExpired:
        return False
    return True


def main():
    parser = Parser(__doc__)
    parser.add_argument("--quid", default="quid")
    parser.add_argument("-o", "--out", required=True, help="the result, for reading.py")
    args = parser.parse()
    print_machine()
    plays, novels = args.data / "reuse" / "shakespeare", args.data / "reuse" / "novels"
    command = ["-m", "gemel", "reuse", plays, novels, "-o", args.out, "--force", "--threads", 1]
    ours, _, memory = measure_python(*command)
    with tempfile.TemporaryDirectory() as folder:
        books = plays / "hamlet.txt", novels / "joyce-ulysses.txt"
        command = [args.quid, "compare", *books, "--output-folder-path", folder]
        finished, theirs = timed(finishes, command, ours)
    row = f"{ours:.0f}", f"{memory:.1f}", f"{theirs:.0f}" if finished else f"unfinished after {theirs:.0f}"
    print_table("Speed", ["gemel, s", "Memory, GB", "Quid, s"], [row])


if __name__ == "__main__":
    main()
