import shutil

import numpy as np
import pytest

import gemel


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_vectors_are_those_of_sentence_transformers(published, articles, tmp_path, pooling):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    peer = SentenceTransformer(modules=[Transformer(published[3:]), Pooling(16, pooling)], device="cpu")
    peer.save(str(tmp_path), create_model_card=False)
    texts = [text[: 40 + 9 * i] for i, text in enumerate(articles[:9])]
    expected = peer.encode(texts, normalize_embeddings=True)
    for name in (f"hf:{tmp_path}", published + {"mean": "", "cls": "#first"}[pooling]):
        np.testing.assert_allclose(gemel.load(name).encode(texts), expected, atol=1e-5)


def test_a_long_text_is_read_whole(published, pile):
    first, second = (" ".join(topic) for topic in pile.topics[:2])
    assert gemel.load(published).similarity(f"{first} {first}", f"{first} {second}") < 0.9999


def test_it_trains_further_and_is_saved_whole(
    published, articles, pile, tmp_path, monkeypatch, in_onnxruntime
):
    options = {"network.rate": 0.01, "temperature": 0.2}
    model = gemel.pretrain(
        articles, start_from=published, options=options, steps=60, threads=1, out=tmp_path / "model"
    )
    assert pile.purity(model) > pile.purity(gemel.load(published)) + 0.3
    monkeypatch.setattr("gemel.neural.hub.text.download", None)
    np.testing.assert_array_equal(
        gemel.load(tmp_path / "model").encode(articles[:3]), model.encode(articles[:3])
    )
    with pytest.warns(gemel.GemelWarning, match="38 tokens"):
        np.testing.assert_allclose(in_onnxruntime(model, articles[:3]), model.encode(articles[:3]), atol=1e-4)


def test_frozen_under_a_new_layer_with_masking(published, train):
    model = train(published, {"masked": {}}, network={"frozen": True, "dense": 8}, steps=5)
    weights = (each.encoder.transformer.state_dict().values() for each in (model, gemel.load(published)))
    assert all((a == b).all() for a, b in zip(*weights, strict=True))
    assert model.width == 8


def test_several_models_serve_as_one(published, pile_model, articles, tmp_path):
    from gemel.model import as_model

    both = as_model([pile_model, published])
    both.save(tmp_path / "both")
    each = [model.similarity(*articles[:2]) for model in (pile_model, gemel.load(published))]
    assert gemel.load(tmp_path / "both").similarity(*articles[:2]) == pytest.approx(np.mean(each), abs=1e-5)


def test_a_folder_that_holds_no_model(tmp_path):
    with pytest.raises(gemel.GemelError, match="Cannot open hf:"):
        gemel.load(f"hf:{tmp_path}")


def test_a_model_that_asks_for_lower_case_gets_it(published, pile, tmp_path):
    from transformers import AutoTokenizer

    shutil.copytree(published[3:], tmp_path, dirs_exist_ok=True)
    AutoTokenizer.from_pretrained(tmp_path, do_lower_case=False).save_pretrained(tmp_path)
    word = pile.topics[0][0]
    assert gemel.load(f"hf:{tmp_path}").similarity(word, word.upper()) < 0.9999
    (tmp_path / "modules.json").write_text(
        '[{"type": "sentence_transformers.models.Transformer", "path": ""}]'
    )
    (tmp_path / "sentence_bert_config.json").write_text('{"do_lower_case": true}')
    assert gemel.load(f"hf:{tmp_path}").similarity(word, word.upper()) == pytest.approx(1)
