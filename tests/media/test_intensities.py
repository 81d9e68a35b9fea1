"""A value means the same in every image, and every channel keeps its place."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gemel import GemelError, GemelWarning
from gemel.data import as_dataset
from gemel.media import ImageShape, decode_items
from gemel.recipes.settings import Media

pytestmark = pytest.mark.filterwarnings("error")

RAMP = np.linspace(0, 1, 32 * 32).reshape(32, 32, 1)


def measured(images, **settings):
    return ImageShape.choose(as_dataset(images).items, Media(**settings))


def seen(images, shape=None):
    found = decode_items(as_dataset(images).items, shape or measured(images))
    return np.array([pixels for _, pixels in found], float)


@pytest.mark.parametrize(
    ("dtype", "offset", "unit"), [(np.uint16, 100, 4000), (np.int16, -1000, 2000), (float, 0, 1e-6)]
)
def test_brightness_compares_between_images(dtype, offset, unit):
    images = [(offset + RAMP * unit * gain).astype(dtype) for gain in (1, 0.5, 1, 0.25)]
    assert_allclose(seen(images).max(axis=(1, 2, 3)), [255, 128, 255, 64], atol=1)
    assert_allclose(seen(images, measured(images, scaling="image")).max(axis=(1, 2, 3)), 255)


@pytest.mark.parametrize("gains", [(60_000, 300), (300, 900, 60_000), (50, 900, 300, 70), (9, 5, 2, 7, 3)])
def test_each_channel_has_its_own_range(gains):
    image = (RAMP * gains * (1 if max(gains) > 9 else 1000)).astype(np.uint16)
    assert_allclose(seen([image] * 3)[0], np.tile(255 * RAMP, len(gains)), atol=6)


def test_an_image_100_times_brighter_is_reported_and_does_not_darken_the_rest():
    images = [(RAMP * 500).astype(np.uint16)] * 9 + [(RAMP * 50_000).astype(np.uint16)]
    with pytest.warns(GemelWarning, match=r"outside the model's range of values \(1\): 'row 9'"):
        assert_allclose(seen(images)[0], 255 * RAMP, atol=1)


def test_a_new_image_on_another_scale_is_reported():
    shape = measured([(RAMP * 4000).astype(np.uint16)])
    for image in (RAMP, RAMP * 4000 - 5000, (RAMP * 255).astype(np.uint8)):
        with pytest.warns(GemelWarning, match="outside the model's range"):
            seen([image], shape)
    assert_allclose(seen([RAMP * 2000], shape)[0], 127.5 * RAMP, atol=1)


def test_a_rare_spot_sets_the_range_and_a_hot_pixel_does_not():
    images = np.random.default_rng(0).integers(95, 105, (20, 128, 128, 1), dtype=np.uint16)
    images[:, 3, 3] = 65_535
    images[:4, 40:42, 40:42] = np.reshape([2100, 2100, 1100, 1100], (4, 1, 1, 1))
    assert_allclose(seen(images)[1:5, 40, 40, 0], [255, 128, 128, 1], atol=2)


def test_nan_is_black_and_no_part_of_the_range():
    image = np.tile(RAMP * 500 - 100, 5)
    image[0, 5], image[0, 6], image[..., 4] = np.nan, np.inf, np.nan
    pixels = seen([image])[0]
    assert_allclose(pixels[1:, :, :4], np.tile(255 * RAMP, 4)[1:], atol=1)
    assert not pixels[0, 5].any() and not pixels[..., 4].any()


def test_depths_and_grey_and_colour_may_be_mixed():
    colour = np.dstack([RAMP, RAMP[::-1], RAMP])
    images = [(RAMP * 255).astype(np.uint8), (RAMP * 4095).astype(np.uint16), RAMP, colour]
    assert_allclose(seen(images)[:3], np.tile(255 * RAMP, (3, 1, 1, 3)), atol=1.5)


def test_sparse_colour_on_black_is_not_taken_for_grey():
    image = np.zeros((64, 64, 3), np.uint8)
    image[:2, :2, 0] = 200
    assert_array_equal(seen([image])[0], image)


@pytest.mark.parametrize(
    ("usual", "odd", "wanted"), [(5, 2, "5 channels"), (2, 1, "2 channels"), (3, 5, "grey or")]
)
def test_another_number_of_channels_is_refused(usual, odd, wanted):
    images = [np.tile(RAMP, usual)] * 2 + [np.tile(RAMP, odd)]
    with pytest.raises(GemelError, match=f"row 2: it has {odd} channels?, where the model reads {wanted}"):
        seen(images)
