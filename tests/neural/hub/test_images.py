import json
from importlib.util import find_spec

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from PIL import Image
from safetensors.torch import load_file, save_file

import gemel

pytestmark = pytest.mark.filterwarnings("ignore:6 images are too few")

LAYERS = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
VIT = {**LAYERS, "patch_size": 16, "image_size": 64}
CNN = {"hidden_sizes": [8, 12], "depths": [1, 1]}
TOWERS = {"vision_config": VIT, "text_config": {**LAYERS, "vocab_size": 9}}
EFFICIENT = {"width_coefficient": 0.1, "depth_coefficient": 0.1, "hidden_dim": 128, "initializer_range": 0.4}
SQUARE, EDGE = {"height": 64, "width": 64}, {"shortest_edge": 64}
CROP = {"size": {"shortest_edge": 73}, "crop_size": SQUARE}


def pooled(model, pixels):
    return model(pixels).pooler_output.flatten(1)


def class_token(model, pixels):
    model.config.mask_ratio = 0.0
    return model(pixels).last_hidden_state[:, 0]


def image_features(model, pixels):
    features = model.get_image_features(pixels)
    return getattr(features, "pooler_output", features)


# For each family: its settings, its processor's class and settings, and how its library gives a vector.
FAMILIES = {
    "resnet": ({**CNN, "embedding_size": 4}, "ConvNext", {"size": EDGE, "crop_pct": 0.875}, pooled),
    "convnext": ({**CNN, "num_stages": 2}, "ConvNext", {"size": EDGE, "do_normalize": False}, pooled),
    "dinov2": (VIT, "Bit", CROP, pooled),
    "vit": (VIT, "ViT", {"size": SQUARE, "do_rescale": False}, class_token),
    "vit_mae": (VIT, "ViT", {"size": SQUARE}, class_token),
    "beit": (VIT, "DeiT", {**CROP, "size": {"height": 80, "width": 80}}, pooled),
    "clip": ({**TOWERS, "projection_dim": 6}, "CLIP", CROP, image_features),
    "siglip": (TOWERS, "Siglip", {"size": SQUARE}, image_features),
    "mobilenet_v2": ({"depth_multiplier": 0.1, "initializer_range": 0.3}, "MobileNetV2", CROP, pooled),
    "efficientnet": (EFFICIENT, "EfficientNet", {"size": SQUARE, "rescale_offset": True}, pooled),
    "poolformer": ({**CNN, "num_encoder_blocks": 2}, "MobileViT", CROP, None),
}


def save_tiny(family, folder):
    """Write a model with random weights in the hub's layout, and return it."""
    settings, processor, processing, _ = FAMILIES[family]
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **settings)).eval()
    model.save_pretrained(folder)
    colours = {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.4]}
    processing = {"image_processor_type": f"{processor}ImageProcessor", **colours, **processing}
    (folder / "preprocessor_config.json").write_text(json.dumps(processing))
    return model


@pytest.fixture(scope="module")
def images():
    """Wide, tall and square, each with patches of colour that move with any change of crop."""
    rng = np.random.default_rng(0)
    patches = (Image.fromarray(rng.integers(256, size=(6, 6, 3), dtype=np.uint8)) for _ in range(6))
    sizes = [(150, 90), (70, 120), (40, 40)] * 2
    return [np.asarray(each.resize(size)) for each, size in zip(patches, sizes, strict=True)]


@pytest.fixture(scope="module", params=["resnet", "dinov2"])
def hub(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    return save_tiny(request.param, folder), f"hf:{folder}"


@pytest.mark.parametrize("family", FAMILIES)
def test_vectors_are_those_of_transformers_and_stay_so_when_saved(family, images, tmp_path):
    peer = save_tiny(family, tmp_path)
    processor = transformers.AutoImageProcessor.from_pretrained(tmp_path, use_fast=False)
    pixels = processor(images, return_tensors="pt")["pixel_values"].float()
    vectors = FAMILIES[family][3] or (lambda model, pixels: model(pixels).last_hidden_state.mean(dim=(2, 3)))
    expected = torch.nn.functional.normalize(vectors(peer, pixels)).detach().numpy()
    assert np.ptp(expected, axis=0).max() > 0.01  # else any preprocessing would pass
    model = gemel.load(f"hf:{tmp_path}")
    assert_allclose(model.encode(images), expected, atol=1e-3)
    model.save(tmp_path / "saved")
    assert_allclose(gemel.load(tmp_path / "saved").encode(images), model.encode(images), atol=1e-6)


def test_masked_autoencoder_gives_every_patch_in_its_place(images, tmp_path):
    save_tiny("vit_mae", tmp_path)
    model = gemel.load(f"hf:{tmp_path}")
    first, second = (model.encode_parts(images[0]) for _ in range(2))
    assert first.grid == (4, 4) and np.array_equal(first.vectors, second.vectors)


def test_patches_lie_in_the_centre_crop_at_any_side(hub):
    wide = np.zeros((146, 292, 3), np.uint8)
    parts = gemel.load(f"{hub[1]}#128").encode_parts(wide)
    assert parts.grid in ((8, 8), (16, 16))
    assert (parts.starts[0].tolist(), parts.ends[-1].tolist()) == ([9, 82], [137, 210])


def test_a_transformer_learns_at_a_tenth_of_the_rate(hub, images):
    model = gemel.pretrain(images, start_from=hub[1], options={"batch": 4, "rate": 0.01}, steps=1)
    trained = model.encoder.network.backbone.model.state_dict()
    moved = max((trained[name] - each).abs().max() for name, each in hub[0].state_dict().items())
    assert moved == pytest.approx(1e-4 if hub[0].config.model_type == "dinov2" else 1e-3, rel=0.1)


def test_frozen_under_a_new_layer_it_reads_images_as_before_and_is_saved_whole(images, tmp_path):
    peer = save_tiny("dinov2", tmp_path / "hub")
    start, options = gemel.load(f"hf:{tmp_path / 'hub'}"), {"frozen": True, "dense": 6, "batch": 4}
    model = gemel.pretrain(images, start_from=start, options=options, steps=2, out=tmp_path / "m")
    torch.testing.assert_close(model.encoder.network.backbone.model.state_dict(), peer.state_dict())
    assert np.array_equal(model.encode_parts(images[0]).vectors, start.encode_parts(images[0]).vectors)
    (tmp_path / "hub").rename(tmp_path / "gone")
    vectors = gemel.load(tmp_path / "m").encode(images[:2])
    assert vectors.shape == (2, 6) and np.array_equal(vectors, model.encode(images[:2]))


def test_missing_weights_are_refused_unless_no_vector_needs_them(tmp_path):
    def without(part):
        weights = load_file(file := tmp_path / "model.safetensors")
        save_file({name: each.clone() for name, each in weights.items() if part not in name}, file)
        return gemel.load(f"hf:{tmp_path}")

    save_tiny("vit", tmp_path)
    assert without("pooler").width == 12
    with pytest.raises(gemel.GemelError, match=r"1 of its weights are missing.*cls_token"):
        without("cls_token")


@pytest.mark.parametrize(
    ("processing", "reason"),
    [
        (None, "no preprocessor_config.json"),
        ({"size": {"height": 64, "width": 96}}, "gives no squares"),
        ({"size": {"height": 48, "width": 48}, "do_pad": True, "pad_size": SQUARE}, "more than resize, crop"),
    ],
)
def test_preprocessing_that_cannot_be_reproduced_is_refused(processing, reason, tmp_path):
    save_tiny("resnet", tmp_path)
    (file := tmp_path / "preprocessor_config.json").unlink()
    if processing:
        file.write_text(json.dumps({"image_processor_type": "ViTImageProcessor", **processing}))
    with pytest.raises(gemel.GemelError, match=reason):
        gemel.load(f"hf:{tmp_path}")


@pytest.mark.skipif(find_spec("timm") is not None, reason="timm is installed")
def test_a_model_that_needs_another_library_is_named(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "timm_wrapper", "architecture": "resnet18"}')
    with pytest.raises(gemel.GemelError, match=r"requires the timm library.*choose another"):
        gemel.load(f"hf:{tmp_path}")
