"""Large and wide images whose class is one small flaw, and whether the heat map shows what decided.

Each task pretrains on its own training images. Only the public interface is used, so any release can run it.
The heat map is checked by blurring away its hottest tenth, against a random tenth. On a texture that flatters
it, since a blurred spot is itself like a flaw.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, cached_model
from benchmarks.harness.cifar import read_cifar
from benchmarks.harness.data import unpack
from benchmarks.harness.tables import format_percent, print_machine, print_table

MARK_RADIUS, NEAR = 8, 12
HIDDEN, HIDDEN_IMAGES = 0.1, 20


@dataclass(frozen=True)
class Task:
    """Class 0 has no flaw. The first `labelled` images are trained on."""

    images: np.ndarray
    labels: np.ndarray
    centres: np.ndarray  # of the flaws, down and across
    labelled: int


def plant_marks(args, seed, size=(128, 128)):
    """Of 240 macular scans, a third get a bright spot and a third a patch of stripes, anywhere."""
    rows, rng = unpack(args, "oct_macular_hole"), np.random.default_rng(seed)
    chosen = rng.permutation(len(rows))[:240]
    scans = np.stack([Image.open(rows[at]["path"]).resize(size, Image.Resampling.BICUBIC) for at in chosen])
    labels, (down, across) = np.arange(len(scans)) % 3, np.indices(size[::-1])
    centres = rng.integers(NEAR, np.subtract(size[::-1], NEAR), (len(scans), 2))
    for scan, label, (y, x) in zip(scans, labels, centres, strict=True):
        away = np.hypot(down - y, across - x) / MARK_RADIUS
        added = (0, 70 * np.exp(-4 * away**2), 30 * (away < 1) * np.sin(1.2 * across))[label]
        scan[:] = (scan + added).clip(0, 255)
    return Task(scans, labels, centres, 120)


def paste_cifar(args, seed):
    """One more image is pasted anywhere on 2 by 8 others. In every second picture it is of one class."""
    rng, pictures, centres = np.random.default_rng(seed), [], []
    for part in read_cifar(args)[1:]:
        is_wanted = part.labels == seed % 50
        others, wanted = part.images[~is_wanted], rng.permutation(part.images[is_wanted])
        for number in range(200):
            *tiles, other = rng.choice(others, 17, replace=False)
            pictures.append(np.vstack([np.hstack(tiles[:8]), np.hstack(tiles[8:])]))
            y, x = rng.integers([33, 225])
            pictures[-1][y : y + 32, x : x + 32] = wanted[number // 2 % len(wanted)] if number % 2 else other
            centres.append((y + 16, x + 16))
    return Task(np.stack(pictures), np.arange(400) % 2, np.array(centres), 200)


def scratch_steel(_, seed):
    """Unevenly lit, brushed strips of 1024 by 192, with a faint scratch at any angle, a pit, or neither."""
    rng, size = np.random.default_rng(seed), (192, 1024)
    labels, centres, strips = np.arange(180) % 3, rng.integers(24, np.subtract(size, 24), (180, 2)), []
    for label, (y, x) in zip(labels, centres, strict=True):
        grain = gaussian_filter(rng.standard_normal(size, np.float32), (0.7, rng.uniform(2, 5)))
        light = Image.fromarray(rng.normal(rng.uniform(90, 170), 15, (2, 8)).astype(np.float32))
        pen = ImageDraw.Draw(flaw := Image.new("F", size[::-1]))
        if label == 1:
            reach = rng.uniform(12, 24) * np.exp(1j * rng.uniform(0, np.pi))
            pen.line([x - reach.real, y - reach.imag, x + reach.real, y + reach.imag], 45, 2)
        elif label == 2:
            pen.circle((x, y), rng.uniform(3, 6), -40)
        strip = np.add(light.resize(size[::-1], Image.Resampling.BICUBIC), gaussian_filter(flaw, 0.7))
        strips.append(strip + grain * rng.uniform(7, 12) / grain.std())
    return Task(np.clip(strips, 0, 255).astype(np.uint8), labels, centres, 60)


TASKS = {
    "marks": plant_marks,
    "enlarged": partial(plant_marks, size=(750, 500)),
    "pasted": paste_cifar,
    "steel": scratch_steel,
}


def enlarge(cells, image):
    """Return a map's value at each pixel."""
    places = [np.arange(size) * count // size for size, count in zip(image.shape, cells.shape, strict=False)]
    return cells[np.ix_(*places)]


def hide(image, cells):
    """Return the image with the highest tenth of the `cells` blurred away."""
    is_hidden = cells.argsort(axis=None).argsort().reshape(cells.shape) >= (1 - HIDDEN) * cells.size
    blurred = gaussian_filter(image, 12, axes=(0, 1))
    return np.where(enlarge(is_hidden, image).T, blurred.T, image.T).T


def judge_maps(classifier, task, rng):
    """Return how often a flaw's map peaks near it, and how far hiding the hottest or a random tenth moves."""
    flawed = task.labelled + np.flatnonzero(task.labels[task.labelled :])
    images, labels, hits = task.images[flawed], task.labels[flawed], []
    found = classifier.explain(images, heat=True)
    maps = [each.items[0].heat.classes[label] for each, label in zip(found, labels, strict=True)]
    for cells, centre in zip(maps, task.centres[flawed], strict=True):
        peak = np.add(np.unravel_index(cells.argmax(), cells.shape), 0.5) * images.shape[1:3] / cells.shape
        hits.append(np.hypot(*(peak - centre)) <= NEAR)

    def log_odds(pictures):
        own = classifier.predict_proba(np.stack(pictures))[np.arange(len(pictures)), labels[: len(pictures)]]
        return np.log(own.clip(1e-12) / (1 - own).clip(1e-12))

    pairs = list(zip(images[:HIDDEN_IMAGES], maps, strict=False))
    hottest, random = (
        np.abs(log_odds(images[:HIDDEN_IMAGES]) - log_odds(hidden)).mean()
        for hidden in ([hide(*pair) for pair in pairs], [hide(a, rng.random(b.shape)) for a, b in pairs])
    )
    return [np.mean(hits), hottest, random]


def measure(args, name, seed):
    task = TASKS[name](args, seed)
    train, test = np.split(task.images, [task.labelled])
    if args.model:
        model = gemel.load(args.model)
    else:
        model = cached_model(args.runs / f"{name} {seed}", train, steps=args.steps, threads=args.threads)
    beside = {"published": args.published} if args.published else {}
    classifier = gemel.Classifier(model, threads=args.threads, **beside).fit(
        train, task.labels[: task.labelled]
    )
    accuracy = classifier.score(test, task.labels[task.labelled :])
    return [accuracy, *(judge_maps(classifier, task, np.random.default_rng(seed)) if args.maps else ())]


def print_scores(scores):
    """By task and draw: the accuracy, and then any figures from `judge_maps`."""
    rows = []
    for name, draws in scores.items():
        found = np.transpose(draws)
        rows.append((name, *map(format_percent, found[:2]), *(f"{each.mean():.2f}" for each in found[2:])))
    header = ("Task", "Accuracy", f"Peak within {NEAR} pixels", "Hottest tenth hidden", "A random tenth")
    print_table("Per cent ± standard error, and the change in log-odds", header[: len(rows[0])], rows)


def main():
    parser = Parser(__doc__, threads=1)
    parser.add_argument("--steps", type=int, default=1, help="of pretraining")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(3))
    parser.add_argument("--only", nargs="+", default=TASKS, choices=TASKS)
    parser.add_argument("--model", default="", help="hf:NAME, in the place of gemel's own")
    parser.add_argument("--published", default="", help="auto or hf:NAME, beside gemel's own")
    parser.add_argument("--no-maps", dest="maps", action="store_false", help="measure the accuracy alone")
    args, scores = parser.parse(), {}
    args.runs = args.cache / f"flaws-{args.steps}-steps"
    for name in args.only:
        models = [args.model or "own", args.published, "maps" * args.maps]
        title = " ".join([name, *(each.rpartition("/")[2] for each in models if each)])
        scores[name] = [
            cached_json(args.runs / f"{title} {at}.json", measure, args, name, at) for at in args.seeds
        ]
    print_scores(scores)
    print_machine()


if __name__ == "__main__":
    main()
