"""Time and memory at the usual size and at ten times that: 300 million words, 200,000 images, a million rows.

    python benchmarks/scale.py --data DIR [--only text images rows]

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
from kept import parser
from setting import LARGE_CORPORA, corpus, print_machine, print_table

WORDS, IMAGES, ROWS, TIMES = 30_000_000, 20_000, 100_000, 10
RESPELT = 200
# Trains for one pass, and prints the seconds of preparing, of training, and of preparing again.
PRETRAIN = """import json, sys, gemel
settings = dict(budget="10h", options={"passes": 1}, threads=int(sys.argv[2]))
first = gemel.pretrain(sys.argv[1], **settings).history
again = gemel.pretrain(sys.argv[1], steps=0).history
seconds = {"preparing": first.preparation_seconds, "one pass": first.seconds}
print(json.dumps(seconds | {"preparing again": again.preparation_seconds}))"""


def write_text(given, folder, times):
    rng, left = random.Random(0), WORDS * times
    texts = [text.split(" ") for name in LARGE_CORPORA for text in corpus(given.data, name)]
    with (folder / "data.jsonl").open("w", encoding="utf-8") as file:
        for words in map(list, cycle(texts)):
            for place in range(rng.randrange(RESPELT), len(words), RESPELT):
                words[place] += rng.choice("abcdefghijklmnopqrstuvwxyz")
            print(json.dumps({"text": " ".join(words)}), file=file)
            if (left := left - len(words)) <= 0:
                return


def write_images(given, folder, times):
    from media_setting import unpacked
    from PIL import Image

    rng = np.random.default_rng(0)
    images = [
        np.asarray(Image.open(row["path"]).convert("RGB")) for row in unpacked(given, "cifar100_subset")
    ]
    for number, image in enumerate(islice(cycle(images), IMAGES * times)):
        varied = np.roll(image, rng.integers(-3, 4, 2), (0, 1)) * rng.uniform(0.8, 1, 3)
        (part := folder / str(number // 1000)).mkdir(exist_ok=True)
        Image.fromarray(varied.astype(np.uint8)).save(part / f"{number}.jpg")


def write_rows(given, folder, times):
    from few_labels import read_task

    import gemel

    task, rng = read_task(given.data, "banking77"), random.Random(0)
    gemel.Classifier(unlabelled=task.train).fit(task.train[:1000], task.labels[:1000]).save(
        folder / "classifier"
    )
    with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        texts = (" ".join(rng.sample(task.train, 2)) for _ in range(ROWS * times))
        csv.writer(file).writerows([("id", "text")])
        csv.writer(file).writerows(enumerate(texts))


def measured(given, part, times):
    """Seconds by phase, and the peak in MB."""
    folder, done = given.cache / f"{part}-{times}", given.cache / f"{part}-{times}.done"
    if not done.exists():
        folder.mkdir(parents=True, exist_ok=True)
        globals()[f"write_{part}"](given, folder, times)
        done.touch()
    if given.write_only:
        return {}
    predict = [
        "-m",
        "gemel",
        "predict",
        folder / "classifier",
        folder / "rows.csv",
        "-o",
        folder / "out.csv",
        "--force",
    ]
    data = folder / "data.jsonl" if part == "text" else folder
    arguments = predict if part == "rows" else ["-c", PRETRAIN, data, str(given.threads)]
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
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", default=["text", "images", "rows"])
    arguments.add_argument("--threads", type=int, default=2)
    arguments.add_argument("--write-only", action="store_true", help="make the data, and measure nothing")
    given = arguments.parse_args()
    for part in given.only:
        usual, large = (measured(given, part, times) for times in (1, TIMES))
        rows = [
            (name, f"{usual[name]:.1f}", f"{large[name]:.1f}", f"{large[name] / usual[name]:.2f}")
            for name in usual
        ]
        print_table(part, ("", "Usual", "Ten times", "Ratio"), rows)
    print_machine()


if __name__ == "__main__":
    main()
