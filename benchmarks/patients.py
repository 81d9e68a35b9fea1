"""Sets of scans: bags of CIFAR-100 images (table 4.5), and outcomes from scans and metadata (table 4.6).

The bags use the model that images.py has left in the same cache.
"""

from dataclasses import asdict, replace

import numpy as np
import setting
import torch
from media_setting import cached, cifar, parser, pretrained, unpacked
from threadpoolctl import threadpool_limits

import gemel
from gemel.evaluation.classifiers.assessment import assess
from gemel.evaluation.classifiers.examples import read_division
from gemel.read.media import MediaReading, as_listing

BAG, BAGS, WANTED, MERGES = 8, 200, range(0, 50, 20), ("mean", "minmax", "attention")
STUDIES = {
    "oct_macular_hole": (
        "age",
        "sex",
        "pseudophakic",
        "mh_duration",
        "elevated_edge",
        "mh_size",
        "va_baseline",
    ),
    "cxr_hannover_visits": ("sex", "crp", "d_dimer", "ldh", "lymphocytes", "neutrophils", "pco2", "po2"),
}


class Remembering:
    """An encoder that encodes each image once, however many classifiers ask."""

    def __init__(self, encoder):
        self._encoder, self._vectors = encoder, {}

    def __getattr__(self, name):
        return getattr(self._encoder, name)

    def encode(self, items, damped=False):
        new = [item for item in items if item not in self._vectors]
        self._vectors.update(zip(new, self._encoder.encode(new), strict=True))
        return np.stack([self._vectors[item] for item in items])


def bags_of(items, labels, wanted, rng):
    """Every second bag holds one image of the `wanted` class; and that image's place in each of those."""
    bags = rng.choice(np.flatnonzero(labels != wanted), (BAGS, BAG))
    places = rng.integers(BAG, size=BAGS // 2)
    bags[np.arange(1, BAGS, 2), places] = np.resize(
        rng.permutation(np.flatnonzero(labels == wanted)), BAGS // 2
    )
    return [[items[number] for number in bag] for bag in bags], places


def bags(arguments):
    pile, *parts = cifar(arguments)
    model = pretrained(arguments, "images", pile.images)
    model, holds = replace(model, encoder=Remembering(model.encoder)), np.arange(BAGS) % 2
    listed = [(as_listing(list(part.images)), part.labels) for part in parts]
    scores = {merge: [] for merge in MERGES}
    for wanted in WANTED:
        (train, _), (test, places) = (
            bags_of(*part, wanted, np.random.default_rng(wanted)) for part in listed
        )
        for merge in MERGES:
            classifier = gemel.Classifier(model, merge=merge, threads=arguments.threads).fit(train, holds)
            named = [
                each.prediction == 1 and each.items[0].index == place
                for each, place in zip(classifier.explain(test[1::2], k=1), places, strict=True)
            ]
            scores[merge].append(
                (
                    classifier.score(test, holds),
                    np.mean(named),
                    np.sum(named) / classifier.predict(test[1::2]).sum(),
                )
            )
    return {merge: np.mean(each, axis=0).tolist() for merge, each in scores.items()}


def outcomes(arguments, name):
    unpacked(arguments, name)
    folder = arguments.cache / name
    division = read_division([folder], gemel.Reading(set="patient"), media=MediaReading(visit="visit"))
    classifier = gemel.Classifier(
        pretrained(arguments, name, folder, steps=arguments.steps),
        meta=STUDIES[name],
        threads=arguments.threads,
    )
    return {
        system: asdict(each.auroc) for system, each in assess(classifier, division.training).diagnoses.items()
    }


def main():
    arguments = parser(__doc__, budget=180)
    arguments.add_argument("--steps", type=int, default=5, help="of pretraining on each study's scans")
    arguments.add_argument("--only", nargs="+", default=[*STUDIES, "bags"], choices=[*STUDIES, "bags"])
    arguments = arguments.parse_args()
    torch.set_num_threads(arguments.threads)
    threadpool_limits(arguments.threads)
    for name in (name for name in STUDIES if name in arguments.only):
        scores = cached(arguments, f"{name} {arguments.steps} steps", lambda n=name: outcomes(arguments, n))
        rows = [
            (system, "{value:.3f} ({low:.2f} to {high:.2f})".format(**each))
            for system, each in scores.items()
        ]
        setting.print_table(f"{name}, five repeated splits by patient", ("", "AUROC"), rows)
    if "bags" in arguments.only:
        scores = cached(arguments, "bags", lambda: bags(arguments))
        rows = [(merge, *map("{:.1%}".format, each)) for merge, each in scores.items()]
        header = ("Merge", "Accuracy", "Named, of all positive bags", "of those that were found")
        setting.print_table(f"Bags of {BAG}; chance names {1 / BAG:.1%}", header, rows)
    setting.print_machine()


if __name__ == "__main__":
    main()
