"""Published image models on the task of few_labels.py, frozen and trained further, beside the recipe images.

They are slow, so they read images at about half their own side, and are scored on a sample.
"""

from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, pretrain_on_budget
from benchmarks.harness.cifar import probe_published, probe_sample, read_cifar
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.harness.timing import timed

NAMES, STEPS = ("hf:microsoft/resnet-50#128", "hf:facebook/dinov2-small#112"), 10


def main():
    args = Parser(__doc__, budget=180, threads=1).parse()
    pile, train, test = read_cifar(args)

    def trained(name, **settings):
        model = pretrain_on_budget(args, name, pile.images, **settings)
        (score,), seconds = cached_json(
            args.runs / f"{name} sample.json", timed, probe_sample, model.encode, train, test
        )
        return f"{score:.1f}", f"{model.history.seconds:.0f}", f"{seconds:.0f}"

    rows = [("images", "", *trained("images"))]
    for name in NAMES:
        (frozen,) = probe_published(args, name, train, test)
        further = trained(f"{name.rpartition('/')[2]} further", start_from=name, steps=STEPS)
        rows.append((name, f"{frozen:.1f}", *further))
    header = ("Model", "Frozen", "Trained", "Training, s", "Encoding and probing, s")
    print_table("20 labels a class", header, rows)
    print_machine()


if __name__ == "__main__":
    main()
