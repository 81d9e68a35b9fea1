"""Other programs' encoders: gensim, model2vec and published models."""

import re
import tempfile
from contextlib import nullcontext
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import numpy as np
from joblib import cpu_count

from benchmarks.harness.timing import timed

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BERT = "google-bert/bert-base-uncased"
SAMPLED_TOKENS = 6000

# A Chinese character counts as a word, since the texts have no spaces.
WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:'\w+)?")
GENSIM_LINE = 10_000  # gensim cuts a longer line
# The best that are known for the lists of word pairs.
SKIP_GRAM = {"sg": 1, "vector_size": 256, "window": 10, "negative": 5, "sample": 3e-5, "alpha": 0.04}


def split_words(text):
    return WORD.findall(text.lower())


def load_model2vec(name, read_texts, folder):
    """Return the model that model2vec's `distill` makes of `name` by default, as far as the texts need it.

    A pass over a multilingual vocabulary takes ten minutes. So there, a token that no text has takes the
    vector of one in a random sample of such tokens. Only the estimate of the principal components changes.
    """
    from model2vec import StaticModel
    from model2vec.distill import distill, distillation
    from transformers import AutoTokenizer

    to_ids, embed = distillation.turn_tokens_into_ids, distillation.create_embeddings

    def to_needed_ids(tokens, *arguments):
        tokenizer, rng = AutoTokenizer.from_pretrained(name), np.random.default_rng(0)
        needed = {token for text in read_texts() for token in tokenizer.tokenize(text)}
        sample = rng.permutation([token for token in tokens if token not in needed])[:SAMPLED_TOKENS].tolist()
        stand_ins = cycle(sample)
        return to_ids([token if token in needed else next(stand_ins) for token in tokens], *arguments)

    def embed_once(tokenized, **settings):
        places = {ids: place for place, ids in enumerate(dict.fromkeys(map(tuple, tokenized)))}
        return embed(tokenized=list(map(list, places)), **settings)[[places[tuple(ids)] for ids in tokenized]]

    if not folder.exists():
        shortcut = patch.multiple(
            distillation, turn_tokens_into_ids=to_needed_ids, create_embeddings=embed_once
        )
        with shortcut if name == MULTILINGUAL_MINILM else nullcontext():
            distill(name, device="cpu").save_pretrained(folder)
    return StaticModel.from_pretrained(folder)


def time_gensim(kind, texts, passes, **settings):
    """Train gensim's class `kind` from a file, its fastest way. Return the model and its training seconds."""
    import gensim.models

    with tempfile.TemporaryDirectory() as folder:
        with (lines := Path(folder, "lines.txt")).open("w", encoding="utf-8") as file:
            for words in map(split_words, texts):
                for start in range(0, len(words), GENSIM_LINE):
                    print(*words[start : start + GENSIM_LINE], file=file)
        model = getattr(gensim.models, kind)(**{"workers": cpu_count()} | settings)
        model.build_vocab(corpus_file=str(lines))
        totals = {"total_examples": model.corpus_count, "total_words": model.corpus_total_words}
        return model, timed(model.train, corpus_file=str(lines), epochs=passes, **totals)[1]


def gensim_scorer(vectors, similarity="cosine"):
    """Return a scorer of word pairs, as `gemel.evaluation.word_scorer` does for a model."""
    from gemel.vectors.similarity import score_pairs  # the suite also runs on releases that lack it

    def look_up(words):
        nothing = np.full(vectors.vector_size, np.nan)
        return np.array([vectors[w] if w in vectors.key_to_index else nothing for w in map(str.lower, words)])

    def score(a, b):
        left, right = look_up(a), look_up(b)
        return np.where(np.isnan(left + right).any(axis=1), np.nan, score_pairs(similarity, left, right))

    return score
