"""Which planes of a file are channels and which are frames, and in what order the frames come."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from gemel.data import DataSource
from gemel.data.media.decoding import read_frames
from gemel.errors import GemelError

STACK = np.random.default_rng(0).integers(4096, size=(2, 3, 5, 32, 48), dtype=np.uint16)  # TZCYX
FRAMES = np.moveaxis(STACK, 2, -1).reshape(6, 32, 48, 5)


def read(path):
    return [frame.pixels for frame in read_frames(DataSource.of(path).load().items)]


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"ome": True}),
        ("TCZYX", {"ome": True, "compression": "zlib", "tile": (16, 16)}),
        ("CTZYX", {"bigtiff": True, "byteorder": ">"}),
        ("TZCYX", {"planarconfig": "separate"}),
        ("TZYXC", {"planarconfig": "contig"}),
    ],
    ids=["ImageJ", "OME", "OME with z inside", "channels outermost", "planar", "interleaved"],
)
def test_a_hyperstack_has_a_frame_for_each_time_and_depth(tmp_path, axes, options):
    stored = STACK.transpose(["TZCYX".index(axis) for axis in axes])
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="minisblack", metadata={"axes": axes}, **options)
    assert_array_equal(read(tmp_path / "a.tif"), FRAMES)


@pytest.mark.parametrize("metadata", [None, {}, {"axes": "ZYX"}])
def test_pages_that_are_no_channels_are_frames(tmp_path, metadata):
    tifffile.imwrite(tmp_path / "a.tif", STACK[0, 0], metadata=metadata)
    assert_array_equal(read(tmp_path / "a.tif"), STACK[0, 0, ..., None])


@pytest.mark.parametrize("channels", [2, 5])
def test_an_array_with_channels_last_is_one_image(tmp_path, channels):
    image = FRAMES[0, ..., :channels]
    np.save(tmp_path / "last.npy", image)
    np.save(tmp_path / "first.npy", STACK[0, :1, :channels])
    tifffile.imwrite(tmp_path / "a.tif", image)
    for name in ("last.npy", "first.npy", "a.tif"):
        assert_array_equal(read(tmp_path / name), [image])


def test_an_ome_pyramid_with_a_thumbnail_is_one_image(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        file.write(STACK[0, 0], subifds=1, metadata={"axes": "CYX"})
        file.write(STACK[0, 0, :, ::2, ::2], subfiletype=1)
        file.write(np.zeros((8, 8, 3), np.uint8), metadata={"Name": "thumbnail"})
    assert_array_equal(read(tmp_path / "a.ome.tif"), FRAMES[:1])


def test_unmarked_smaller_copies_are_no_frames_but_other_pages_are(tmp_path):
    image = STACK[0, 0, 0]
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for page in (image[::8, ::8], image, image[::2, ::2], image[:20], image + 1):
            file.write(page, metadata=None)
    assert [each.shape[:2] for each in read(tmp_path / "a.tif")] == [(32, 48), (20, 48), (32, 48)]


def test_each_file_of_an_ome_set_gives_its_own_planes(tmp_path, caplog):
    planes = "".join(
        f'<TiffData FirstZ="{z}" PlaneCount="5"><UUID FileName="{z}.ome.tif">urn:uuid:{z}</UUID></TiffData>'
        for z in range(2)
    )
    sizes = 'DimensionOrder="XYCZT" Type="uint16" SizeX="48" SizeY="32" SizeC="5" SizeZ="2" SizeT="1"'
    for z in range(2):
        xml = f'<OME UUID="urn:uuid:{z}"><Image><Pixels {sizes}>{planes}</Pixels></Image></OME>'
        tifffile.imwrite(tmp_path / f"{z}.ome.tif", STACK[0, z], description=xml, metadata=None)
    assert_array_equal([read(tmp_path / f"{z}.ome.tif") for z in range(2)], FRAMES[:2, None])
    assert not caplog.records


@pytest.mark.parametrize(
    ("size", "cause"), [('"900000"', "limit of 250,000"), ("1", "description is damaged")]
)
def test_a_broken_ome_description_is_refused(tmp_path, size, cause):
    tifffile.imwrite(path := tmp_path / "a.ome.tif", STACK[0, 0], metadata={"axes": "CYX"})
    tifffile.tiffcomment(path, tifffile.tiffcomment(path).replace('SizeT="1"', f"SizeT={size}"))
    with pytest.raises(GemelError, match=cause):
        read(path)
