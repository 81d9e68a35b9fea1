"""Tables 3.43 to 3.47 of Bryan's dissertation, with Doc2Vec and `multi-target`, all at equal time.

    python benchmarks/dissertation_sentences.py --data DIR

Each system trains on news-en and is scored by SentEval's cheap probe.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from kept import kept_model, kept_row, parser
from peers import words_of
from setting import corpus, corpus_path, note, print_machine, print_table, timed
from word_peers import write_lines

from gemel.evaluation import read_tasks, score_sentences
from gemel.evaluation.feature_use import feature_use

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
    "`multi-target`": "multi-target",
}
# One recipe of each kind of layers is also scored with those layers untrained.
CONTROLS = ("S, cosine", "S+T+M", "`multi-target`")
DOC2VEC = {"dm": 0, "vector_size": 256, "negative": 5, "sample": 1e-4, "alpha": 0.05}
INFERENCE_PASSES, RANKED_TEXTS = 20, 5000


def doc2vec(given):
    """PV-DBOW for as many passes as fit the time, going by a tenth of the texts."""
    from gensim.models import Doc2Vec

    def trained(texts, passes):
        with tempfile.TemporaryDirectory() as folder:
            lines = str(write_lines(texts, Path(folder) / "lines.txt"))
            model = Doc2Vec(workers=given.threads, **DOC2VEC)
            model.build_vocab(corpus_file=lines)
            totals = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
            return model, timed(lambda: model.train(corpus_file=lines, epochs=passes, **totals))[1]

    texts = corpus(given.data, "news-en")
    model, seconds = trained(texts, max(1, round(given.seconds / (10 * trained(texts[::10], 1)[1]))))
    note(f"Doc2Vec trained for {seconds:.0f} s")
    return lambda texts: np.array([model.infer_vector(words_of(t), epochs=INFERENCE_PASSES) for t in texts])


def pretrained(recipe, given, folder):
    options = {"stop_on_collapse": False}
    if "pos" in recipe:
        options["pos.tags"] = str(given.data / "text" / "pos" / "en_ewt-ud-train.conllu.gz")
    news = corpus_path(given.data, "news-en")
    return kept_model(
        folder / recipe, news, recipe, options=options, budget=given.seconds, threads=given.threads
    )


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=120)
    arguments.add_argument("--threads", type=int, default=1)
    given = arguments.parse_args()
    print_machine()
    suite, folder = read_tasks(given.data / "text" / "senteval"), given.cache / "dissertation-sentences"

    def row(name, encode, similarity="cosine", steps=""):
        vectors = encode(list(suite.texts))
        scores = score_sentences(lambda _: vectors, suite, similarity=similarity, threads=given.threads)
        numbers = [*scores.accuracies.values(), scores.mean, scores.stsb.spearman or 0]
        rank = feature_use(vectors[:: len(vectors) // RANKED_TEXTS]).effective_rank
        return [name, *(f"{number:.1f}" for number in numbers), f"{rank:.0f}", steps]

    def rows(name):
        if name == "Doc2Vec":
            return [row(name, doc2vec(given))]
        model = pretrained(RECIPES[name], given, folder)
        own = row(name, model.encode, model.encoder.similarity, f"{model.history.stages[-1].steps:,}")
        if name not in CONTROLS:
            return [own]
        return [row(f"{name}, layers untrained", model.untrained(keep_table=True).encode), own]

    systems = (kept_row(folder / f"{name}.json", partial(rows, name)) for name in (*RECIPES, "Doc2Vec"))
    header = ["", *(task.name for task in suite.tasks[:-1]), "Mean", "STS-B", "Rank", "Steps"]
    print_table("SentEval at equal time", header, [row for rows in systems for row in rows])


if __name__ == "__main__":
    main()
