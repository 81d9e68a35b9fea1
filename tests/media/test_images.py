import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from pydicom import Dataset, uid

from gemel.data import DataSource, as_dataset, slice_order
from gemel.errors import GemelError
from gemel.media import ImageShape, decode_items
from gemel.recipes.settings import Media

RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16)
DEEP = (RAMP * (4095 / 255)).astype(np.uint16)
COLOUR = np.dstack([RAMP, RAMP.T, 255 - RAMP])


def seen(source, channels=1, crop=None):
    found = decode_items(as_dataset([source], kind="image").items, ImageShape(16, channels, crop))
    return np.squeeze([array for _, array in found]).astype(int)


def assert_near(actual, expected, within=1):
    np.testing.assert_allclose(actual, expected.astype(int), atol=within, rtol=0)


def dicom(path, pixels, meaning="MONOCHROME2", syntax=None, **elements):
    data = Dataset()
    data.SOPClassUID = uid.SecondaryCaptureImageStorage
    data.set_pixel_data(pixels, meaning, 8 * pixels.itemsize)
    data.update(elements)
    if syntax:
        data.compress(syntax)
    data.save_as(path, enforce_file_format=True)
    return path


@pytest.mark.parametrize(
    "array",
    [RAMP, DEEP, RAMP / 255, RAMP * 1.0, RAMP / 50 - 2, RAMP[None], RAMP.astype(int), DEEP.astype(">u2")],
)
def test_arrays_of_any_type_keep_their_contrast(array, tmp_path):
    np.save(tmp_path / "a.npy", array)
    assert_near(seen(array), RAMP)
    assert_near(seen(tmp_path / "a.npy"), RAMP)


def test_channels_first_and_an_unused_alpha():
    assert_near(seen(COLOUR.transpose(2, 0, 1), 3), COLOUR)
    assert_near(seen(np.dstack([COLOUR, 0 * RAMP]), 3), COLOUR)


def test_sixteen_bit_png(tmp_path):
    from imagecodecs import png_encode

    Image.fromarray(DEEP).save(tmp_path / "grey.png")
    (tmp_path / "colour.png").write_bytes(png_encode(COLOUR.astype(np.uint16) * 4))
    assert_near(seen(tmp_path / "grey.png"), RAMP)
    assert_near(seen(tmp_path / "colour.png", 3), COLOUR)


@pytest.mark.parametrize(
    "name", ["P.png", "RGBA.png", "CMYK.jpg", "P.tif", "CMYK.tif", "RGBA.tif", "YCbCr.tif"]
)
def test_colour_modes(name, tmp_path):
    image = Image.fromarray(COLOUR)
    mode = name.partition(".")[0]
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / name, **quality(name))
    assert_near(seen(tmp_path / name, 3), COLOUR, 6)


def quality(name):
    return {"quality": 100} if name.endswith("jpg") else {}


@pytest.mark.parametrize("ink", [0, 255])
def test_strokes_on_a_transparent_ground_stay_visible(ink):
    pixels = seen(np.dstack([np.full((16, 16, 3), ink), 255 * np.eye(16)]).astype(np.uint8))
    assert (pixels[0, 0], pixels[0, 1]) == (ink, 128)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(name, orientation, tmp_path):
    image = Image.fromarray(RAMP)
    image.getexif()[274] = orientation
    image.save(tmp_path / name, exif=image.getexif(), **quality(name))
    assert_near(seen(tmp_path / name), np.asarray(ImageOps.exif_transpose(image)), 2)


def test_tiff_pages_planes_and_white_as_zero(tmp_path):
    with tifffile.TiffWriter(tmp_path / "stack.tif") as file:
        file.write(DEEP, compression="lzw")
        file.write(RAMP[::4, ::4], subfiletype=1)
        file.write(DEEP, photometric="miniswhite")
    assert_near(seen(tmp_path / "stack.tif"), np.stack([RAMP, 255 - RAMP]))
    tifffile.imwrite(
        tmp_path / "a.tif", COLOUR.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"
    )
    assert_near(seen(tmp_path / "a.tif", 3), COLOUR)


def test_dicom_frames_compressed_inverted_and_without_an_ending(tmp_path):
    path = dicom(tmp_path / "IM1", np.stack([DEEP, DEEP.T]), "MONOCHROME1", uid.RLELossless)
    assert_near(seen(path), 255 - np.stack([RAMP, RAMP.T]))


def test_dicom_rescale_and_window(tmp_path):
    settings = {"RescaleSlope": 2, "RescaleIntercept": -100, "WindowCenter": [0, 9], "WindowWidth": [200, 9]}
    path = dicom(tmp_path / "ct.dcm", RAMP.astype(np.int16), **settings)
    assert_near(seen(path), (RAMP * (2 * 255 / 199)).clip(0, 255))


def test_dicom_slices_follow_their_instance_numbers(tmp_path):
    for name, series, instance in [("a", 1, 10), ("b", 2, 1), ("c", 1, 2)]:
        dicom(tmp_path / name, RAMP, SeriesInstanceUID=f"1.{series}", InstanceNumber=instance)
    data = DataSource.of(tmp_path).load()
    order, sequences = slice_order(data)
    assert ([data.items[at].source.name for at in order], sequences.tolist()) == (["c", "a", "b"], [0, 0, 1])


def test_the_crop_box_comes_before_the_contrast():
    export = np.hstack([np.full((16, 9), 60_000, np.uint16), DEEP])
    assert_near(seen(export, crop="9,0,25,16"), RAMP)
    with pytest.raises(GemelError, match="do not hold the crop box"):
        seen(DEEP, crop=(9, 0, 25, 16))


def test_the_shape_follows_the_data():
    def chosen(image, **settings):
        return ImageShape.choose(as_dataset([image]).items, Media(**settings)).size

    assert chosen(np.tile(COLOUR, (2, 2, 1))) == (32, 32, 3)
    assert chosen(np.tile(RAMP[..., None], (20, 30, 3))) == (128, 128, 1)
    assert chosen(COLOUR, side=48, channels=1) == (48, 48, 1)


def test_dicom_slices_follow_their_positions_before_their_numbers(tmp_path):
    sagittal = {"SeriesInstanceUID": "1.2", "ImageOrientationPatient": [0, 1, 0, 0, 0, -1]}
    for name, across, instance in [("a", -2.5, 1), ("b", 10, 2), ("c", 0, 3)]:
        dicom(tmp_path / name, RAMP, ImagePositionPatient=[across, 5, 5], InstanceNumber=instance, **sagittal)
    data = DataSource.of(tmp_path).load()
    assert [data.items[at].source.name for at in slice_order(data)[0]] == ["b", "c", "a"]


def test_the_frames_of_an_enhanced_dicom_follow_their_positions(tmp_path):
    groups = [Dataset() for _ in range(3)]
    for group, height in zip(groups, (4, -4, 0), strict=True):
        group.PlanePositionSequence = [Dataset()]
        group.PlanePositionSequence[0].ImagePositionPatient = [0, 0, height]
    frames = np.stack([RAMP, RAMP.T, 255 - RAMP])
    path = dicom(tmp_path / "a.dcm", frames, PerFrameFunctionalGroupsSequence=groups)
    assert_near(seen(path), frames[[1, 2, 0]])
    assert slice_order(as_dataset([path]))[1].tolist() == [0, 0, 0]


def test_padding_is_black_and_no_part_of_the_range(tmp_path):
    tissue = np.where(np.arange(16) < 4, -32768, DEEP.astype(int) - 1000).astype(np.int16)
    dicom(path := tmp_path / "ct.dcm", tissue, PixelPaddingValue=-32768, RescaleSlope=1, RescaleIntercept=-24)
    shape = ImageShape.choose(items := as_dataset([path]).items, Media())
    assert shape.intensities.ranges == {"deep": [[DEEP[0, 4] - 1024.0], [4095 - 1024.0]]}
    ((_, pixels),) = decode_items(items, shape)
    assert not pixels[:, :4].any() and len(np.unique(pixels)) > 150
