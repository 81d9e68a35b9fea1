import random

import pytest

import gemel
from gemel import Recipe


@pytest.fixture(scope="session")
def articles(pile):
    """Texts of four sentences, each text on one of the pile's topics."""
    draw = random.Random(0)

    def sentence(topic):
        return " ".join(draw.choices(topic, k=draw.randint(3, 9))).capitalize() + "."

    return [" ".join(sentence(pile.topics[i % 4]) for _ in range(4)) for i in range(400)]


@pytest.fixture(scope="session")
def tags_file(pile, tmp_path_factory):
    """A word's tag is its topic."""
    draw, path = random.Random(0), tmp_path_factory.mktemp("tags") / "tags.conllu"
    tagged = [
        (word, tag)
        for topic, tag in zip(pile.topics, ["NOUN", "VERB", "ADJ", "ADV"], strict=True)
        for word in topic
    ]
    rows = [enumerate(draw.choices(tagged, k=6), 1) for _ in range(200)]
    path.write_text(
        "\n\n".join("\n".join(f"{i}\t{w}\t_\t{t}" + "\t_" * 6 for i, (w, t) in row) for row in rows) + "\n"
    )
    return path


@pytest.fixture(scope="session")
def train(articles):
    """A tiny model of one stage, from a random table."""

    def train(
        encoder="conv", targets=None, similarity="cosine", *, data=None, table=None, network=None, **run
    ):
        stage = {
            "encoder": encoder,
            "similarity": similarity,
            "network": {"width": 16, "rate": 0.01, "precision": "float32", **(network or {})},
            "targets": targets or {"sentences": {"positives": "adjacent", "batch": 32}},
        }
        preparation = {"tokeniser": "words", "min_count": 1, "boilerplate": False}
        recipe = Recipe(preparation=preparation, table={"width": 16, **(table or {})}, stages=[stage])
        return gemel.pretrain(data or articles, recipe=recipe, **{"steps": 40, "threads": 1, **run})

    return train


@pytest.fixture(scope="session")
def published(pile, tmp_path_factory):
    """The name of a tiny BERT with random weights, in a folder."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("bert")
    names = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        ".",
        *(word for topic in pile.topics for word in topic),
    ]
    transformers.BertTokenizer(vocab={name: i for i, name in enumerate(names)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(names), max_position_embeddings=40, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return f"hf:{folder}"


@pytest.fixture
def in_onnxruntime(tmp_path):
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    def encode(model, texts):
        gemel.export(model, "onnx", tmp_path / "onnx")
        encodings = Tokenizer.from_file(str(tmp_path / "onnx/tokenizer.json")).encode_batch(texts)
        inputs = {
            "input_ids": [each.ids for each in encodings],
            "attention_mask": [each.attention_mask for each in encodings],
        }
        session = onnxruntime.InferenceSession(tmp_path / "onnx/model.onnx")
        return session.run(None, {name: np.array(each) for name, each in inputs.items()})[0]

    return encode
