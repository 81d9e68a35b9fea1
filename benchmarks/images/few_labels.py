"""The recipe images on CIFAR-100: pretrain on the even classes without labels, then probe the odd ones."""

import numpy as np

from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, pretrain_on_budget
from benchmarks.harness.cifar import probe_draws, read_cifar
from benchmarks.harness.tables import print_machine, print_table


def main():
    args = Parser(__doc__, budget=180, threads=1).parse()
    pile, train, test = read_cifar(args)
    model = pretrain_on_budget(args, "images", pile.images)
    encoders = {
        "images": model.encode,
        "images after one step": pretrain_on_budget(args, "one step", pile.images, steps=1).encode,
        "untrained": model.untrained().encode,
    }
    scores = {
        name: cached_json(args.runs / f"{name}.json", probe_draws, encode, train, test)
        for name, encode in encoders.items()
    }
    rows = [
        (name, f"{np.mean(each):.1f}", " ".join(f"{s:.1f}" for s in each)) for name, each in scores.items()
    ]
    title = f"20 labels a class; {model.history.stages[0].steps} steps in {model.history.seconds:.0f} s"
    print_table(title, ("Encoder", "Accuracy", "Draws"), rows)
    print_machine()


if __name__ == "__main__":
    main()
