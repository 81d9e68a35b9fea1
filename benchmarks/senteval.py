"""SentEval after 60 s on the three large corpora: the cheap probe, and the full protocol for `features`.

python benchmarks/senteval.py --data DIR
"""

from setting import LARGE_CORPORA, corpus_path, note, parser, print_machine, print_table

import gemel
from gemel.evaluation import read_tasks, score_sentences


def main():
    given = parser(__doc__).parse_args()
    print_machine()
    suite, rows = read_tasks(given.data / "text" / "senteval"), []
    paths = [corpus_path(given.data, name) for name in LARGE_CORPORA]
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
