"""Sets of scans: outcomes (table 4.6), bags of CIFAR-100 images (table 4.5), and heat maps on planted marks.

The bags use the model that images.py leaves in the same cache, or pretrain it.
"""

from argparse import Namespace
from dataclasses import asdict, dataclass, replace
from functools import cache, partial

import numpy as np
import setting
import torch
from media_setting import cached, cifar, parser, pretrained, unpacked
from PIL import Image
from threadpoolctl import threadpool_limits

import gemel
from gemel.data import Sets
from gemel.data.media import as_listing
from gemel.evaluation.classifiers.assessment import assess
from gemel.evaluation.classifiers.examples import read_division

MACULAR, HANNOVER, KERMANY = "oct_macular_hole", "cxr_hannover_visits", "oct_kermany_sample"
BASELINE = ("age", "sex", "pseudophakic", "mh_duration", "elevated_edge", "mh_size", "va_baseline")
LABORATORY = ("sex", "crp", "d_dimer", "ldh", "lymphocytes", "neutrophils", "pco2", "po2")
BAG, BAGS, MERGES = 8, 200, ("mean", "minmax", "attention")
MARKED, MARKED_TESTS, MARK_RADIUS, NEAR, DRAWS = 120, 120, 8, 12, 3


@dataclass(frozen=True)
class Cohort:
    data: str
    pretrained_on: str
    positive: str
    meta: tuple[str, ...] = ()
    visit: str | None = None
    until: str | None = None


COHORTS = {
    "macular": Cohort(MACULAR, MACULAR, "1", BASELINE, "visit"),
    "hannover": Cohort(HANNOVER, HANNOVER, "1", LABORATORY, "visit"),
    "hannover-first": Cohort(HANNOVER, HANNOVER, "1", LABORATORY, "visit", until="0"),
    "kermany": Cohort(KERMANY, MACULAR, "NORMAL"),  # 31 scans are too few to pretrain on
}


def scan_model(arguments, name):
    """Pretrained on every scan of the data, without labels."""
    paths = [row["path"] for row in unpacked(arguments, name)]
    return pretrained(Namespace(**vars(arguments) | {"budget": arguments.scan_budget}), name, paths)


def outcomes(arguments, cohort):
    unpacked(arguments, cohort.data)
    reading = gemel.Reading(set="patient", visit=cohort.visit)
    rows = read_division([arguments.cache / cohort.data], reading, media=True, until=cohort.until).training
    model = scan_model(arguments, cohort.pretrained_on)
    classifier = gemel.Classifier(model, meta=cohort.meta, threads=arguments.threads)
    found = assess(classifier, rows, positive=cohort.positive, repeats=arguments.rounds)
    return {
        found.titles[system]: [asdict(each.auroc), asdict(found.scores[system].accuracy)]
        for system, each in found.diagnoses.items()
    }


class Remembering:
    """An encoder that encodes each image once, however many classifiers ask."""

    def __init__(self, encoder):
        self._encoder, self._vectors = encoder, {}

    def __getattr__(self, name):
        return getattr(self._encoder, name)

    def encode(self, items, sublinear_tf=False):
        new = [item for item in dict.fromkeys(items) if item not in self._vectors]
        self._vectors.update(zip(new, self._encoder.encode(new), strict=True))
        return np.stack([self._vectors[item] for item in items])


@cache
def bag_setting(**settings):
    arguments = Namespace(**settings)
    pile, *parts = cifar(arguments)
    model = pretrained(arguments, "images", pile.images)
    listed = [(as_listing(list(part.images)), part.labels) for part in parts]
    return replace(model, encoder=Remembering(model.encoder)), listed


def bags_of(items, labels, wanted, rng):
    """Every second bag holds one image of the `wanted` class; and that image's place in each of those."""
    bags, places = (
        rng.choice(np.flatnonzero(labels != wanted), (BAGS, BAG)),
        rng.integers(BAG, size=BAGS // 2),
    )
    held = rng.permutation(np.flatnonzero(labels == wanted))
    bags[np.arange(1, BAGS, 2), places] = np.resize(held, BAGS // 2)
    return Sets.of([items[number] for number in bag] for bag in bags), places


def bags(arguments, wanted):
    """For each merge: the accuracy, and the share of positive bags found and rightly explained."""
    model, listed = bag_setting(**{name: each for name, each in vars(arguments).items() if name != "only"})
    (train, _), (test, places) = (bags_of(*part, wanted, np.random.default_rng(wanted)) for part in listed)
    holds, scores = np.arange(BAGS) % 2, {}
    for merge in MERGES:
        predictor = gemel.Classifier(model, merge=merge, threads=arguments.threads).study(train, holds).fit()
        reasons = predictor.explain(test.take(range(1, BAGS, 2)), 0, 1)
        named = [
            each.prediction and each.items[0].index == at for each, at in zip(reasons, places, strict=True)
        ]
        scores[merge] = np.mean(predictor.probabilities(test)[0].argmax(axis=1) == holds), np.mean(named)
    return scores


def marks(arguments, seed):
    """A third of the scans get a bright spot and a third a patch of stripes, anywhere.

    The share of marked test scans on which each map is strongest near the mark, and a random point is.
    """
    rows, rng = unpacked(arguments, MACULAR), np.random.default_rng(seed)
    chosen = rng.permutation(len(rows))[: MARKED + MARKED_TESTS]
    scans = np.stack([np.asarray(Image.open(rows[at]["path"])) for at in chosen])
    side, labels = scans.shape[1], np.arange(len(scans)) % 3
    centres = rng.integers(NEAR, side - NEAR, (len(scans), 2))
    down, across = np.mgrid[:side, :side]
    away = np.hypot(down - centres[:, :1, None], across - centres[:, 1:, None]) / MARK_RADIUS
    added = np.choose(
        labels[:, None, None], [0, 70 * np.exp(-4 * away**2), 30 * (away < 1) * np.sin(1.2 * across)]
    )
    scans = (scans + added).clip(0, 255).astype(np.uint8)
    classifier = gemel.Classifier(scan_model(arguments, MACULAR), threads=arguments.threads)
    classifier.fit(scans[:MARKED], labels[:MARKED])
    tested, hits = MARKED + np.flatnonzero(labels[MARKED:]), []
    for at, explanation in zip(tested, classifier.explain(scans[tested], heat=True), strict=True):
        heat = explanation.items[0].heat
        points = (np.indices(heat.overall.shape).reshape(2, -1).T + 0.5) * side / heat.overall.shape[0]
        near = np.hypot(*(points - centres[at]).T) <= NEAR
        hits.append((near[heat.classes[labels[at]].argmax()], near[heat.overall.argmax()], near.mean()))
    return [*np.mean(hits, axis=0), classifier.score(scans[MARKED:], labels[MARKED:])]


def with_error(shares):
    return f"{100 * np.mean(shares):.1f} ± {100 * np.std(shares, ddof=1) / len(shares) ** 0.5:.1f}"


def print_bags(arguments):
    found = [cached(arguments, f"bags {at}", partial(bags, arguments, at)) for at in range(arguments.classes)]
    scores = {merge: np.array([each[merge] for each in found]).T for merge in MERGES}
    rows = [
        (merge, with_error(right), with_error(right - scores["mean"][0]), with_error(named))
        for merge, (right, named) in scores.items()
    ]
    title = f"Bags of {BAG}, per cent over {len(found)} classes ± standard error; chance names {1 / BAG:.1%}"
    setting.print_table(title, ("Merge", "Accuracy", "Over mean", "Found, and the image named"), rows)


def main():
    arguments, parts = parser(__doc__, budget=180), [*COHORTS, "marks", "bags"]
    arguments.add_argument("--scan-budget", type=float, default=60, help="seconds of pretraining on scans")
    arguments.add_argument("--rounds", type=int, default=5, help="of cross-validation by patient")
    arguments.add_argument("--classes", type=int, default=20, help="that bags are made for")
    arguments.add_argument("--only", nargs="+", default=parts, choices=parts)
    arguments = arguments.parse_args()
    torch.set_num_threads(arguments.threads)
    threadpool_limits(arguments.threads)
    for name in (name for name in COHORTS if name in arguments.only):
        title = f"{name}, {arguments.scan_budget:g} s on scans, {arguments.rounds} rounds"
        scores = cached(arguments, title, partial(outcomes, arguments, COHORTS[name]))
        rows = [
            (system, *("{value:.3f} ({low:.2f} to {high:.2f})".format(**each) for each in pair))
            for system, pair in scores.items()
        ]
        setting.print_table(title, ("", "AUROC", "Accuracy"), rows)
    if "marks" in arguments.only:
        name = f"marks {arguments.scan_budget:g} s"
        found = [
            cached(arguments, f"{name} {seed}", partial(marks, arguments, seed)) for seed in range(DRAWS)
        ]
        header = ("The class's map", "The map for all", "Chance", "The classifier's accuracy")
        title = f"Strongest within {NEAR} pixels of the mark, per cent over {DRAWS} draws ± standard error"
        setting.print_table(title, header, [[*map(with_error, np.transpose(found))]])
    if "bags" in arguments.only:
        print_bags(arguments)
    setting.print_machine()


if __name__ == "__main__":
    main()
