"""The recipe images on CIFAR-100: pretrain on the even classes without labels, then probe the odd ones.

The probe learns from 20 labels a class, in five draws. The recipe's settings were chosen on test images of
the even classes.
"""

import numpy as np

from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, pretrain_on_budget
from benchmarks.harness.cifar import probe_draws, read_cifar
from benchmarks.harness.tables import print_machine, print_table

TAUGHT_SECONDS = 385  # of training; with the teacher's own encoding that is under ten minutes


def main():
    args = Parser(__doc__, budget=180, threads=1).parse()
    pile, train, test = read_cifar(args)
    runs = {
        "images": {},
        "one step": {"steps": 1},
        "with a teacher": {"teacher": "auto", "budget": TAUGHT_SECONDS},
    }

    def measure(name):
        model = pretrain_on_budget(args, name, pile.images, **runs[name])
        return model.history.stages[0].steps, probe_draws(model.encode, train, test)

    rows = []
    for name in runs:
        steps, scores = cached_json(args.runs / f"{name}.json", measure, name)
        rows.append((name, f"{steps:,}", f"{np.mean(scores):.1f}", " ".join(f"{s:.1f}" for s in scores)))
    print_table("20 labels a class", ("Encoder", "Steps", "Accuracy", "Draws"), rows)
    print_machine()


if __name__ == "__main__":
    main()
