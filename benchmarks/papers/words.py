"""Tables 3.17 to 3.25 of Bryan's dissertation at equal time, on wikipedia-en.

gensim has no time budget, so a short trial finds the share of the corpus or the passes that fill the time.
"""

from functools import partial

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import WORD_LISTS, corpus_path, read_corpus, read_senteval, read_word_lists
from benchmarks.harness.peers import SKIP_GRAM, gensim_scorer, split_words, time_gensim
from benchmarks.harness.tables import note, print_machine, print_table
from benchmarks.harness.timing import timed
from gemel.evaluation import Cooccurrences, known_to, score_sentences, score_word_pairs, word_scorer

SIMILARITIES = ("cosine", "euclidean", "jaccard", "weighted-jaccard")
SECONDS = 20
TRIAL_SHARE = 0.04


def gensim_at_equal_time(texts, kind):
    def run(passes):
        share = passes / np.ceil(passes)
        settings = SKIP_GRAM | {"vector_size": 300, "window": 5}
        model, seconds = time_gensim(
            kind, texts[: round(share * len(texts))], int(np.ceil(passes)), **settings
        )
        return model.wv, seconds

    passes = TRIAL_SHARE
    for aim in (SECONDS / 4, SECONDS):  # a small sample is thinned differently, so close in twice
        passes *= aim / run(passes)[1]
    return run(passes)


def mean_of_words(vectors):
    def encode(texts):
        known = (
            [vectors.key_to_index[word] for word in split_words(text) if word in vectors.key_to_index]
            for text in texts
        )
        return np.array([vectors.vectors[rows].sum(axis=0) / max(len(rows), 1) for rows in known])

    return encode


def systems(data):
    """Each system's name, seconds of training, scorer of word pairs, and encoder of sentences or None."""
    ours = [(name, f"dissertation-words-{name}", SECONDS, {}) for name in SIMILARITIES]
    ours += [("euclidean, 4 times as long", "dissertation-words-euclidean", 4 * SECONDS, {})]
    ours += [
        (f"jaccard, width {width}", "dissertation-words-jaccard", SECONDS, {"width": width})
        for width in (600, 900)
    ]
    corpus, texts = corpus_path(data, "wikipedia-en"), read_corpus(data, "wikipedia-en")
    for name, recipe, seconds, options in [*ours, ("gemel's `words`", "words", SECONDS, {})]:
        model = gemel.pretrain(corpus, recipe=recipe, budget=seconds, options=options)
        yield name, model.history.seconds, word_scorer(model), None if "," in name else model.encode
    for kind in ("Word2Vec", "FastText"):
        vectors, seconds = gensim_at_equal_time(texts, kind)
        yield f"gensim {kind}", seconds, gensim_scorer(vectors), mean_of_words(vectors)
        yield f"gensim {kind}, by euclidean", seconds, gensim_scorer(vectors, "euclidean"), None
    counted, seconds = timed(Cooccurrences.count, texts, by="sentence")
    for similarity in ("cosine", "dice"):
        yield (
            f"co-occurrence, {similarity}",
            seconds,
            partial(counted.similarity, similarity=similarity),
            None,
        )


def main():
    args = Parser(__doc__).parse()
    print_machine()
    suite, lists = read_senteval(args.data), read_word_lists(args.data)
    scorers, seconds, sentences = {}, {}, {}
    for name, seconds[name], scorers[name], encode in systems(args.data):
        if encode:
            sentences[name] = score_sentences(encode, suite)
        note(f"{name}: {seconds[name]:.0f} s")
    scorers["random numbers"] = lambda a, b: np.random.default_rng(0).normal(0, 0.06, len(a))
    seconds["random numbers"] = 0
    shared = known_to(scorers.values(), lists)
    scores = {name: score_word_pairs(scorer, shared) for name, scorer in scorers.items()}
    print("\nPairs that every system knows:", *(f"{each.name} {len(each.pairs)}" for each in shared))

    def both(agreement):
        return f"{agreement.spearman:.2f} / {agreement.scaled_error:.3f}"

    rows = [
        [name, f"{seconds[name]:.0f}", f"{each.mean_spearman:.3f}", *map(both, each.lists)]
        for name, each in scores.items()
    ]
    print_table("Tables 3.17 to 3.20: Spearman / scaled error", ["", "Seconds", "Mean", *WORD_LISTS], rows)
    subsets = {name: each["men"].subsets for name, each in scores.items()}
    header = ["", *(subset.name for subset in subsets["cosine"])]
    print_table(
        "Tables 3.21 to 3.23: MEN", header, [[name, *map(both, each)] for name, each in subsets.items()]
    )
    rows = [
        [name, *(f"{value:.1f}" for value in (*each.accuracies.values(), each.mean))]
        for name, each in sentences.items()
    ]
    print_table("Tables 3.24 and 3.25: SentEval", ["", *sentences["cosine"].accuracies, "Mean"], rows)


if __name__ == "__main__":
    main()
