import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import gemel
from gemel import GemelError
from gemel.data import read_batches
from gemel.neural.finetune import make_trainable
from gemel.neural.vision.decoder import Decoder
from gemel.neural.vision.filters import ON_PIXELS, PatchFilters
from gemel.neural.vision.resnet import plain_widths
from gemel.neural.vision.slow_features import PairCovariances, SlowFeatures
from gemel.recipes.stages import Resnet


def test_the_default_recipe_learns_and_beats_the_untrained_encoder(gratings, image_model):
    assert (image_model.kind, image_model.recipe.name) == ("image", "images")
    assert gratings.purity(image_model) > max(0.9, gratings.purity(image_model.untrained()))
    assert_array_equal(
        gratings.train(steps=0).encode(gratings.images[:3]),
        image_model.untrained().encode(gratings.images[:3]),
    )


def test_slow_features_keep_what_pairs_share_however_faint():
    rng = np.random.default_rng(0)
    shared, scales = rng.normal(size=(500, 1, 1)), [0.01, 5, 3, 0]
    a, b = (torch.tensor(np.dstack([shared, rng.normal(size=(500, 1, 3))]) * scales).float() for _ in "ab")
    pairs, slow = PairCovariances(4), SlowFeatures(4, Resnet(grid=1, components=1))
    pairs.add(a, b)
    slow.fit(pairs, 500)
    assert abs(np.corrcoef(slow(a)[:, 0], shared.flatten())[0, 1]) > 0.95


def test_training_further_on_a_few_images_keeps_the_slow_features(gratings, image_model):
    further = gemel.pretrain(gratings.images, start_from=image_model, steps=1, threads=1)
    assert_array_equal(further.encoder.network.slow.directions, image_model.encoder.network.slow.directions)


def test_no_filter_is_a_patch_of_one_image():
    torch.manual_seed(0)
    pixels, filters = torch.rand(6, 3, 4, 4), PatchFilters(3, 64, 3, 1, ON_PIXELS)
    filters.fit(pixels)
    patches = filters._pad(pixels).unfold(2, 3, 1).unfold(3, 3, 1).permute(0, 2, 3, 4, 5, 1).reshape(-1, 27)
    white = torch.nn.functional.normalize((patches - filters.centre) @ filters.whitening)
    assert (white @ filters.filters.T).abs().max() < 0.98


def test_a_dense_layer_takes_the_place_of_the_slow_features(gratings):
    assert gratings.train({"dense": 5}, steps=2).width == 5


def test_a_vector_is_the_same_in_any_batch_and_from_any_source(gratings, image_model, scans):
    first = gratings.images[0]
    expected = image_model.encode(gratings.images)[0]
    assert expected.dtype == np.float32
    for item in (first, first / 255, Image.fromarray(first), scans / "class0" / "0.png", torch.tensor(first)):
        assert_allclose(image_model.encode(item), expected, atol=1e-5)
    assert image_model.encode(scans).shape == (30, image_model.width)
    assert image_model.encode([]).shape == (0, image_model.width)
    assert image_model.similarity(first, first.repeat(3, 0).repeat(2, 1)) > 0.8


def test_sets_and_stacks_are_merged(gratings, image_model):
    a, b, c = gratings.images[:3]
    each = image_model.encode([a, b, c])
    merged = image_model.encode([[a, b], [c], [b, a]], merge="minmax")
    assert_allclose(merged[0], np.r_[each[:2].min(axis=0), each[:2].max(axis=0)], atol=1e-5)
    assert_allclose(merged[1:], [np.r_[each[2], each[2]], merged[0]], atol=1e-5)
    assert_allclose(image_model.encode([np.stack([a, b]), c]), [each[:2].mean(axis=0), each[2]], atol=1e-5)


def test_a_skipped_file_keeps_its_row(image_model, scans):
    expected = image_model.encode(scans)
    (scans / "class0" / "0.png").write_bytes(b"")
    cut = scans / "class0" / "3.png"
    cut.write_bytes(cut.read_bytes()[:200])
    with pytest.raises(GemelError, match=r"0\.png.*--skip-bad"):
        image_model.encode(scans)
    with pytest.warns(gemel.GemelWarning, match="Skipped"):
        vectors = image_model.encode(*read_batches(scans, gemel.Reading(skip_bad=True), "image"))
    expected[:2] = 0
    assert_allclose(vectors, expected, atol=1e-5)


def test_patches_tile_the_original_and_answer_to_their_own_place(gratings):
    model = gratings.train({"side": 32}, steps=1)
    image = np.full((60, 100, 3), 128, np.uint8)
    marked = image.copy()
    marked[44:52, 10:20] = 255
    before, after = model.encode_parts(image), model.encode_parts(marked)
    assert len(after.tokens) == len(after.vectors) == after.grid[0] * after.grid[1]
    assert (after.ends - after.starts).prod(axis=1).sum() == 60 * 100
    cell = np.linalg.norm(after.vectors - before.vectors, axis=1).argmax()
    assert after.starts[cell][0] >= 30 and after.ends[cell][1] <= 50


def test_saved_pickled_and_exported_models_agree(gratings, image_model, tmp_path, in_onnx):
    image_model.save(tmp_path / "model")
    images = gratings.images[:5]
    for copy in (gemel.load(tmp_path / "model"), pickle.loads(pickle.dumps(image_model))):
        assert_array_equal(copy.encode(images), image_model.encode(images))
    assert_allclose(in_onnx(image_model, images), image_model.encode(images), atol=1e-4)
    with pytest.raises(GemelError, match="choose onnx"):
        gemel.export(image_model, "word2vec", tmp_path / "words.txt")


def test_a_resumed_run_is_exact(gratings, image_model, tmp_path):
    def stop(progress):
        if progress.step == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gratings.train(out=tmp_path / "model", progress=stop)
    resumed = gratings.train(out=tmp_path / "model", resume=True)
    assert_array_equal(resumed.encode(gratings.images[:4]), image_model.encode(gratings.images[:4]))


def test_an_encoder_gains_blocks_on_larger_images(image_model, make_gratings):
    larger = gemel.pretrain(make_gratings(side=64).images, start_from=image_model, steps=0)
    old, new = (each.encoder.network.backbone for each in (image_model, larger))
    assert larger.encoder.inputs.side == 64 and len(new.blocks) > len(old.blocks)
    assert all(torch.equal(value, new.state_dict()[name]) for name, value in old.state_dict().items())


def test_the_dissertations_encoder_has_six_blocks_to_2_by_2_by_256(gratings):
    model = gemel.pretrain(gratings.rows, recipe="dissertation-oct", steps=0)
    backbone = model.encoder.network.backbone
    assert len(backbone.blocks) == 6 and model.width == 512
    assert backbone(torch.zeros(1, 1, 128, 128))[-1].shape == (1, 256, 2, 2)


def test_its_decoder_has_six_blocks_from_that_very_tensor():
    decoder = Decoder(1024, (128, 128, 1), plain_widths(256, 128)[::-1]).eval()
    assert len(decoder.blocks) == 6 and not list(decoder.entry.parameters())
    for block in decoder.blocks:  # what is left are the skip connections
        torch.nn.init.zeros_(block.path[-1].weight)
    drawn = decoder(torch.randn(2, 1024))
    assert drawn.shape == (2, 1, 128, 128) and not torch.equal(*drawn)


@pytest.mark.parametrize(
    ("batch", "channels", "side", "patch", "stride"), [(1, 3, 4, 3, 1), (900, 1, 22, 6, 2)]
)
def test_filters_answer_by_cells_as_by_layers(batch, channels, side, patch, stride):
    filters = PatchFilters(channels, 16, patch, stride, ON_PIXELS)
    pixels = torch.rand(batch, channels, side, side + 9)
    assert_allclose(filters(pixels), filters.by_layers(pixels), atol=1e-6)


@pytest.mark.parametrize(
    "name",
    [name for name in gemel.Recipe.names() if name.startswith(("dissertation-oct", "dissertation-images"))],
)
def test_the_papers_recipes_train(gratings, name):
    options = {"side": 16, "width": 8, "batch": 4}
    model = gemel.pretrain(gratings.rows, recipe=name, options=options, steps=2, threads=1)
    assert set(model.history.stages[0].samples[0].losses) == set(model.recipe.stages[0].targets.named())


def test_a_trainable_copy_gives_the_encoders_vectors(gratings, image_model):
    items = [gratings.images[0], gratings.images[1:3]]
    trainable = make_trainable(image_model.encoder, items)
    vectors = trainable(trainable.draw(np.arange(2), None))
    assert vectors.requires_grad
    assert_allclose(vectors.detach(), image_model.encoder.encode(items), atol=1e-5)


def test_mistakes_are_named(gratings, image_model, sweep):
    for message, work in {
        "for images, but the data holds sounds": lambda: image_model.encode(sweep(200, 900)),
        "pathlib.Path": lambda: image_model.encode(["a cat"]),
        "recipe is for texts": lambda: gemel.pretrain(gratings.images, recipe="fast"),
        "model to start from is for images": lambda: gemel.pretrain(
            [sweep(200, 900)], start_from=image_model
        ),
        "One image": lambda: gemel.pretrain(gratings.images[:1]),
        "two labels": lambda: gemel.pretrain(gratings.images, recipe="dissertation-images-classifier"),
        "no setting vocabulary": lambda: gratings.train({"vocabulary": 5}),
    }.items():
        with pytest.raises(GemelError, match=message):
            work()
    with pytest.warns(gemel.GemelWarning, match="Only 1 of 20 images"):
        blank = gemel.pretrain(np.zeros((20, 16, 16), np.uint8), steps=2, options={"filters": 4})
    assert np.isfinite(blank.encode(gratings.images[:2])).all()
