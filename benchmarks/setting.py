"""What every benchmark shares: its arguments, the data's layout, timing, and Markdown tables."""

import argparse
import platform
import sys
import time
import warnings
from pathlib import Path

import gemel
from gemel.data import read_texts

LARGE_CORPORA = ("wikipedia-en", "news-en", "imdb-unlabelled-en")


def parser(description):
    warnings.simplefilter("ignore", gemel.GemelWarning)
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    arguments.add_argument("--data", type=Path, required=True, help="laid out as docs/benchmarks.md says")
    return arguments


def corpus_path(data, name):
    return data / "text" / "corpora" / f"{name}.jsonl.gz"


def corpus(data, name):
    return list(read_texts(corpus_path(data, name)))


def timed(work):
    """The result of `work()`, and its seconds."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def note(message):
    print(message, file=sys.stderr, flush=True)


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def print_machine():
    from joblib import cpu_count

    print(
        f"{platform.system()} {platform.machine()}, {cpu_count()} cores, Python {platform.python_version()}"
    )
