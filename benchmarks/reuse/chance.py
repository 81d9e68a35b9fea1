"""How many matches score above 0 between two books that do not quote each other.

The English books are novels by different authors. A Spanish book is a run of film reviews, and a German one
a run of tweets: the source from a corpus's training part, and the target from its test part. `--tuning` runs
the pairs that served to choose the settings, which share no book with the reported pairs.
"""

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json
from benchmarks.harness.data import read_labelled
from benchmarks.harness.tables import print_machine, print_table

TUNING = [
    ("austen-northanger-abbey", "wodehouse-my-man-jeeves"),
    ("wilde-the-picture-of-dorian-gray", "trollope-the-warden"),
    ("huxley-crome-yellow", "twain-huckleberry-finn"),
    ("stoker-dracula", "hardy-the-mayor-of-casterbridge"),
    ("sterne-a-sentimental-journey", "jerome-three-men-on-the-bummel"),
]
ENGLISH_PAIRS = 16
# The number of texts in a book. Of each language, the first pair is for tuning.
CORPORA = {"muchocine": 150, "germeval18-de": 1150}
PARTS = ("train", "test")


def pair_novels(folder, *, tuning):
    """Each novel that was not tuned on is paired with the one that stands half the list further on."""
    if tuning:
        return [[folder / f"{name}.txt" for name in pair] for pair in TUNING]
    novels = [path for path in sorted(folder.iterdir()) if path.stem not in np.ravel(TUNING)]
    return [[novels[at], novels[(at + len(novels) // 2 - 1) % len(novels)]] for at in range(ENGLISH_PAIRS)]


def pair_corpus(args, name, size):
    """Write three books of `size` training texts and three of test texts, and return them as pairs."""
    args.cache.mkdir(parents=True, exist_ok=True)
    pairs = [[args.cache / f"{name}-{part}-{number}.txt" for part in PARTS] for number in range(3)]
    for part, books in zip(PARTS, zip(*pairs, strict=True), strict=True):
        texts = [row["text"] for row in read_labelled(args.data, f"{name}-{part}")]
        for number, book in enumerate(books):
            book.write_text("\n\n".join(texts[number * size : (number + 1) * size]), "utf-8")
    return pairs


def count_likely(source, target):
    matches = gemel.find_reuse(source, target, threads=1, budget="1h").matches
    return [" ".join(match.target.text.split()) for match in matches if match.score > 0]


def main():
    parser = Parser(__doc__)
    parser.add_argument("--tuning", action="store_true")
    args = parser.parse()
    print_machine()
    pairs = pair_novels(args.data / "reuse" / "novels", tuning=args.tuning)
    for name, size in CORPORA.items():
        made = pair_corpus(args, name, size)
        pairs += made[:1] if args.tuning else made[1:]
    rows = []
    for source, target in pairs:
        likely = cached_json(args.cache / f"{source.stem} {target.stem}.json", count_likely, source, target)
        rows.append([source.stem, target.stem, len(likely), likely[0][:60] if likely else ""])
    rows.append(["Mean", "", f"{np.mean([row[2] for row in rows]):.2f}", ""])
    print_table("Matches above 0", ["Source", "Target", "Matches", "The best"], rows)


if __name__ == "__main__":
    main()
