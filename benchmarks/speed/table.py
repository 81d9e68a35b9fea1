"""Preparation, threads, the kernel and encoding, each against its peer; and load time and memory.

Run it on an idle machine. Ours and the peer's take turns, and a ratio is the median of the rounds.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import corpus_path, draw_per_class, read_corpus, read_task
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.harness.timing import count_seconds, take_turns
from gemel.table.kernels.products import TILE
from gemel.table.kernels.words import JOB_TOKENS, RUN
from gemel.table.targets import JOBS_A_STEP, keep_probabilities, make_block, weigh_pairs
from gemel.text.shards import split_sentences

ROUNDS = 3
LOAD = """
import sys, time
start = time.perf_counter()
import gemel
thing = gemel.load(sys.argv[1])
use = getattr(thing, "predict", None) or thing.encode
text = [sys.argv[2]]
use(text)
ready = time.perf_counter()
for _ in range(200):
    use(text)
peak = dict(line.split(":") for line in open("/proc/self/status"))["VmHWM"].split()[0]
print(ready - start, (time.perf_counter() - ready) / 200, peak)
"""


def row(name, ours, theirs, peer):
    ratios = theirs / ours
    ratio = f"{median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
    return [name, f"{median(ours):.2f}", f"{median(theirs):.2f}", peer, ratio]


def preparation(texts):
    def plain():
        tokeniser = Tokenizer(models.BPE(unk_token="[UNK]"))
        tokeniser.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
        tokeniser.pre_tokenizer = pre_tokenizers.Whitespace()
        trainer = trainers.BpeTrainer(vocab_size=30_000, special_tokens=["[UNK]"], show_progress=False)
        tokeniser.train_from_iterator(texts, trainer)
        return [encoding.ids for encoding in tokeniser.encode_batch(texts)]

    def ours(**options):
        return lambda: gemel.pretrain(texts, steps=0, options=options).history.preparation_seconds

    whole, split, theirs = take_turns(
        ours(), ours(context="sentence"), lambda: count_seconds(plain), rounds=2
    )
    peer = "`tokenizers`: training and `encode_batch`"
    return [
        row("Preparing 8 million words", whole, theirs, peer),
        row("... and splitting sentences", split, theirs, peer),
    ]


def threads(name, data, recipe, steps):
    def on(count):
        return lambda: gemel.pretrain(data, recipe=recipe, steps=steps, threads=count).history.seconds

    return row(name, *take_turns(on(2), on(1), rounds=7), "one thread")


def kernel_share(texts):
    """The arithmetic of the kernel's two matrix products, over all its time, against a large product."""
    square = np.random.default_rng(0).random((2048, 2048), np.float32)
    with threadpool_limits(1):
        peak = 2 * 2048**3 / min(count_seconds(np.matmul, square, square) for _ in range(5))
    model = gemel.pretrain(texts, recipe="words", steps=60, threads=1)
    settings, counts = model.recipe.stages[0].targets.words, model.encoder.counts
    block = make_block(weigh_pairs(settings), model.width, RUN)
    pairs = TILE * (np.diff(block.later).sum() + np.diff(block.partners).sum())
    read = 60 * JOBS_A_STEP * JOB_TOKENS
    blocks = read * (counts @ keep_probabilities(counts, settings.sample)) / counts.sum() / RUN
    reached = blocks * pairs * 2 * model.width / model.history.seconds
    print(
        f"\nOne thread reads {read / model.history.seconds / 1e6:.1f} million tokens a second, "
        f"at {reached / 1e9:.0f} GFLOP/s: {reached / peak:.0%} of the {peak / 1e9:.0f} of a float32 product."
    )


def encoding(model, texts, folder):
    from model2vec import StaticModel

    gemel.export(model, "sentence-transformers", folder / "export")
    peer = StaticModel.from_pretrained(folder / "export")
    sentences = [sentence for text in texts[:400] for sentence in split_sentences(text)][:100_000]
    timers = (partial(count_seconds, each.encode, sentences) for each in (model, peer))
    times = take_turns(*timers, rounds=ROUNDS)
    return row(f"Encoding {len(sentences):,} sentences", *times, "model2vec, the same table")


def waiting(name, thing, text, folder):
    """In a new process. The memory is Linux's count of the most that was resident."""
    thing.save(folder)
    command = [sys.executable, "-c", LOAD, folder, text]
    runs = [subprocess.run(command, capture_output=True, check=True).stdout.split() for _ in range(ROUNDS)]
    start, each, memory = (median(map(float, column)) for column in zip(*runs, strict=True))
    size = sum(file.stat().st_size for file in folder.iterdir())
    return [name, f"{size / 1e6:.0f}", f"{start:.2f}", f"{1000 * each:.2f}", f"{memory / 1000:.0f}"]


def main():
    args = Parser(__doc__).parse()
    print_machine()
    texts, task = read_corpus(args.data, "wikipedia-en"), read_task(args.data, "imdb")
    corpus = corpus_path(args.data, "wikipedia-en")
    vocabulary = " ".join(texts[:100]).split()
    lines = [" ".join(vocabulary[start : start + 4]) for start in range(0, 400_000, 4)]
    model = gemel.pretrain(texts, budget="3s")
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            *preparation(texts),
            threads("Two threads, recipe `words`", corpus, "words", 12),
            threads("Two threads, recipe `fast`", corpus, "fast", 20),
            threads("Two threads, 100,000 four-word lines", lines, "fast", 20),
            encoding(model, texts, Path(scratch)),
        ]
        print_table("Speed", ["", "gemel, s", "Peer, s", "Peer", "Times as fast"], rows)
        kernel_share(texts)
        chosen = draw_per_class(task.labels, 50)[0]
        classifier = gemel.Classifier(model, unlabelled=task.unlabelled)
        classifier.fit(*task.take(chosen))
        text = " ".join(task.test[0].split()[:50])
        rows = [
            waiting(type(thing).__name__, thing, text, Path(scratch, str(id(thing))))
            for thing in (model, classifier)
        ]
    header = ["", "On disk, MB", "Import, load and first answer, s", "One text of 50 words, ms", "Memory, MB"]
    print_table("Starting and answering", header, rows)


if __name__ == "__main__":
    main()
