"""Small files that claim to be huge are refused by name, in a process with little memory."""

import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import soundfile
import tifffile
from imagecodecs import jpeg2k_encode, jpeg8_encode
from PIL import Image
from pydicom import Dataset, encaps, uid

from gemel.data.limits import FREE_EXPANSION, MOST_FRAMES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
TINY = np.zeros((16, 16), np.uint8)
CAPPED = """
import json, resource, sys
from pathlib import Path
import imagecodecs, PIL.Image, pydicom, soundfile, tifffile
from gemel.data.media import MediaItem
from gemel.data.media.checks import BadItemError
from gemel.data.media.decoding import read_frames, read_header

used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 300_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
causes = {}
for path in Path(sys.argv[1]).iterdir():
    try:
        (header := read_header(path)).rate or list(read_frames([MediaItem(path, header=header)]))
    except BadItemError as error:
        causes[path.name] = str(error)
print(json.dumps(causes))
"""
CAUSES = {
    "pixels.png": "limit of 80,000,000",
    "pixels.tif": "limit of 80,000,000",
    "tile.tif": "limit of 1,000 MB",
    "endless.tif": "limit of 250,000",
    "frames.npy": "limit of 250,000",
    "pixels.dcm": "limit of 80,000,000",
    "deflated.dcm": "limit of 200 times",
    "jpeg.dcm": "cannot be read",
    "jpeg2000.dcm": "another size",
    "long.wav": "limit of 30 minutes",
    "dense.flac": "limit of 180,000,000",
    "channels.wav": "limit of 64",
}


def overwrite(path, at, replacement):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(replacement)


def write_tiffs(folder):
    for name, tags in {"pixels": ("ImageWidth", "ImageLength"), "tile": ("TileWidth", "TileLength")}.items():
        tifffile.imwrite(folder / f"{name}.tif", TINY, tile=(16, 16), compression="zlib")
        with tifffile.TiffFile(folder / f"{name}.tif", mode="r+") as file:
            for tag in tags:
                file.pages[0].tags[tag].overwrite(64_000)
    tifffile.imwrite(folder / "endless.tif", np.zeros((120, 8, 8), np.uint8))
    with tifffile.TiffFile(folder / "endless.tif") as file:
        end, back = file.pages.next_page_offset, file.pages[110].offset
    overwrite(folder / "endless.tif", end, struct.pack("<I", back))


def write_dicoms(folder):
    def write(name, syntax=None, **elements):
        data = Dataset()
        data.SOPClassUID = uid.SecondaryCaptureImageStorage
        data.set_pixel_data(TINY, "MONOCHROME2", 8)
        data.update(elements)
        data.file_meta.TransferSyntaxUID = syntax or uid.ExplicitVRLittleEndian
        data.save_as(folder / name, enforce_file_format=True)
        return (folder / name).read_bytes()

    write("pixels.dcm", Rows=20_000, Columns=20_000)
    for name, syntax, stream, size in [
        ("jpeg.dcm", uid.JPEGBaseline8Bit, jpeg8_encode(TINY), ">HH"),
        ("jpeg2000.dcm", uid.JPEG2000, jpeg2k_encode(TINY, codecformat="j2k"), ">II"),
    ]:
        huge = bytes(stream).replace(struct.pack(size, 16, 16), struct.pack(size, 60_000, 60_000))
        write(name, syntax, PixelData=encaps.encapsulate([huge]))
    whole, packer = write("deflated.dcm", uid.DeflatedExplicitVRLittleEndian), zlib.compressobj(wbits=-15)
    million = packer.compress(bytes(10**6)) + packer.flush(zlib.Z_FULL_FLUSH)
    start = 144 + struct.unpack_from("<I", whole, 140)[0]
    (folder / "deflated.dcm").write_bytes(whole[:start] + million * (8 * FREE_EXPANSION // 10**6))


@pytest.fixture(scope="module")
def causes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("huge")
    write_tiffs(folder)
    write_dicoms(folder)
    Image.fromarray(TINY).save(folder / "pixels.png")
    header = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 0, 0, 0, 0)
    overwrite(folder / "pixels.png", 12, header + struct.pack(">I", zlib.crc32(header)))
    np.save(folder / "frames.npy", np.zeros((MOST_FRAMES + 1, 1, 1, 1), np.uint8))
    soundfile.write(folder / "long.wav", np.zeros(2000), 1)
    soundfile.write(folder / "channels.wav", np.zeros((10, 100)), 8000)
    soundfile.write(folder / "dense.flac", np.zeros(100), 192_000)
    overwrite(folder / "dense.flac", 22, struct.pack(">I", 300_000_000))
    done = subprocess.run([sys.executable, "-c", CAPPED, folder], capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def test_each_is_refused_with_its_limit(causes):
    assert {
        name: cause if cause in causes.get(name, "") else causes.get(name) for name, cause in CAUSES.items()
    } == CAUSES
    assert not any("alloc" in cause or cause.endswith("()") for cause in causes.values())
