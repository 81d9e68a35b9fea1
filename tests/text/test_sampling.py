import numpy as np
import pytest

from gemel.text import sampling
from gemel.text.sampling import Reservoir, sample_texts


def test_the_sample_is_even_and_bounded(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 400)
    texts = [f"{n:05}" for n in range(10_000)]
    kept = [int(text) for text in sample_texts(texts, 0)]
    assert len(kept) == 400
    assert np.histogram(kept, 4, (0, 10_000))[0] == pytest.approx([100] * 4, abs=25)
    monkeypatch.setattr(sampling, "MOST_CHARACTERS", 500)
    assert len(sample_texts(texts, 0)) == 100


def test_a_long_text_is_sampled_in_pieces(monkeypatch):
    monkeypatch.setattr(sampling, "LONGEST", 4)
    assert sorted(sample_texts(["abcdefghij", "ij"], 0)) == ["abcd", "efgh", "ij"]


def test_sets_are_kept_whole_however_their_texts_are_ordered(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 5)
    reservoir = Reservoir(0)
    for number in range(60):
        reservoir.add_to_set(number % 20, str(number % 20))
    assert [(len(texts), len(set(texts))) for texts in reservoir.sets()] == [(3, 1)] * 5
