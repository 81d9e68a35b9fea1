"""Tables 3.43 to 3.47 of Bryan's dissertation, with Doc2Vec, all at equal time.

Each system trains on news-en and is scored by SentEval's cheap probe.
"""

import numpy as np

from benchmarks.harness.arguments import Parser
from benchmarks.harness.cache import cached_json, pretrain_on_budget
from benchmarks.harness.data import corpus_path, pos_options, read_corpus, read_senteval
from benchmarks.harness.peers import split_words, time_gensim
from benchmarks.harness.tables import note, print_machine, print_table
from gemel.evaluation import measure_feature_use, score_sentences

RECIPES = {
    "S, cosine": "dissertation-sentences-cosine",
    "S+T": "dissertation-st",
    "S+T+M": "dissertation-stm",
    "S+T+M+PT": "dissertation-stm-pos",
    "S+T+M+PT, learned": "dissertation-stm-pos-learned",
    "SkipThought": "dissertation-skipthought",
    "QuickThought": "dissertation-quickthought",
    "S, euclidean": "dissertation-sentences-euclidean",
    "S, Jaccard": "dissertation-sentences-jaccard",
    "S, weighted Jaccard": "dissertation-sentences-weighted-jaccard",
    "Same-document negatives": "dissertation-same-document",
    "Hybrid": "dissertation-hybrid",
    "S+T+M, self-attention": "dissertation-self-attention",
}
# One recipe of each kind of layers is also scored with those layers untrained.
CONTROLS = ("S, cosine", "S+T+M")
DOC2VEC = {"dm": 0, "vector_size": 256, "negative": 5, "sample": 1e-4, "alpha": 0.05}
INFERENCE_PASSES, RANKED_TEXTS = 20, 5000


def doc2vec(args):
    """PV-DBOW for as many passes as fit the time, going by a tenth of the texts."""

    def trained(texts, passes):
        return time_gensim("Doc2Vec", texts, passes, workers=args.threads, **DOC2VEC)

    texts = read_corpus(args.data, "news-en")
    model, seconds = trained(texts, max(1, round(args.budget / (10 * trained(texts[::10], 1)[1]))))
    note(f"Doc2Vec trained for {seconds:.0f} s")
    return lambda texts: np.array(
        [model.infer_vector(split_words(t), epochs=INFERENCE_PASSES) for t in texts]
    )


def pretrain_on_news(args, recipe):
    """Return the cached model of a recipe, trained on news-en for the whole budget."""
    options = {"stop_on_collapse": False} | pos_options(args.data, recipe)
    return pretrain_on_budget(args, recipe, corpus_path(args.data, "news-en"), recipe=recipe, options=options)


def main():
    args = Parser(__doc__, budget=120, threads=1).parse()
    print_machine()
    suite, folder = read_senteval(args.data), args.runs / "senteval"

    def row(name, encode, similarity="cosine", steps=""):
        vectors = encode(list(suite.texts))
        scores = score_sentences(lambda _: vectors, suite, similarity=similarity, threads=args.threads)
        numbers = [*scores.accuracies.values(), scores.mean, scores.stsb.spearman or 0]
        rank = measure_feature_use(vectors[:: len(vectors) // RANKED_TEXTS]).effective_rank
        return [name, *(f"{number:.1f}" for number in numbers), f"{rank:.0f}", steps]

    def rows(name):
        if name == "Doc2Vec":
            return [row(name, doc2vec(args))]
        model = pretrain_on_news(args, RECIPES[name])
        own = row(name, model.encode, model.encoder.similarity, f"{model.history.stages[-1].steps:,}")
        if name not in CONTROLS:
            return [own]
        return [row(f"{name}, layers untrained", model.untrained(keep_table=True).encode), own]

    systems = (cached_json(folder / f"{name}.json", rows, name) for name in (*RECIPES, "Doc2Vec"))
    header = ["", *(task.name for task in suite.tasks[:-1]), "Mean", "STS-B", "Rank", "Steps"]
    print_table("SentEval at equal time", header, [row for rows in systems for row in rows])


if __name__ == "__main__":
    main()
