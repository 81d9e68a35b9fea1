import numpy as np
import pytest
from scipy import sparse

from gemel import Classifier
from gemel.classify import naive_bayes


@pytest.fixture(scope="module")
def rare_words(make_language):
    """A model, labels and a pile of a language with many words, and texts of a topic's words that are new."""
    language = make_language(words=400)
    texts, labels = language.draw(24, on_topic=0.7)
    labelled = set(" ".join(texts).split())
    unknown = [[word for word in topic if word not in labelled] for topic in language.words[:-1]]
    rng, truth = np.random.default_rng(0), np.arange(150) % 3
    new = [" ".join(rng.choice(unknown[label], 2)) for label in truth]
    return language.model(signal=1.5), (texts, labels), language.draw(900, 2, on_topic=0.7)[0], (new, truth)


def test_rare_words_are_learned_from_the_pile(rare_words, monkeypatch):
    model, few, pile, new = rare_words
    counted = Classifier(model, unlabelled=pile, threads=1).fit(*few).score(*new)
    monkeypatch.setattr(naive_bayes, "SHARE", 0)
    assert counted > Classifier(model, unlabelled=pile, threads=1).fit(*few).score(*new) + 0.05


def test_the_rarest_ngrams_do_not_enlarge_the_saved_classifier(rare_words, monkeypatch, tmp_path):
    model, few, pile, _ = rare_words
    sizes = []
    for columns in (50_000, 500):
        monkeypatch.setattr(naive_bayes, "MOST_COLUMNS", columns)
        Classifier(model, unlabelled=pile, threads=1).fit(*few).save(folder := tmp_path / str(columns))
        sizes.append(sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()))
    assert sizes[1] < sizes[0] - 50_000


def test_a_row_of_the_pile_does_not_vouch_for_its_own_guess():
    # Rows 0 and 1 are guessed to be of class 0, and rows 2 and 3 of class 1. Only row 0 has the last n-gram.
    block = sparse.csr_array(np.float32([[1, 0, 1], [1, 0, 0], [0, 1, 0], [0, 1, 0]]))
    logits, labelled = np.float32([[1, 1, 0, 0], [0, 0, 1, 1]]), {"words": block[[1, 2]]}
    weights, _ = naive_bayes.fit_naive_bayes({"words": block}, np.arange(4), logits, labelled, np.arange(2))
    assert (weights["words"] > 0).tolist() == [[True, False], [False, True], [False, False]]
