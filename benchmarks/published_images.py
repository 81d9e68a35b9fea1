"""Published image models on the task of images.py, frozen and trained further, beside the recipe images.

They are slow, so they read images at about half their own side, and are scored on a sample.
"""

import setting
from media_setting import cached, cifar, on_a_sample, parser, pretrained, published, started

NAMES, STEPS = ("hf:microsoft/resnet-50#128", "hf:facebook/dinov2-small#112"), 10


def main():
    arguments = started(parser(__doc__, budget=180))
    pile, train, test = cifar(arguments)

    def trained(name, **settings):
        model = pretrained(arguments, name, pile.images, **settings)
        (score,), seconds = cached(
            arguments, f"{name} sample", lambda: setting.timed(lambda: on_a_sample(model.encode, train, test))
        )
        return f"{score:.1f}", f"{model.history.seconds:.0f}", f"{seconds:.0f}"

    rows = [("images", "", *trained("images"))]
    for name in NAMES:
        (frozen,) = published(arguments, name, train, test)
        further = trained(f"{name.rpartition('/')[2]} further", start_from=name, steps=STEPS)
        rows.append((name, f"{frozen:.1f}", *further))
    header = ("Model", "Frozen", "Trained", "Training, s", "Encoding and probing, s")
    setting.print_table("20 labels a class", header, rows)
    setting.print_machine()


if __name__ == "__main__":
    main()
