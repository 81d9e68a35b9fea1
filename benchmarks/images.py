"""The recipe images on CIFAR-100: pretrain on the even classes without labels, then probe the odd ones.

With --published NAME, also a published model, on the first draw alone.
"""

import numpy as np
import setting
import torch
from media_setting import cached, cifar, few_labels, flat, parser, pretrained, published
from threadpoolctl import threadpool_limits


def main():
    arguments = parser(__doc__, budget=180)
    arguments.add_argument(
        "--published", action="append", default=[], help="such as hf:microsoft/resnet-50#128"
    )
    arguments = arguments.parse_args()
    torch.set_num_threads(arguments.threads)
    threadpool_limits(arguments.threads)
    pile, train, test = cifar(arguments)
    model = pretrained(arguments, "images", pile.images)
    encoders = {
        "images": model.encode,
        "images after one step": pretrained(arguments, "one step", pile.images, steps=1).encode,
        "untrained": model.untrained().encode,
        "pixels": flat,
    }
    scores = {
        name: cached(arguments, name, lambda e=encode: few_labels(e, train, test))
        for name, encode in encoders.items()
    }
    for name in arguments.published:
        scores[name] = published(arguments, name, train, test)
    rows = [
        (name, f"{np.mean(each):.1f}", " ".join(f"{s:.1f}" for s in each)) for name, each in scores.items()
    ]
    title = f"20 labels a class; {model.history.stages[0].steps} steps in {model.history.seconds:.0f} s"
    setting.print_table(title, ("Encoder", "Accuracy", "Draws"), rows)
    setting.print_machine()


if __name__ == "__main__":
    main()
