"""All of Shakespeare against the novels, beside Quid on Hamlet against Ulysses alone. One thread each.

    python benchmarks/reuse_speed.py --data DIR --quid PROGRAM -o OUT

Install Quid from PyPI in an environment of its own. It is stopped once it has run as long as gemel did.
"""

import os
import resource
import subprocess
import sys
import tempfile

from setting import parser, print_machine, print_table, timed

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")


def run(command, timeout=None):
    """Whether it finished."""
    try:
        subprocess.run(command, check=True, timeout=timeout, env=os.environ | ONE_THREAD, stdout=sys.stderr)
    except subprocess.TimeoutExpired:
        return False
    return True


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--quid", default="quid")
    arguments.add_argument("-o", "--out", required=True, help="the result, for reuse_reading.py")
    given = arguments.parse_args()
    print_machine()
    plays, novels = given.data / "reuse" / "shakespeare", given.data / "reuse" / "novels"
    command = [sys.executable, "-m", "gemel", "reuse", plays, novels, "-o", given.out]
    _, ours = timed(lambda: run([*command, "--force", "--threads", "1"]))
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    with tempfile.TemporaryDirectory() as folder:
        books = plays / "hamlet.txt", novels / "joyce-ulysses.txt"
        command = [given.quid, "compare", *books, "--output-folder-path", folder]
        finished, theirs = timed(lambda: run(command, timeout=ours))
    row = f"{ours:.0f}", f"{memory:.1f}", f"{theirs:.0f}" if finished else f"unfinished after {theirs:.0f}"
    print_table("Speed", ["gemel, s", "Memory, GB", "Quid, s"], [row])


if __name__ == "__main__":
    main()
