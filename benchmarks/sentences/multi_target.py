"""`multi-target` after ten minutes on the three large corpora, beside two published models, on SentEval.

BERT needs most of an hour for all the texts, so the table that it is in has a sample of each task's rows.
"""

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, cached_model
from benchmarks.harness.data import LARGE_CORPORA, corpus_path, read_senteval
from benchmarks.harness.peers import BERT, MINILM
from benchmarks.harness.senteval import sample_rows
from benchmarks.harness.tables import print_machine, print_table
from gemel.evaluation import score_sentences


def main():
    args = Parser(__doc__).parse()
    print_machine()
    folder, paths = args.cache / "multi-target", [corpus_path(args.data, name) for name in LARGE_CORPORA]
    model = cached_model(folder / "model", paths, recipe="multi-target", budget="10m", threads=None)
    whole = read_senteval(args.data)
    sample = sample_rows(whole)

    def published(name):
        return lambda texts: gemel.load(f"hf:{name}").encode(texts)

    rows = {
        "`multi-target`, probe": (model.encode, whole, "probe"),
        "its layers untrained, probe": (model.untrained(keep_table=True).encode, whole, "probe"),
        "its table alone, probe": (model.table.encode, whole, "probe"),
        "`multi-target`, full": (model.encode, whole, "full"),
        "`multi-target`, full, sample": (model.encode, sample, "full"),
        "all-MiniLM-L6-v2, full, sample": (published(MINILM), sample, "full"),
        "bert-base-uncased, full, sample": (published(BERT), sample, "full"),
    }

    def cells(encode, suite, protocol):
        scores = score_sentences(encode, suite, protocol=protocol)
        numbers = [f"{number:.1f}" for number in (*scores.accuracies.values(), scores.mean)]
        return [*numbers, f"{scores.stsb.spearman:.1f}" if scores.stsb else ""]

    table = [[name, *cached_json(folder / f"{name}.json", cells, *row)] for name, row in rows.items()]
    header = ["", *(task.name for task in sample.tasks), "Mean", "STS-B"]
    print_table("SentEval", header, table)


if __name__ == "__main__":
    main()
