"""Search real sentences a query at a time, against one matrix-vector product with argpartition.

    python benchmarks/search.py --data DIR --model MODEL

Queries are sentences of documents that the index does not hold. A hit counts towards recall if it scores
as high as the true tenth best, since equal sentences tie. gemel's times include encoding the query.
"""

import argparse
import random
import sys
import time
import warnings
from itertools import chain, islice
from pathlib import Path

import numpy as np

import gemel
from gemel.data import read_texts
from gemel.search.index import EFFORT
from gemel.text.shards import split_sentences

CORPORA = ("wikipedia-en", "news-en", "imdb-unlabelled-en")
K = 10
ROUNDING = 1e-6  # between two ways of adding up one score
WANTED_RECALL, WANTED_SHARE = 0.95, 0.1


def sentences_of(document):
    return [sentence.strip() for sentence in split_sentences(document)]


def timed(search, queries):
    """The answers, and the mean milliseconds of one. The first query also warms up."""
    search(queries[0])
    start = time.perf_counter()
    answers = [search(query) for query in queries]
    return answers, 1000 * (time.perf_counter() - start) / len(queries)


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def megabytes(bundle):
    return sum(array.nbytes for array in bundle.arrays.values()) / 1e6


def peak_memory():
    if sys.platform == "win32":
        return "not measured"
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{peak / (1e9 if sys.platform == 'darwin' else 1e9 / 1024):.1f} GB"


def parse():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="holds text/corpora/NAME.jsonl.gz")
    parser.add_argument("--model", help="a cosine model; by default one is pretrained for 20 s")
    parser.add_argument("--sentences", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=300)
    parser.add_argument("--efforts", type=int, nargs="+", default=[EFFORT // 2, EFFORT, EFFORT * 7 // 4])
    return parser.parse_args()


def main():
    arguments = parse()
    warnings.simplefilter("ignore", gemel.GemelWarning)
    documents = list(read_texts([arguments.data / f"text/corpora/{name}.jsonl.gz" for name in CORPORA]))
    generator = random.Random(0)
    generator.shuffle(documents)
    held_out, documents = documents[: arguments.queries], documents[arguments.queries :]
    model = gemel.load(arguments.model) if arguments.model else gemel.pretrain(documents, budget="20s")
    if model.encoder.similarity != "cosine":
        sys.exit("The baseline is a plain product; give a model that scores by cosine.")
    queries = [generator.choice(sentences_of(document)) for document in held_out]
    queries = [query for query in queries if model.encode(query).any()]
    texts = list(islice(chain.from_iterable(map(sentences_of, documents)), arguments.sentences))

    index = gemel.Index(model)
    encoding = seconds_of(lambda: index.add(texts))
    counting = seconds_of(lambda: index.search("the", by="words"))
    bundle = index.to_bundle()
    vectors, size = bundle.arrays["rows"], megabytes(bundle)

    def plain(vector):
        scores = vectors @ vector
        return scores[np.argpartition(scores, -K)[-K:]].min()

    tenths, baseline = timed(plain, model.encode(queries))
    print(f"{len(texts):,} sentences, {len(queries)} queries, width {model.width}\n")
    print(f"| Search | Recall at {K} | ms a query | Share of the product | Build, s | Arrays, MB |")
    print("|---|---|---|---|---|---|")

    def row(name, recall, milliseconds, build, memory):
        share = milliseconds / baseline
        print(
            f"| {name} | {recall} | {milliseconds:.2f} | {share:.3f} | {build:.0f} | {memory:.0f} |",
            flush=True,
        )

    def by_vectors(name, effort, build, memory):
        answers, milliseconds = timed(lambda query: index.search(query, K, effort=effort), queries)
        pairs = zip(answers, tenths, strict=True)
        recall = np.mean([sum(hit.score >= tenth - ROUNDING for hit in hits) / K for hits, tenth in pairs])
        row(name, f"{recall:.3f}", milliseconds, build, memory)
        return recall >= WANTED_RECALL and milliseconds <= WANTED_SHARE * baseline

    row("float32 product with `argpartition`", "1.000", baseline, encoding, vectors.nbytes / 1e6)
    by_vectors("exact", EFFORT, encoding, size)
    _, milliseconds = timed(lambda query: index.search(query, K, by="words"), queries)
    row("by words", "", milliseconds, counting, megabytes(bundle.parts["words"]))
    build = encoding + seconds_of(lambda: setattr(index, "approximate", True))
    parts = index.to_bundle().parts
    size += megabytes(parts["graph"]) if "graph" in parts else 0
    met = [e for e in arguments.efforts if by_vectors(f"approximate, effort {e}", e, build, size)]
    print(f"\nEfforts with recall {WANTED_RECALL} in a tenth of the product's time: {met or 'none'}.")
    print(f"The default is {EFFORT}. Peak memory of this run: {peak_memory()}.")


if __name__ == "__main__":
    main()
