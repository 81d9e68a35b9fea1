"""Zip archives read as if they were unpacked."""

import io
import zipfile

import numpy as np
import pytest
import soundfile
import tifffile
from PIL import Image
from pydicom import Dataset, uid

from gemel.data import DataSource, read_table, read_texts
from gemel.data.media.decoding import read_frames, read_sound
from gemel.errors import GemelError

RAMP = np.arange(64, dtype=np.uint8).reshape(8, 8)


@pytest.fixture
def zipped(tmp_path):
    def zipped(name, members, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile(tmp_path / name, "w", method) as archive:
            for member, content in members.items():
                archive.writestr(member, content)
        return tmp_path / name

    return zipped


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def dicom(buffer):
    data = Dataset()
    data.SOPClassUID = uid.SecondaryCaptureImageStorage
    data.set_pixel_data(RAMP, "MONOCHROME2", 8)
    data.save_as(buffer, enforce_file_format=True)


@pytest.mark.parametrize(("member", "content"), [("a.csv", "text\none\ntwo\n"), ("in/a.txt", "one\ntwo\n")])
def test_an_archive_of_one_file_is_that_file(zipped, member, content):
    path = zipped("a.zip", {member: content, "__MACOSX/._a": "\0", ".DS_Store": "\0", "in/": ""})
    assert list(read_texts(path)) == ["one", "two"]


def test_an_archive_of_several_files_is_a_folder(zipped):
    path = zipped("a.ZIP", {"spam\\1.txt": "win\nnow", "ham/é.txt": "see you", "./ham/more.csv": "text\nhi"})
    assert list(read_texts(path)) == ["hi", "see you", "win\nnow"]
    assert list(read_texts(path / "spam")) == ["win\nnow"]
    assert read_table(path / "ham" / "more.csv").columns == ("text",)
    with pytest.raises(GemelError, match="no file or folder"):
        read_texts(path / "eggs")


def test_a_changed_archive_is_read_anew(zipped):
    assert list(read_texts(zipped("a.zip", {"a.txt": "one"}))) == ["one"]
    assert list(read_texts(zipped("a.zip", {"a.txt": "another"}))) == ["another"]


def test_the_cache_knows_an_archive_as_one_file(zipped):
    path = zipped("a.zip", {"a.txt": "one", "b.txt": "two"})
    assert DataSource.of(path).cache_key()[0] == [path]


def test_in_a_folder_what_is_also_unpacked_counts_once(zipped, write, tmp_path, reading, notices):
    write("ham/1.txt", "one")
    write("broken.zip", b"PK\x03\x04")
    zipped("backup.zip", {"ham/1.txt": "one", "ham/2.txt": "old"})
    zipped("more.zip", {"2.txt": "two", "3.txt": "three"})
    assert list(read_texts(tmp_path, reading())) == ["one", "two", "three"]
    assert "broken.zip" in notices[0]


def test_images_of_each_format(zipped):
    members = {
        "a/1.png": saved(lambda buffer: Image.fromarray(RAMP).save(buffer, "PNG")),
        "a/2.tif": saved(lambda buffer: tifffile.imwrite(buffer, RAMP)),
        "b/3.npy": saved(lambda buffer: np.save(buffer, RAMP)),
        "b/IM4": saved(dicom),
    }
    frames = [
        next(read_frames([item])).pixels for item in DataSource.of(zipped("a.zip", members)).load().items
    ]
    assert np.array_equal(frames, [RAMP[..., None]] * 4)


def test_sounds_listed_in_an_index(zipped):
    wave = saved(lambda buffer: soundfile.write(buffer, np.full(800, 0.5), 8000, format="FLAC"))
    (item,) = DataSource.of(zipped("a.zip", {"index.csv": "path\nin/1.flac", "in/1.flac": wave})).load().items
    assert read_sound(item.source).samples.tolist() == [0.5] * 800


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "/out.txt", "..\\out.txt", "C:/out.txt"])
def test_a_path_that_leaves_the_archive_is_refused(zipped, tmp_path, name):
    path = zipped("a.zip", {"a.txt": "one", name: "two"})
    with pytest.raises(GemelError, match=r"a\.zip holds .* leaves the archive"):
        list(read_texts(path))
    assert list(tmp_path.iterdir()) == [path]


def test_what_cannot_be_unpacked_is_refused(zipped, write):
    whole = zipped("a.zip", {"a.txt": "one"}, zipfile.ZIP_STORED).read_bytes()
    for path, message in [
        (write("cut.zip", whole[:-30]), "cut short"),
        (write("damaged.zip", whole.replace(b"one", b"two")), "Bad CRC"),
        (write("renamed.zip", whole.replace(b"a.txt", b"b.txt", 1)), "cannot be read"),
        (zipped("bzip2.zip", {"a.txt": "one"}, zipfile.ZIP_BZIP2), "unusual compression"),
        (zipped("nested.zip", {"a.zip": whole}), "unpack it first"),
    ]:
        with pytest.raises(GemelError, match=message):
            list(read_texts(path))
