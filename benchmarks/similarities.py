"""Each similarity and loss on word pairs; bits against floats; character n-grams. All on wikipedia-en.

    python benchmarks/similarities.py --data DIR

Each loss gets a short run, scored on every second pair. The default loss, logistic, then gets 60 s at most.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from prepared import Prepared
from setting import corpus, note, parser, print_machine, print_table, timed
from word_peers import PairLists

from gemel.evaluation import word_scorer
from gemel.table.encoder import TableEncoder
from gemel.vectors.similarity import crossed

SIMILARITIES = ("cosine", "euclidean", "jaccard", "weighted-jaccard")
LOSSES = ("logistic", "pair", "triplet")
SHORT, EQUAL, LONG = 3, 20, 60
SHOWN_WORDS = ("an", "tell", "dog", "bought", "browser")  # the dissertation's


def as_bits(model):
    old = model.encoder
    settings = old.settings.model_copy(update={"bits": True})
    return replace(
        model, encoder=TableEncoder.of_rows(old.tokeniser, settings, old.similarity, old.rows, old.counts)
    )


def misspellings_found(model):
    """Of 500 frequent long words with two letters swapped, the share that have it in their ten nearest."""
    names, vectors = model.word_vectors
    numbers = [number for number, word in enumerate(names) if len(word) >= 8 and word[4] != word[5]][:500]
    queries = model.encode([word[:4] + word[5] + word[4] + word[6:] for word in (names[n] for n in numbers)])
    scores = crossed(model.encoder.similarity, queries, vectors)
    ranks = (scores >= scores[np.arange(len(numbers)), numbers][:, None]).sum(axis=1)
    return np.mean(ranks <= 10)


def main():
    given = parser(__doc__).parse_args()
    print_machine()
    texts, lists = corpus(given.data, "wikipedia-en"), PairLists(given.data)
    train = partial(Prepared(texts, "words").train, "words")
    half = lists.every_second()
    rows, models = [], {}
    for similarity in SIMILARITIES:
        short = [half.mean(word_scorer(train(SHORT, similarity=similarity, loss=loss))) for loss in LOSSES]
        model = models[similarity] = train(LONG, similarity=similarity)
        vectors = model.word_vectors[1][:20_000]
        scoring = min(
            timed(lambda m=model, v=vectors: crossed(m.encoder.similarity, v[:50], v))[1] for _ in range(3)
        )
        long = [
            f"{model.history.seconds:.0f}",
            f"{lists.mean(word_scorer(model)):.3f}",
            f"{1 / scoring:.0f}",
        ]
        rows.append([similarity, *(f"{score:.3f}" for score in short), *long])
        note(rows[-1])
    header = [
        "",
        *(f"{loss}, {SHORT} s" for loss in LOSSES),
        "Training, s",
        "Spearman",
        "Million pairs/s",
    ]
    print_table("Similarities and losses", header, rows)
    rows = [
        [word, *(", ".join(n.word for n in m.similar(word, 3, min_count=20)) for m in models.values())]
        for word in SHOWN_WORDS
    ]
    print_table("Nearest words", ["", *models], rows)

    rows = []
    for model in (models["jaccard"], train(EQUAL, similarity="jaccard", width=1024)):
        floats, bits = (lists.mean(word_scorer(each)) for each in (model, as_bits(model)))
        rows.append(
            [
                model.width,
                f"{model.history.seconds:.0f}",
                f"{floats:.3f}",
                f"{bits:.3f}",
                f"{bits / floats:.0%}",
            ]
        )
    print_table("Jaccard as bits", ["Width", "Training, s", "Floats", "Bits", "Kept"], rows)

    rows = []
    for ngrams in (False, True):
        model = train(EQUAL, ngrams=ngrams)
        score = lists.known_to(word_scorer(models["cosine"])).mean(word_scorer(model))
        rows.append([str(ngrams).lower(), f"{score:.3f}", f"{misspellings_found(model):.0%}"])
    print_table(f"Character n-grams, {EQUAL} s", ["`ngrams`", "Spearman", "Misspellings found"], rows)


if __name__ == "__main__":
    main()
