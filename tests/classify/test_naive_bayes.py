import numpy as np
import pytest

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
