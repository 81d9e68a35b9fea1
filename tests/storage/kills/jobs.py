"""The commands that trials.py kills, on invented files, and what must hold afterwards."""

import http.client
import json
import os
import random
import re
import signal
import socket
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

import gemel
from gemel.review import Review
from gemel.storage.bundle import load_bundle
from gemel.storage.manifest import DATA_FILE, MANIFEST
from tests.storage.kills.forking import LOG

OUT, ANSWERED = Path("out"), Path("answered")
DECISIONS = 40
PRETRAIN = "-o out --threads 1 --checkpoint-every 0.01s --option width=16"
LAYERS = """[[stages]]
targets.words = {}
[[stages]]
encoder = "gru"
similarity = "cosine"
network = { precision = "float32" }
targets.sentences = { positives = "adjacent", batch = 16 }
"""


def write_inputs():
    draw = random.Random(0)
    topics = [["".join(draw.choices("abdeiklmnorstu", k=6)) for _ in range(60)] for _ in range(2)]

    def text(row):
        return " ".join(" ".join(draw.choices(topics[row % 2], k=8)).capitalize() + "." for _ in range(3))

    texts = [text(row) for row in range(500)]
    Path("pile.txt").write_text("\n".join(texts))
    Path("more.txt").write_text("\n".join(map(text, range(500))))
    Path("play.txt").write_text("\n\n".join(texts[:20]))
    Path("novel.txt").write_text("\n\n".join(f"{text(row)} {texts[row]}" for row in range(10)))
    Path("layers.toml").write_text(LAYERS)
    for name in ("old", "new"):
        Path(f"{name}.csv").write_text("text,label\n" + "".join(f"{text(i)},{i % 2}\n" for i in range(12)))
    Path("images").mkdir()
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (24, 16, 16), np.uint8)):
        Image.fromarray(pixels).save(f"images/{number}.png")


@dataclass(frozen=True)
class Saved:
    """What `OUT` holds, without the times that its history records."""

    content: dict = field(default_factory=dict)
    beside: dict = field(default_factory=dict)

    @staticmethod
    def read():
        files = (file for file in OUT.glob("[!.]*") if file.name != MANIFEST)
        beside = {file.name: file.read_bytes() for file in files if not DATA_FILE.fullmatch(file.name)}
        if not (OUT / MANIFEST).exists():
            return Saved({}, beside)
        gemel.load(OUT)
        return Saved(_content(load_bundle(OUT)), beside)


def _content(bundle):
    return {
        "documents": {name: text for name, text in bundle.documents.items() if name != "history"},
        "arrays": {name: array.tobytes() for name, array in bundle.arrays.items()},
        "parts": {name: _content(part) for name, part in bundle.parts.items()},
    }


@dataclass(frozen=True)
class Job:
    name: str
    command: str
    earlier: str = ""  # the command that has filled `OUT` before
    again: str = ""  # what the next run adds to the command
    beside = None

    def check_cut(self, old, new):
        """Check what a kill has left, and say what it is."""
        now = Saved.read()
        if "checkpoint" in now.content.get("parts", ()):
            return "checkpoint"
        assert now.content in (old.content, new.content), "it is neither the old thing nor the new one"
        whole = old if now.content == old.content else new
        for name, data in now.beside.items():
            if name.endswith(".html") and whole is new:  # a page tells its run's times
                assert data != old.beside.get(name) and data.rstrip().endswith(b"</html>"), name
            else:
                assert data == whole.beside.get(name), f"{name} is not of the saved thing"
        if whole is new:
            return "new"
        if (OUT / ".pretraining" / MANIFEST).exists():
            gemel.load(OUT / ".pretraining")
            return "checkpoint"
        return "old"

    def check_finished(self, new):
        now = Saved.read()
        assert now.content == new.content, "the result is not that of an unbroken run"
        assert now.beside.keys() == new.beside.keys()


class Reviewing(Job):
    """A thread of the server's own process sends it decisions, and counts those that are answered."""

    def beside(self):
        while not (address := re.search(r"http://127\.0\.0\.1:(\d+)/(\?token=\w+)\n", LOG.read_text())):
            time.sleep(0.005)
        server = http.client.HTTPConnection("127.0.0.1", int(address[1]))
        server.request("GET", f"/state{address[2]}")
        keys = json.load(server.getresponse())["keys"]
        with ANSWERED.open("wb", buffering=0) as answered:
            for number in range(DECISIONS):
                body = json.dumps({"verdict": "accepted", "note": str(number)})
                try:
                    path = f"/decisions/{keys[number % len(keys)]}{address[2]}"
                    server.request("PATCH", path, body, {"Content-Type": "application/json"})
                    answered.write(b"." * (json.load(server.getresponse())["note"] == str(number)))
                except (OSError, http.client.HTTPException):  # SIGTERM has closed it
                    return
        os.kill(os.getpid(), signal.SIGINT)

    def check_cut(self, old, new):
        notes = [entry.note for entry in Review(OUT).log.entries()]
        answered = len(ANSWERED.read_bytes()) if ANSWERED.exists() else 0
        assert notes == list(map(str, range(len(notes)))) and len(notes) - answered in (0, 1)
        assert Saved.read().content == old.content
        return "checkpoint" if notes else "old"

    def check_finished(self, new):
        notes = [entry.note for entry in Review(OUT).log.entries()]
        assert notes[-DECISIONS:] == list(map(str, range(DECISIONS)))


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def jobs():
    """The first also makes the `model` that the others use."""
    reuse = "reuse play.txt novel.txt -o out --model model --threads 1"
    return (
        Job("pretrain, table", f"pretrain pile.txt {PRETRAIN} --steps 16", again="--resume"),
        Job(
            "pretrain, layers",
            f"pretrain pile.txt {PRETRAIN} --steps 16 --recipe layers.toml",
            again="--resume",
        ),
        Job(
            "pretrain, images",
            f"pretrain images {PRETRAIN} --steps 10 --option filters=8 --option batch=8",
            again="--resume",
        ),
        Job(
            "fit",
            "fit new.csv --unlabelled pile.txt -o out --steps 4 --threads 1 --force",
            "fit old.csv -o out --model model --threads 1",
        ),
        Job("index", "index model pile.txt -o out", again="--force"),
        Job("index --add", "index model more.txt -o out --add", "index model pile.txt -o out"),
        Job("reuse", f"{reuse} --force", f"{reuse} --top 2"),
        Reviewing("review", f"review out --no-browser --port {_free_port()}", reuse),
    )
