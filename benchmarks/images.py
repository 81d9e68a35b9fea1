"""The recipe images on CIFAR-100: pretrain on the even classes without labels, then probe the odd ones."""

import numpy as np
import setting
from media_setting import cached, cifar, few_labels, parser, pretrained, started


def main():
    arguments = started(parser(__doc__, budget=180))
    pile, train, test = cifar(arguments)
    model = pretrained(arguments, "images", pile.images)
    encoders = {
        "images": model.encode,
        "images after one step": pretrained(arguments, "one step", pile.images, steps=1).encode,
        "untrained": model.untrained().encode,
    }
    scores = {
        name: cached(arguments, name, lambda e=encode: few_labels(e, train, test))
        for name, encode in encoders.items()
    }
    rows = [
        (name, f"{np.mean(each):.1f}", " ".join(f"{s:.1f}" for s in each)) for name, each in scores.items()
    ]
    title = f"20 labels a class; {model.history.stages[0].steps} steps in {model.history.seconds:.0f} s"
    setting.print_table(title, ("Encoder", "Accuracy", "Draws"), rows)
    setting.print_machine()


if __name__ == "__main__":
    main()
