import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Normalize, Pooling, Transformer
from tokenizers import ByteLevelBPETokenizer

import gemel


@pytest.fixture
def texts(articles):
    return [text[: 40 + 9 * i].strip() for i, text in enumerate(articles[:9])]


@pytest.fixture
def copy(published, tmp_path):
    return shutil.copytree(published[3:], tmp_path / "copy")


def check_against(peer, folder, texts):
    """Save `peer`, assert that gemel gives its vectors before and after saving, and return gemel's model."""
    peer.save(str(folder / "peer"), create_model_card=False)
    model = gemel.load(f"hf:{folder / 'peer'}")
    model.save(folder / "saved")
    expected = peer.encode(texts, normalize_embeddings=True)
    for each in (model, gemel.load(folder / "saved")):
        np.testing.assert_allclose(each.encode(texts), expected, atol=1e-5)
    return model


@pytest.mark.parametrize("pooling", ["mean", "cls", "max", "lasttoken"])
def test_vectors_are_those_of_sentence_transformers(published, texts, tmp_path, pooling):
    peer = SentenceTransformer(modules=[Transformer(published[3:]), Pooling(16, pooling)], device="cpu")
    model = check_against(peer, tmp_path, texts)
    if (option := {"mean": "", "cls": "#first"}.get(pooling)) is not None:
        np.testing.assert_allclose(gemel.load(published + option).encode(texts), model.encode(texts))


@pytest.mark.parametrize("pooling", ["mean", "cls", "max"])
def test_dense_modules_and_truncation_follow_the_pooling(published, texts, tmp_path, pooling):
    head = [Dense(16, 12), Normalize(), Dense(12, 10, bias=False, activation_function=None), Normalize()]
    modules = [Transformer(published[3:]), Pooling(16, pooling), *head]
    peer = SentenceTransformer(modules=modules, device="cpu", truncate_dim=8 if pooling == "cls" else None)
    assert check_against(peer, tmp_path, texts).encode_parts(texts[0]).vectors.shape[1] in (8, 10)


@pytest.mark.parametrize("include_prompt", [True, False])
def test_the_default_prompt_is_read_first(published, pile, texts, tmp_path, include_prompt):
    modules = [Transformer(published[3:]), Pooling(16, include_prompt=include_prompt)]
    prompts = {"query": f"{pile.topics[1][0]}. ", "document": "unused "}
    peer = SentenceTransformer(modules=modules, prompts=prompts, default_prompt_name="query", device="cpu")
    check_against(peer, tmp_path, texts)


def test_the_space_after_a_prompt_joins_the_first_word_of_byte_level_tokens(texts, tmp_path):
    learner = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    learner.train_from_iterator(texts, 400, 1, show_progress=False, special_tokens=special)
    learner.save_model(str(tmp_path))
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    transformers.RobertaModel(transformers.RobertaConfig(vocab_size=400, **sizes)).save_pretrained(tmp_path)
    modules, prompts = [Transformer(str(tmp_path)), Pooling(16)], {"query": "query: "}
    peer = SentenceTransformer(modules=modules, prompts=prompts, default_prompt_name="query", device="cpu")
    check_against(peer, tmp_path, texts)


def test_prompt_and_dense_module_are_trained_and_exported(
    published, pile, articles, tmp_path, in_onnxruntime
):
    modules, prompts = [Transformer(published[3:]), Pooling(16), Dense(16, 8)], {"q": f"{pile.topics[1][0]} "}
    peer = SentenceTransformer(modules=modules, prompts=prompts, default_prompt_name="q", device="cpu")
    start = check_against(peer, tmp_path, [pile.topics[0][0]])
    model = gemel.pretrain(articles, start_from=start, options={"network.rate": 1e-4}, steps=2, threads=1)
    vectors = model.encode(articles[:3])
    assert 0 < np.abs(vectors - start.encode(articles[:3])).max() < 0.05
    with pytest.warns(gemel.GemelWarning, match="37 tokens"):
        np.testing.assert_allclose(in_onnxruntime(model, articles[:3]), vectors, atol=1e-4)


def test_a_long_text_is_read_whole(published, pile):
    first, second = (" ".join(topic) for topic in pile.topics[:2])
    assert gemel.load(published).similarity(f"{first} {first}", f"{first} {second}") < 0.9999


def test_it_trains_further_and_is_saved_whole(published, articles, pile, tmp_path, monkeypatch):
    options = {"network.rate": 0.01, "temperature": 0.2}
    model = gemel.pretrain(
        articles, start_from=published, options=options, steps=60, threads=1, out=tmp_path / "model"
    )
    assert pile.purity(model) > pile.purity(gemel.load(published)) + 0.3
    monkeypatch.setattr("gemel.neural.text.published.download", None)
    np.testing.assert_array_equal(
        gemel.load(tmp_path / "model").encode(articles[:3]), model.encode(articles[:3])
    )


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


def test_a_model_that_asks_for_lower_case_gets_it(copy, pile):
    transformers.AutoTokenizer.from_pretrained(copy, do_lower_case=False).save_pretrained(copy)
    word = pile.topics[0][0]
    assert gemel.load(f"hf:{copy}").similarity(word, word.upper()) < 0.9999
    (copy / "modules.json").write_text('[{"type": "sentence_transformers.models.Transformer", "path": ""}]')
    (copy / "sentence_bert_config.json").write_text('{"do_lower_case": true}')
    assert gemel.load(f"hf:{copy}").similarity(word, word.upper()) == pytest.approx(1)


def test_only_weights_that_no_vector_needs_may_be_missing(published, copy, texts):
    weights = {key: each.clone() for key, each in load_file(copy / "model.safetensors").items()}
    weights = {key: each for key, each in weights.items() if "pooler" not in key}
    save_file(weights, copy / "model.safetensors")
    assert np.array_equal(gemel.load(f"hf:{copy}").encode(texts), gemel.load(published).encode(texts))
    name = "encoder.layer.0.output.dense.weight"
    for changed in ({name: torch.zeros(3, 3)}, {}):
        del weights[name]
        save_file(weights := weights | changed, copy / "model.safetensors")
        with pytest.raises(gemel.GemelError, match=f"1 of its weights are missing.*{name}"):
            gemel.load(f"hf:{copy}")


def modules(*names):
    return json.dumps([{"type": f"sentence_transformers.models.{name}", "path": ""} for name in names])


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"model.safetensors": None}, "that it has safetensors"),
        ({"model.safetensors": "cut short"}, "a file is damaged"),
        ({"tokenizer.json": None, "vocab.txt": None}, "tokeniser's files are missing"),
        ({"config.json": None}, "no config.json"),
        ({"config.json": '{"model_type": "unheard-of"}'}, "does not know the architecture unheard-of"),
        ({"config.json": '{"model_type": "t5"}'}, "it has a decoder"),
        ({"config.json": '{"model_type": "wav2vec2"}'}, "neither texts nor images"),
        ({"config.json": '{"model_type": "blip"}'}, "joins several models"),
        ({"modules.json": modules("Transformer", "Pooling", "LSTM")}, "cannot run its module LSTM"),
        ({"modules.json": modules("Router")}, "cannot run its module Router"),
    ],
)
def test_a_model_that_cannot_be_run_is_refused_with_the_reason(copy, files, reason):
    for name, content in files.items():
        (copy / name).unlink(missing_ok=True)
        if content:
            (copy / name).write_text(content)
    with pytest.raises(gemel.GemelError, match=f"Cannot open hf:.*{reason}"):
        gemel.load(f"hf:{copy}")
