"""Time and memory at the usual size and at ten times that: 300 million words, 200,000 images, a million rows.

Each part runs in a new process with an empty cache. Memory is the peak of its resident anonymous pages,
which leaves out mapped files, so this needs Linux. Copies of the corpora differ in one word in 200, which
is respelt, so the number of distinct words keeps growing. Copies of the images are shifted and tinted.
"""

import csv
import json
import os
import random
import re
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import LARGE_CORPORA, read_corpus, read_task, unpack
from benchmarks.harness.tables import print_machine, print_table

WORDS, IMAGES, ROWS, TIMES = 30_000_000, 20_000, 100_000, 10
RESPELT = 200
# Preparing is a whole call that takes no step, since opening a folder of images already reads their headers.
PRETRAIN = """import json, sys, time, gemel
seconds, threads = {}, int(sys.argv[2])
for name in ("preparing", "preparing again"):
    started = time.perf_counter()
    gemel.pretrain(sys.argv[1], steps=0, threads=threads)
    seconds[name] = time.perf_counter() - started
model = gemel.pretrain(sys.argv[1], budget="10h", options={"passes": 1}, threads=threads)
print(json.dumps(seconds | {"one pass": model.history.seconds}))"""


def write_text(args, folder, times):
    rng, left = random.Random(0), WORDS * times
    texts = [text.split(" ") for name in LARGE_CORPORA for text in read_corpus(args.data, name)]
    with (folder / "data.jsonl").open("w", encoding="utf-8") as file:
        for words in map(list, cycle(texts)):
            for place in range(rng.randrange(RESPELT), len(words), RESPELT):
                words[place] += rng.choice("abcdefghijklmnopqrstuvwxyz")
            print(json.dumps({"text": " ".join(words)}), file=file)
            if (left := left - len(words)) <= 0:
                return


def write_images(args, folder, times):
    rng = np.random.default_rng(0)
    images = [np.asarray(Image.open(row["path"]).convert("RGB")) for row in unpack(args, "cifar100_subset")]
    for number, image in enumerate(islice(cycle(images), IMAGES * times)):
        varied = np.roll(image, rng.integers(-3, 4, 2), (0, 1)) * rng.uniform(0.8, 1, 3)
        (part := folder / str(number // 1000)).mkdir(exist_ok=True)
        Image.fromarray(varied.astype(np.uint8)).save(part / f"{number}.jpg")


def write_rows(args, folder, times):
    task, rng = read_task(args.data, "banking77"), random.Random(0)
    gemel.Classifier(unlabelled=task.train).fit(task.train[:1000], task.labels[:1000]).save(
        folder / "classifier"
    )
    with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        texts = (" ".join(rng.sample(task.train, 2)) for _ in range(ROWS * times))
        csv.writer(file).writerows([("id", "text")])
        csv.writer(file).writerows(enumerate(texts))


WRITERS = {"text": write_text, "images": write_images, "rows": write_rows}


def measure(args, part, times):
    """Seconds by phase, and the peak in MB."""
    folder, done = args.cache / f"{part}-{times}", args.cache / f"{part}-{times}.done"
    if not done.exists():
        folder.mkdir(parents=True, exist_ok=True)
        WRITERS[part](args, folder, times)
        done.touch()
    if args.write_only:
        return {}
    files = folder / "classifier", folder / "rows.csv", "-o", folder / "out.csv"
    predict = ["-m", "gemel", "predict", *files, "--force"]
    data = folder / "data.jsonl" if part == "text" else folder
    arguments = predict if part == "rows" else ["-c", PRETRAIN, data, str(args.threads)]
    with TemporaryDirectory() as cache:
        started, peak = time.perf_counter(), 0
        run = subprocess.Popen(
            [sys.executable, *arguments], stdout=subprocess.PIPE, env=os.environ | {"GEMEL_CACHE": cache}
        )
        while run.poll() is None:
            found = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{run.pid}/status").read_text())
            peak = max(peak, int(found[1]) if found else 0)
            time.sleep(0.02)
        spent = time.perf_counter() - started
    if run.returncode:
        raise SystemExit(f"{part} failed")
    seconds = {"predicting": spent} if part == "rows" else json.loads(run.stdout.read())
    return {f"{name}, s": each for name, each in seconds.items()} | {"memory, MB": peak / 1024}


def main():
    parser = Parser(__doc__, threads=2)
    parser.add_argument("--only", nargs="+", choices=WRITERS, default=WRITERS)
    parser.add_argument("--write-only", action="store_true", help="make the data, and measure nothing")
    args = parser.parse()
    for part in args.only:
        usual, large = (measure(args, part, times) for times in (1, TIMES))
        rows = [
            (name, f"{usual[name]:.1f}", f"{large[name]:.1f}", f"{large[name] / usual[name]:.2f}")
            for name in usual
        ]
        print_table(part, ("", "Usual", "Ten times", "Ratio"), rows)
    print_machine()


if __name__ == "__main__":
    main()
