import random

import pytest

import gemel
from gemel import Recipe


@pytest.fixture(scope="session")
def people(pile):
    """80 sets of 3 to 12 short texts. A third of a set's texts have its topic, the rest a common one."""
    draw = random.Random(0)

    def text(topic):
        return " ".join(draw.choices(pile.topics[topic], k=draw.randint(2, 6)))

    sets = [[text(3 if at % 3 else row % 3) for at in range(draw.randint(3, 12))] for row in range(80)]
    return sets, ["abc"[row % 3] for row in range(80)]


@pytest.fixture(scope="session")
def pan_model(pile):
    options = {"width": 16, "min_count": 1, "precision": "float32", "positives": "spans"}
    return gemel.pretrain(pile.texts, recipe=Recipe.load("pan-2019"), options=options, steps=20, threads=1)


@pytest.fixture(scope="session")
def tiny_bert(pile, tmp_path_factory):
    import torch
    import transformers

    folder, words = tmp_path_factory.mktemp("bert"), sum(pile.topics, ["[PAD]", "[UNK]", "[CLS]", "[SEP]"])
    transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=20, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return gemel.load(f"hf:{folder}")
