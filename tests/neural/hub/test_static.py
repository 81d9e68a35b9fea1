import numpy as np
import pytest
from model2vec import StaticModel
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, StaticEmbedding
from tokenizers import Tokenizer

import gemel


@pytest.fixture
def tokeniser(published):
    return Tokenizer.from_file(f"{published[3:]}/tokenizer.json")


@pytest.fixture
def texts(articles):
    return [f"Unheard-of {text}" for text in articles[:5]]


def test_gemels_own_export_opens_again(pile_model, texts, tmp_path):
    gemel.export(pile_model, "sentence-transformers", tmp_path / "export")
    vectors = gemel.load(f"hf:{tmp_path / 'export'}").encode(texts)
    np.testing.assert_allclose(vectors, pile_model.encode(texts), atol=1e-5)


@pytest.mark.parametrize("quantised", [False, True])
def test_vectors_are_those_of_model2vec(tokeniser, texts, tmp_path, quantised):
    rng, count = np.random.default_rng(0), tokeniser.get_vocab_size()
    vectors = rng.integers(-99, 99, (count, 8)).astype(np.int8 if quantised else np.float32)
    shared = {"weights": rng.random(count), "token_mapping": rng.integers(9, size=count)} if quantised else {}
    peer = StaticModel(vectors[:9] if quantised else vectors, tokeniser, normalize=True, **shared)
    peer.save_pretrained(tmp_path / "peer")
    gemel.load(f"hf:{tmp_path / 'peer'}").save(tmp_path / "saved")
    np.testing.assert_allclose(gemel.load(tmp_path / "saved").encode(texts), peer.encode(texts), atol=1e-5)


def test_vectors_are_those_of_a_static_embedding(tokeniser, texts, tmp_path):
    peer = SentenceTransformer(modules=[StaticEmbedding(tokeniser, embedding_dim=8)], device="cpu")
    peer.save(str(tmp_path), create_model_card=False)
    expected = peer.encode(texts, normalize_embeddings=True)
    np.testing.assert_allclose(gemel.load(f"hf:{tmp_path}").encode(texts), expected, atol=1e-5)
    with pytest.raises(gemel.GemelError, match="cannot be trained further"):
        gemel.pretrain(texts, start_from=f"hf:{tmp_path}", steps=1)
    with pytest.raises(gemel.GemelError, match="no list of whole words"):
        gemel.export(f"hf:{tmp_path}", "word2vec", tmp_path / "words.txt")
    peer.append(Dense(8, 4))
    peer.save(str(tmp_path), create_model_card=False)
    with pytest.raises(gemel.GemelError, match="module Dense after a static table"):
        gemel.load(f"hf:{tmp_path}")
