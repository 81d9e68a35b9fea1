"""Kills `gemel label` while labels stream in, and checks that no confirmed one is lost. Needs `fork`.

Labels are sent alone and in pages, each of which must be there whole or not at all.
"""

import multiprocessing
import random
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from string import ascii_lowercase
from threading import Timer

import httpx

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.labelling.client import Client
from gemel.labelling import serve

TEXTS, CLASSES, LATEST_KILL = 3000, ("ant", "bee", "cat"), 0.6  # seconds after the first confirmed label


def open_work(folder):
    return gemel.Labelling(folder / "pile.txt", folder / "work", steps=20, threads=1)


def label_until_killed(folder, keys, confirmed, draw):
    """Add to `confirmed`, by row, and return the labels that were under way."""
    context = multiprocessing.get_context("fork")
    inbox, outbox = context.Pipe()
    server = context.Process(
        target=lambda: serve(open_work(folder), port=0, browser=False, ready=outbox.send)
    )
    server.start()
    client, timer = Client(inbox.recv()), Timer(draw.uniform(0, LATEST_KILL), server.kill)
    with suppress(httpx.TransportError):
        while True:
            sent = {row: draw.choice(CLASSES) for row in draw.sample(range(TEXTS), draw.choice((1, 1, 12)))}
            client.label([{"key": keys[row]} for row in sent], sent.values())
            confirmed |= sent
            if timer.ident is None:
                timer.start()
    timer.join()
    server.join()
    return sent


def main():
    parser = Parser(__doc__, data=False)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse()
    import_module("gemel.training.pretrain")  # once, and not in each fork
    draw, confirmed, counts = (
        random.Random(args.seed),
        {},
        dict.fromkeys(("not written", "written", "failed"), 0),
    )
    words = ["".join(draw.choices(ascii_lowercase, k=6)) for _ in range(200)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "pile.txt").write_text("\n".join(" ".join(draw.choices(words, k=12)) for _ in range(TEXTS)))
        keys = open_work(folder).pile.keys
        for number in range(args.kills):  # the first half fall in pretraining, and the rest in refits
            sent = label_until_killed(folder, keys, confirmed, draw)
            found = open_work(folder).labels
            counts[
                "not written" if found == confirmed else "written" if found == confirmed | sent else "failed"
            ] += 1
            confirmed = found
            if number == args.kills // 2:
                (
                    finishing := multiprocessing.get_context("fork").Process(target=open_work(folder).model)
                ).start()
                finishing.join()
        saved = open_work(folder).export()
    print_machine()
    print_table(
        "The change under way at each kill", [*counts, "labels exported"], [[*counts.values(), saved.rows]]
    )
    sys.exit(counts["failed"] > 0)


if __name__ == "__main__":
    main()
