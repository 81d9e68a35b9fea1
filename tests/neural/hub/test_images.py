import json
from importlib.util import find_spec

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

import gemel

CONFIGS = {
    "resnet": {"embedding_size": 4, "hidden_sizes": [8, 12], "depths": [1, 1]},
    "dinov2": {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2, "patch_size": 16},
}


@pytest.fixture(scope="module", params=CONFIGS)
def hub(request, tmp_path_factory):
    """A tiny model in the hub's layout, and its name."""
    folder = tmp_path_factory.mktemp("published")
    config = transformers.AutoConfig.for_model(request.param, **CONFIGS[request.param])
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    settings = {"size": {"shortest_edge": 64}, "image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.4]}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return model, f"hf:{folder}"


def test_vectors_are_the_models_own(hub, make_gratings):
    (peer, name), images = hub, make_gratings(4, side=64).images
    pixels = torch.tensor((images / 255 - [0.4, 0.5, 0.6]) / [0.2, 0.3, 0.4]).float().permute(0, 3, 1, 2)
    expected = torch.nn.functional.normalize(peer(pixels).pooler_output.flatten(1)).detach()
    assert_allclose(gemel.load(name).encode(images), expected, atol=1e-5)
    assert gemel.load(f"{name}#128").encode_parts(images[0]).grid in ((8, 8), (16, 16))


def test_a_transformer_learns_at_a_tenth_of_the_rate(hub, gratings):
    model = gemel.pretrain(gratings.images, start_from=hub[1], options={"batch": 4, "rate": 0.01}, steps=1)
    trained = model.encoder.network.backbone.model.state_dict()
    moved = max((trained[name] - each).abs().max() for name, each in hub[0].state_dict().items())
    assert moved == pytest.approx(1e-4 if hub[0].config.model_type == "dinov2" else 1e-3, rel=0.1)


@pytest.mark.skipif(find_spec("timm") is not None, reason="timm is installed")
def test_a_model_that_needs_another_library_is_named(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "timm_wrapper", "architecture": "resnet18"}')
    with pytest.raises(gemel.GemelError, match=r"requires the timm library.*choose another"):
        gemel.load(f"hf:{tmp_path}")


@pytest.mark.parametrize("frozen", [True, False])
def test_it_trains_further_and_is_saved_whole(hub, gratings, frozen, tmp_path, monkeypatch):
    options = {"frozen": frozen, "dense": 6, "batch": 4}
    model = gemel.pretrain(gratings.images, start_from=hub[1], options=options, steps=2, out=tmp_path / "m")
    trained = model.encoder.network.backbone.model.state_dict()
    assert all(torch.equal(trained[name], each) for name, each in hub[0].state_dict().items()) == frozen
    monkeypatch.setattr("gemel.neural.hub.images.download", None)
    vectors = gemel.load(tmp_path / "m").encode(gratings.images[:2])
    assert vectors.shape == (2, 6) and np.array_equal(vectors, model.encode(gratings.images[:2]))
