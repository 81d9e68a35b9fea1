"""Search real sentences a query at a time, against one matrix-vector product with argpartition.

Queries are sentences of documents that the index does not hold. A hit counts towards recall if it scores
as high as the true tenth best, since equal sentences tie. gemel's times include encoding the query.
"""

import random
import sys
from itertools import chain, islice

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import LARGE_CORPORA, read_corpus
from benchmarks.harness.tables import note, print_table
from benchmarks.harness.timing import count_seconds, timed
from gemel.search.index import EFFORT
from gemel.text.shards import split_sentences

K = 10
ROUNDING = 1e-6  # between two ways of adding up one score
WANTED_RECALL, WANTED_SHARE = 0.95, 0.1


def split_document(document):
    return [sentence.strip() for sentence in split_sentences(document)]


def time_queries(search, queries):
    """The answers, and the mean milliseconds of one. The first query also warms up."""
    search(queries[0])
    answers, seconds = timed(list, map(search, queries))
    return answers, 1000 * seconds / len(queries)


def megabytes(bundle):
    return sum(array.nbytes for array in bundle.arrays.values()) / 1e6


def peak_memory():
    if sys.platform == "win32":
        return "not measured"
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{peak / (1e9 if sys.platform == 'darwin' else 1e9 / 1024):.1f} GB"


def main():
    parser = Parser(__doc__)
    parser.add_argument("--model", help="a cosine model; by default one is pretrained for 20 s")
    parser.add_argument("--sentences", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=300)
    parser.add_argument("--efforts", type=int, nargs="+", default=[EFFORT // 2, EFFORT, EFFORT * 7 // 4])
    args = parser.parse()
    documents = [text for name in LARGE_CORPORA for text in read_corpus(args.data, name)]
    generator = random.Random(0)
    generator.shuffle(documents)
    held_out, documents = documents[: args.queries], documents[args.queries :]
    model = gemel.load(args.model) if args.model else gemel.pretrain(documents, budget="20s")
    if model.encoder.similarity != "cosine":
        sys.exit("The baseline is a plain product; give a model that scores by cosine.")
    queries = [generator.choice(split_document(document)) for document in held_out]
    queries = [query for query in queries if model.encode(query).any()]
    texts = list(islice(chain.from_iterable(map(split_document, documents)), args.sentences))

    index = gemel.Index(model)
    encoding = count_seconds(index.add, texts)
    counting = count_seconds(lambda: index.search("the", by="words"))
    bundle = index.to_bundle()
    vectors, size = bundle.arrays["rows"], megabytes(bundle)

    def plain(vector):
        scores = vectors @ vector
        return scores[np.argpartition(scores, -K)[-K:]].min()

    tenths, baseline = time_queries(plain, model.encode(queries))
    rows = []

    def row(name, recall, milliseconds, build, memory):
        times = f"{milliseconds:.2f}", f"{milliseconds / baseline:.3f}", f"{build:.0f}"
        rows.append([name, recall, *times, f"{memory:.0f}"])
        note(rows[-1])

    def by_vectors(name, effort, build, memory):
        answers, milliseconds = time_queries(lambda query: index.search(query, K, effort=effort), queries)
        pairs = zip(answers, tenths, strict=True)
        recall = np.mean([sum(hit.score >= tenth - ROUNDING for hit in hits) / K for hits, tenth in pairs])
        row(name, f"{recall:.3f}", milliseconds, build, memory)
        return recall >= WANTED_RECALL and milliseconds <= WANTED_SHARE * baseline

    row("float32 product with `argpartition`", "1.000", baseline, encoding, vectors.nbytes / 1e6)
    by_vectors("exact", EFFORT, encoding, size)
    _, milliseconds = time_queries(lambda query: index.search(query, K, by="words"), queries)
    row("by words", "", milliseconds, counting, megabytes(bundle.parts["words"]))
    build = encoding + count_seconds(setattr, index, "approximate", True)
    parts = index.to_bundle().parts
    size += megabytes(parts["graph"]) if "graph" in parts else 0
    met = [e for e in args.efforts if by_vectors(f"approximate, effort {e}", e, build, size)]
    header = ["Search", f"Recall at {K}", "ms a query", "Share of the product", "Build, s", "Arrays, MB"]
    print_table(f"{len(texts):,} sentences, {len(queries)} queries, width {model.width}", header, rows)
    print(f"\nEfforts with recall {WANTED_RECALL} in a tenth of the product's time: {met or 'none'}.")
    print(f"The default is {EFFORT}. Peak memory of this run: {peak_memory()}.")


if __name__ == "__main__":
    main()
