"""SentEval after 60 s on the three large corpora: the cheap probe, and the full protocol for `features`."""

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import LARGE_CORPORA, corpus_path, read_senteval
from benchmarks.harness.tables import note, print_machine, print_table
from gemel.evaluation import score_sentences


def main():
    args = Parser(__doc__).parse()
    print_machine()
    suite, rows = read_senteval(args.data), []
    paths = [corpus_path(args.data, name) for name in LARGE_CORPORA]
    features, fast = (gemel.pretrain(paths, recipe=recipe, budget="60s") for recipe in ("features", "fast"))
    for name, model, protocol in [
        ("`features`", features, "probe"),
        ("`features`", features, "full"),
        ("`features`, untrained", features.untrained(), "probe"),
        ("`fast`", fast, "probe"),
    ]:
        scores = score_sentences(model.encode, suite, protocol=protocol)
        numbers = [*scores.accuracies.values(), scores.mean, scores.stsb.spearman]
        rows.append([name, protocol, *(f"{number:.1f}" for number in numbers)])
        note(rows[-1])
    print_table("SentEval", ["", "Protocol", *scores.accuracies, "Mean", "STS-B"], rows)


if __name__ == "__main__":
    main()
