"""The manual's pages, and tiny invented files under the names that its examples use."""

import csv
import random
import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import typer

from gemel.cli.app import COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = {name: ROOT / f"{name}.md" for name in ("README", "CONTRIBUTING", "benchmarks/README")}
PAGES |= {path.stem: path for path in sorted((ROOT / "docs").glob("*.md"))}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
SHARED = "a the film of and it too was time long day card charged twice now"
MOODS = {
    "good": "moving loved superb warm witty tender bright fresh",
    "bad": "dull waste awful flat tired clumsy noisy stale",
}
QUOTED = "A countenance more in sorrow than in anger, and very pale beneath the battlements."


@dataclass(frozen=True)
class Page:
    path: Path

    @property
    def text(self):
        return self.path.read_text("utf-8")

    @property
    def prose(self):
        return FENCED.sub("", self.text)

    @property
    def blocks(self):
        """Each fenced block's language and code."""
        return FENCED.findall(self.text)

    def beside(self, path):
        return Page((self.path.parent / path).resolve())


@pytest.fixture(params=PAGES)
def page(request):
    return Page(PAGES[request.param])


@pytest.fixture(scope="session")
def manual():
    return {name: Page(path) for name, path in PAGES.items()}


@pytest.fixture(scope="session")
def commands():
    """Each command's parser, by name."""
    application = typer.Typer(add_completion=False)
    for name in COMMANDS:
        application.command()(getattr(import_module(f"gemel.cli.{name}"), name))
    return typer.main.get_command(application).commands


class Inventor:
    def __init__(self, folder):
        self.folder, self.random, self.noise = folder, random.Random(0), np.random.default_rng(0)

    def file(self, name):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name, lines):
        self.file(name).write_text("\n".join(lines) + "\n", "utf-8")

    def table(self, name, header, rows):
        with self.file(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t" if name.endswith(".tsv") else ",").writerows([header, *rows])

    def reviews(self, count):
        moods = (list(MOODS)[number % 2] for number in range(count))
        return [(" ".join(self.sentence(f"{SHARED} {MOODS[mood]}") for _ in "ab"), mood) for mood in moods]

    def sentence(self, words):
        return " ".join(self.random.choices(words.split(), k=10)).capitalize() + "."

    def texts(self):
        for folder, count in (("pile", 60), ("notes", 10)):
            for number, (text, _) in enumerate(self.reviews(count)):
                self.write(f"{folder}/{number}.txt", [text])
        for name in ("labels.csv", "round1.csv"):
            self.table(name, ("text", "label"), self.reviews(24))
        self.write("classes.txt", {label: f"{label}: {text}" for text, label in self.reviews(8)}.values())
        tags = ("billing", "billing;urgent", "[]")
        self.table(
            "tickets.csv",
            ("text", "topics"),
            [(text, tags[row % 3]) for row, (text, _) in enumerate(self.reviews(12))],
        )
        for name, count in (("pile.csv", 260), ("new.csv", 4)):
            self.table(name, ("text",), [(text,) for text, _ in self.reviews(count)])
        rows = [(text, int(mood == "good"), "imdb") for text, mood in self.reviews(80)]
        self.table("demo-reviews.csv", ("text", "label", "source"), rows)
        pairs = [("dull", "awful", 9), ("warm", "tender", 8), ("film", "card", 4), ("dull", "witty", 1)]
        self.table("pairs.tsv", ("word1", "word2", "score"), pairs)

    def sets(self):
        kinds = {"good": "human", "bad": "bot"}
        posts = [(f"user{row % 8}", text, kinds[mood]) for row, (text, mood) in enumerate(self.reviews(32))]
        self.table("posts.csv", ("user", "text", "kind"), posts)
        self.table("new-posts.csv", ("user", "text"), [post[:2] for post in posts[:12]])
        truths = [f"a{n}:::{('bot:::bot', 'human:::female', 'human:::male')[n % 3]}" for n in range(9)]
        self.write("pan/training/en/truth.txt", truths)
        for name in [*(f"training/en/a{n}" for n in range(9)), "test/en/b0"]:
            documents = [f"<document>{text}</document>" for text, _ in self.reviews(3)]
            self.write(
                f"pan/{name}.xml", ['<author lang="en"><documents>', *documents, "</documents></author>"]
            )

    def books(self):
        words = " ".join("".join(self.random.choices("bdgklmnaeiou", k=6)) for _ in range(400))
        for name in ("shakespeare/hamlet.txt", "novels/first.txt", "novels/second.txt"):
            self.write(name, [QUOTED if line == 50 else self.sentence(words) for line in range(100)])
        self.table("bible.tsv", ("id", "text"), [("Job 1:1", self.sentence(words))])
        self.table("links.tsv", ("source_text", "target_text"), [(QUOTED, QUOTED)])
        self.write("names.txt", ["battlements"])

    def image(self, name, ill):
        from PIL import Image

        pixels = self.noise.integers(0, 100, (16, 16), dtype=np.uint8)
        pixels[4:8] += 150 * ill
        Image.fromarray(pixels).save(self.file(name))

    def images(self):
        patients = []
        for number in range(16):
            patient, ill = number // 2, number // 2 % 2
            label = ("well", "ill")[ill]
            self.image(f"scans/{number}.png", ill)
            self.image(f"labelled/{label}/{number}.png", ill)
            visit = ("baseline", "3 months")[number % 2]
            patients.append((f"scans/{number}.png", f"p{patient}", visit, 60 + patient, label))
        self.table("patients.csv", ("path", "patient", "visit", "age", "label"), patients)
        self.table("new-patients.csv", ("path", "patient"), [row[:2] for row in patients[:2]])
        self.image("new-scans/0.png", 1)
        self.image("query.png", 1)

    def sounds(self):
        import soundfile

        rows = [(f"recordings/{n}.wav", f"s{n // 4}", ("low", "high")[n % 2]) for n in range(12)]
        for number, (name, *_) in enumerate(rows):
            tone = np.sin(np.arange(2400) * (0.2 + number % 2)) / 2 + self.noise.normal(0, 0.05, 2400)
            soundfile.write(self.file(name), tone, 8000)
        self.table("recordings.csv", ("path", "speaker", "label"), rows)


@pytest.fixture(scope="session")
def invented(tmp_path_factory):
    """A folder of every file that the examples read and do not make themselves."""
    inventor = Inventor(tmp_path_factory.mktemp("invented"))
    for invent in (inventor.texts, inventor.sets, inventor.books, inventor.images, inventor.sounds):
        invent()
    return inventor.folder
