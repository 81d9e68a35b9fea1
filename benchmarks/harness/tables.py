"""Results go to standard output as Markdown tables, and progress to standard error."""

import platform
import sys
from statistics import fmean, stdev


def note(message):
    print(message, file=sys.stderr, flush=True)


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def print_machine():
    from joblib import cpu_count  # it imports NumPy, whose threads the kills must hold first

    system = f"{platform.system()} {platform.machine()}"
    print(f"{system}, {cpu_count()} cores, Python {platform.python_version()}")


def format_percent(shares):
    """Return the mean in per cent, with its standard error if there are several shares."""
    values = [100 * float(share) for share in shares]
    error = f" ± {stdev(values) / len(values) ** 0.5:.1f}" if len(values) > 1 else ""
    return f"{fmean(values):.1f}{error}"
