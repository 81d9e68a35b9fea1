"""Sets of scans: outcomes (table 4.6), bags of CIFAR-100 images (table 4.5), and heat maps on planted marks.

The bags use the model that few_labels.py leaves in the same cache, or pretrain it.
"""

from argparse import Namespace
from dataclasses import asdict, dataclass
from functools import cache

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, cached_model, pretrain_on_budget
from benchmarks.harness.cifar import read_cifar
from benchmarks.harness.data import unpack
from benchmarks.harness.tables import format_percent, print_machine, print_table
from benchmarks.images.flaws import judge_maps, plant_marks, print_scores
from gemel.classify import FeatureCache, fit_head
from gemel.data import Dataset, as_dataset, load_dataset
from gemel.evaluation import assess

MACULAR, HANNOVER, KERMANY = "oct_macular_hole", "cxr_hannover_visits", "oct_kermany_sample"
BASELINE = ("age", "sex", "pseudophakic", "mh_duration", "elevated_edge", "mh_size", "va_baseline")
LABORATORY = ("sex", "crp", "d_dimer", "ldh", "lymphocytes", "neutrophils", "pco2", "po2")
BAG, BAGS, MERGES = 8, 200, ("mean", "minmax", "attention", "auto")
DRAWS = 3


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


def scan_model(args, name):
    """Pretrained on every scan of the data, without labels."""
    paths = [row["path"] for row in unpack(args, name)]
    folder = args.runs / f"{name} {args.scan_budget:g} s"
    return cached_model(folder, paths, budget=args.scan_budget, threads=args.threads)


def outcomes(args, cohort):
    unpack(args, cohort.data)
    reading = gemel.Reading(set="patient", visit=cohort.visit)
    rows = load_dataset(args.cache / cohort.data, reading=reading, until=cohort.until)
    model = scan_model(args, cohort.pretrained_on)
    classifier = gemel.Classifier(model, meta=cohort.meta, threads=args.threads)
    found = assess(classifier, rows, positive=cohort.positive, repeats=args.rounds)
    return {
        found.titles[system]: [asdict(each.auroc), asdict(found.scores[system].accuracy)]
        for system, each in found.diagnoses.items()
    }


@cache
def bag_setting(**settings):
    args = Namespace(**settings)
    pile, *parts = read_cifar(args)
    model = pretrain_on_budget(args, "images", pile.images)
    listed = [(as_dataset(list(part.images)).items, part.labels) for part in parts]
    return model, listed  # the encoder keeps the vectors of these items


def draw_bags(items, labels, wanted, rng):
    """Every second bag holds one image of the `wanted` class; and that image's place in each of those."""
    bags, places = (
        rng.choice(np.flatnonzero(labels != wanted), (BAGS, BAG)),
        rng.integers(BAG, size=BAGS // 2),
    )
    held = rng.permutation(np.flatnonzero(labels == wanted))
    bags[np.arange(1, BAGS, 2), places] = np.resize(held, BAGS // 2)
    return Dataset.from_sets([[items[number] for number in bag] for bag in bags], "image"), places


def bags(args, wanted):
    """For each merge: the accuracy, and the share of positive bags found and rightly explained."""
    model, listed = bag_setting(**{name: each for name, each in vars(args).items() if name != "only"})
    (train, _), (test, places) = (draw_bags(*part, wanted, np.random.default_rng(wanted)) for part in listed)
    holds, scores = np.arange(BAGS) % 2, {}
    for merge in MERGES:
        config = gemel.Classifier(merge=merge, threads=args.threads).check_parameters(train)
        features = FeatureCache(model, train, merge=merge if config.finetune is None else "auto")
        head = fit_head(features, holds[:, None], config)
        reasons = head.explain(test.take(range(1, BAGS, 2)), 0, 1)
        named = [
            each.prediction and each.items[0].index == at for each, at in zip(reasons, places, strict=True)
        ]
        scores[merge] = np.mean(head.predict(test)[0].predicted == holds), np.mean(named)
    return scores


def marks(args, seed):
    """The classifier's accuracy on planted marks, and what `judge_maps` finds."""
    task = plant_marks(args, seed)
    (train, test), (labels, truth) = (np.split(each, [task.labelled]) for each in (task.images, task.labels))
    classifier = gemel.Classifier(scan_model(args, MACULAR), threads=args.threads).fit(train, labels)
    return [classifier.score(test, truth), *judge_maps(classifier, task, np.random.default_rng(seed))]


def print_bags(args):
    found = [cached_json(args.runs / f"bags {at}.json", bags, args, at) for at in range(args.classes)]
    scores = {merge: np.array([each[merge] for each in found]).T for merge in MERGES}
    rows = [
        (merge, format_percent(right), format_percent(right - scores["mean"][0]), format_percent(named))
        for merge, (right, named) in scores.items()
    ]
    title = f"Bags of {BAG}, per cent over {len(found)} classes ± standard error; chance names {1 / BAG:.1%}"
    print_table(title, ("Merge", "Accuracy", "Over mean", "Found, and the image named"), rows)


def main():
    parser, parts = Parser(__doc__, budget=180, threads=1), [*COHORTS, "marks", "bags"]
    parser.add_argument("--scan-budget", type=float, default=60, help="seconds of pretraining on scans")
    parser.add_argument("--rounds", type=int, default=5, help="of cross-validation by patient")
    parser.add_argument("--classes", type=int, default=20, help="that bags are made for")
    parser.add_argument("--only", nargs="+", default=parts, choices=parts)
    args = parser.parse()
    for name in (name for name in COHORTS if name in args.only):
        title = f"{name}, {args.scan_budget:g} s on scans, {args.rounds} rounds"
        scores = cached_json(args.runs / f"{title}.json", outcomes, args, COHORTS[name])
        rows = [
            (system, *("{value:.3f} ({low:.2f} to {high:.2f})".format(**each) for each in pair))
            for system, pair in scores.items()
        ]
        print_table(title, ("", "AUROC", "Accuracy"), rows)
    if "marks" in args.only:
        name = f"marks {args.scan_budget:g} s"
        found = [cached_json(args.runs / f"{name} {seed}.json", marks, args, seed) for seed in range(DRAWS)]
        print_scores({"marks": found})
    if "bags" in args.only:
        print_bags(args)
    print_machine()


if __name__ == "__main__":
    main()
