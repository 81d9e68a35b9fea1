"""DICOM and TIFF as their standards define them."""

import warnings

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose
from pydicom import Dataset, encaps, uid

from gemel.data import DataSource
from gemel.data.media.checks import BadItemError
from gemel.data.media.decoding import read_frames, read_header
from gemel.errors import GemelError

RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16)
DEEP = RAMP.astype(np.uint16) * 16
SIGNED = DEEP.astype(np.int16) - 1000
COLOUR = np.dstack([RAMP, RAMP.T, 255 - RAMP])


def dataset(**elements):
    data = Dataset()
    data.update(elements)
    return data


@pytest.fixture
def write(tmp_path):
    def write(pixels, syntax=None, streams=(), meaning="MONOCHROME2", bits=None, **elements):
        data = dataset(SOPClassUID=uid.SecondaryCaptureImageStorage)
        data.set_pixel_data(pixels, meaning, bits or 8 * pixels.itemsize)
        data.update(elements | ({"PixelData": encaps.encapsulate([*map(bytes, streams)])} if streams else {}))
        data.file_meta.TransferSyntaxUID = syntax or uid.ExplicitVRLittleEndian
        data.save_as(tmp_path / "IM1", enforce_file_format=True)
        return tmp_path / "IM1"

    return write


def read(path):
    return np.squeeze([frame.pixels for frame in read_frames(DataSource.of(path).load().items)]).astype(int)


@pytest.mark.parametrize(
    ("syntax", "pixels", "encode", "within"),
    [
        (uid.JPEGExtended12Bit, DEEP, lambda each: imagecodecs.jpeg8_encode(each, 100, bitspersample=12), 4),
        (uid.JPEGLosslessSV1, DEEP, lambda each: imagecodecs.ljpeg_encode(each, bitspersample=12), 0),
        (uid.JPEGLSLossless, SIGNED, lambda each: imagecodecs.jpegls_encode(each.view(np.uint16)), 0),
        (uid.JPEG2000Lossless, SIGNED, lambda each: imagecodecs.jpeg2k_encode(each, codecformat="j2k"), 0),
        (uid.DeflatedExplicitVRLittleEndian, SIGNED, None, 0),
    ],
    ids=["12-bit JPEG", "lossless JPEG", "JPEG-LS", "JPEG 2000", "deflated"],
)
def test_compressed_frames(write, syntax, pixels, encode, within):
    frames = np.stack([pixels, pixels.T])
    path = write(
        frames, syntax, [*map(encode, frames)] if encode else (), bits=13 if pixels is SIGNED else 12
    )
    assert_allclose(read(path), frames, atol=within)


@pytest.mark.parametrize(("meaning", "inside"), [("YBR_FULL", "YCbCr"), ("RGB", "RGB")])
def test_colour_jpeg_comes_as_rgb(write, meaning, inside):
    stream = imagecodecs.jpeg8_encode(COLOUR, 100, outcolorspace=inside, subsampling="444")
    assert_allclose(read(write(COLOUR, uid.JPEGBaseline8Bit, [stream], meaning)), COLOUR, atol=4)


def test_a_damaged_frame_is_a_bad_file_and_never_ends_the_process(write):
    stream, refused = bytes(imagecodecs.jpeg8_encode(RAMP)), 0
    for at in range(0, 120, 3):
        try:
            assert (
                read(write(RAMP, uid.JPEGBaseline8Bit, [stream[:at] + b"\x99" + stream[at + 1 :]])).size
                == 256
            )
        except BadItemError:
            refused += 1
    assert refused
    with pytest.raises(BadItemError, match="cut short"):
        read(write(RAMP, uid.JPEGBaseline8Bit, [stream[:-30]]))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        ("LINEAR", (RAMP - 99.5) / 9 + 0.5),
        ("LINEAR_EXACT", (RAMP - 100.0) / 10 + 0.5),
        ("SIGMOID", 1 / (1 + np.exp(-0.4 * (RAMP - 100.0)))),
    ],
    ids=["linear", "exact", "sigmoid"],
)
def test_the_windows_function(write, function, expected):
    path = write(RAMP, WindowCenter=100, WindowWidth=10, VOILUTFunction=function)
    assert_allclose(read(path), 255 * expected.clip(0, 1), atol=0.51)


def test_a_look_up_table_holds_its_ends(write):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [2, 16, 8])
    table.add_new("LUTData", "US", [10, 200])
    assert_allclose(read(write(DEEP, VOILUTSequence=[table])), np.where(DEEP > 16, 200, 10))


def test_each_frame_of_an_enhanced_file_has_its_own_rescale(write):
    groups = [
        dataset(PixelValueTransformationSequence=[dataset(RescaleSlope=slope, RescaleIntercept=-5)])
        for slope in (1, 3)
    ]
    found = read(write(np.stack([DEEP, DEEP]), PerFrameFunctionalGroupsSequence=groups))
    assert_allclose(found, [DEEP - 5.0, 3 * DEEP - 5.0])


@pytest.mark.parametrize("meaning", ["MONOCHROME1", "MONOCHROME2"])
def test_an_inverse_image_is_turned_round_once(write, meaning):
    assert_allclose(read(write(RAMP, meaning=meaning, PresentationLUTShape="INVERSE")), 255 - RAMP)


def test_an_old_file_without_preamble_or_ending(write, tmp_path):
    data = dataset(SOPClassUID=uid.SecondaryCaptureImageStorage)
    data.set_pixel_data(DEEP, "MONOCHROME2", 16)
    del data.file_meta
    data.save_as(tmp_path / "0001", implicit_vr=True)
    assert DataSource.of(tmp_path).kind == "image"
    assert_allclose(read(tmp_path / "0001"), DEEP)


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7, 0.97])
def test_a_stack_that_was_cut_short_loses_no_page_silently(tmp_path, share):
    with tifffile.TiffWriter(path := tmp_path / "stack.tif") as file:
        for _ in range(4):
            file.write(DEEP, compression="lzw", metadata=None)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(GemelError, match=r"cut short|corrupted"):
        DataSource.of(path).load()


def test_complex_values_are_a_bad_file(tmp_path):
    tifffile.imwrite(tmp_path / "phase.tif", RAMP.astype(np.complex64))
    with pytest.raises(GemelError, match="no real numbers"):
        DataSource.of(tmp_path / "phase.tif").load()


@pytest.mark.filterwarnings("error")
def test_pydicoms_warnings_are_not_passed_on(write):
    path = write(RAMP, SeriesInstanceUID="1.2.3.4")
    path.write_bytes(path.read_bytes().replace(b"1.2.3.4", b"no uid!"))
    filters = list(warnings.filters)
    assert read_header(path).series == "no uid!" and read(path).shape == (16, 16)
    assert warnings.filters == filters
