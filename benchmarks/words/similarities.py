"""Each similarity and loss on word pairs; bits against floats; character n-grams. All on wikipedia-en.

Each loss gets a short run, scored on every second pair. The default loss, logistic, then gets 60 s at most.
The scores rest on other word pairs than those of speed.py, so the two scripts' are not comparable.
"""

from dataclasses import replace

import numpy as np

import gemel
from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import corpus_path, read_word_lists
from benchmarks.harness.tables import note, print_machine, print_table
from benchmarks.harness.timing import count_seconds
from gemel.evaluation import known_to, score_word_pairs, word_scorer
from gemel.table.encoder import TableEncoder
from gemel.vectors.similarity import score_matrix

SIMILARITIES = ("cosine", "euclidean", "jaccard", "weighted-jaccard")
LOSSES = ("logistic", "pair", "triplet")
SHORT, EQUAL, LONG = 3, 20, 60
SHOWN_WORDS = ("an", "tell", "dog", "bought", "browser")  # the dissertation's


def as_bits(model):
    old = model.encoder
    settings = old.settings.model_copy(update={"bits": True})
    return replace(
        model, encoder=TableEncoder.from_rows(old.tokeniser, settings, old.similarity, old.rows, old.counts)
    )


def misspellings_found(model):
    """Of 500 frequent long words with two letters swapped, the share that have it in their ten nearest."""
    names, vectors = model.word_vectors
    numbers = [number for number, word in enumerate(names) if len(word) >= 8 and word[4] != word[5]][:500]
    queries = model.encode([word[:4] + word[5] + word[4] + word[6:] for word in (names[n] for n in numbers)])
    scores = score_matrix(model.encoder.similarity, queries, vectors)
    ranks = (scores >= scores[np.arange(len(numbers)), numbers][:, None]).sum(axis=1)
    return np.mean(ranks <= 10)


def spearman(model, lists):
    return score_word_pairs(word_scorer(model), lists).mean_spearman


def million_pairs_a_second(model):
    vectors = model.word_vectors[1][:20_000]
    return 1 / min(
        count_seconds(score_matrix, model.encoder.similarity, vectors[:50], vectors) for _ in range(3)
    )


def main():
    args = Parser(__doc__).parse()
    print_machine()
    corpus, lists = corpus_path(args.data, "wikipedia-en"), read_word_lists(args.data)
    half = [replace(each, pairs=each.pairs[::2]) for each in lists]

    def train(seconds, **options):
        return gemel.pretrain(corpus, recipe="words", budget=seconds, options=options)

    rows, models = [], {}
    for similarity in SIMILARITIES:
        short = [f"{spearman(train(SHORT, similarity=similarity, loss=loss), half):.3f}" for loss in LOSSES]
        model = models[similarity] = train(LONG, similarity=similarity)
        long = f"{model.history.seconds:.0f}", f"{spearman(model, lists):.3f}"
        rows.append([similarity, *short, *long, f"{million_pairs_a_second(model):.0f}"])
        note(rows[-1])
    header = ["", *(f"{loss}, {SHORT} s" for loss in LOSSES), "Training, s", "Spearman", "Million pairs/s"]
    print_table("Similarities and losses", header, rows)
    rows = [
        [word, *(", ".join(n.word for n in m.similar(word, 3, min_count=20)) for m in models.values())]
        for word in SHOWN_WORDS
    ]
    print_table("Nearest words", ["", *models], rows)

    rows = []
    for model in (models["jaccard"], train(EQUAL, similarity="jaccard", width=1024)):
        floats, bits = spearman(model, lists), spearman(as_bits(model), lists)
        scores = f"{floats:.3f}", f"{bits:.3f}", f"{bits / floats:.0%}"
        rows.append([model.width, f"{model.history.seconds:.0f}", *scores])
    print_table("Jaccard as bits", ["Width", "Training, s", "Floats", "Bits", "Kept"], rows)

    rows, known = [], known_to([word_scorer(models["cosine"])], lists)
    for ngrams in (False, True):
        model = train(EQUAL, ngrams=ngrams)
        rows.append(
            [str(ngrams).lower(), f"{spearman(model, known):.3f}", f"{misspellings_found(model):.0%}"]
        )
    print_table(f"Character n-grams, {EQUAL} s", ["`ngrams`", "Spearman", "Misspellings found"], rows)


if __name__ == "__main__":
    main()
