import numpy as np
import pytest
import torch

import gemel
from gemel.model import as_model
from gemel.neural.finetune import make_trainable


@pytest.fixture(scope="module")
def models(pile, pile_model, pan_model, tiny_bert):
    options = {"width": 16, "ngrams": True}
    spelling = gemel.pretrain(pile.texts, recipe="dissertation-words-jaccard", options=options, steps=3)
    named = {"table": pile_model, "spelling": spelling, "gru": pan_model, "hf": tiny_bert}
    options = {"width": 16, "positives": "spans"}
    named["words"] = gemel.pretrain(pile.texts, recipe="dissertation-st", options=options, steps=3)
    return named | {"joined": as_model([pile_model, pan_model])}


@pytest.mark.parametrize("name", ["table", "spelling", "gru", "words", "hf", "joined"])
def test_what_is_trained_is_what_encodes(models, pile, name):
    word, start = pile.topics[0][0], models[name].encoder
    texts = [pile.texts[0], "", f"{word}s {word} {word} {word}s", " ".join(pile.texts[:9]), "§§", word]
    before, trainable, numbers = start.encode(texts), make_trainable(start, texts).eval(), np.arange(6)[::-1]
    with torch.no_grad():
        for parameter in trainable.parameters():
            parameter.mul_(1 + 0.3 * torch.cos(torch.arange(parameter.numel())).reshape(parameter.shape))
        vectors = trainable(trainable.draw(numbers.copy(), None)).numpy()
        blank = trainable(trainable.draw(np.array([1]), np.random.default_rng(0)))
    assert np.allclose(vectors, trainable.encoder().encode(texts, sublinear_tf=True)[numbers], atol=1e-4)
    assert not np.allclose(trainable.encoder().encode(texts), before, atol=1e-3)
    assert np.array_equal(start.encode(texts), before)
    assert not blank.any()
