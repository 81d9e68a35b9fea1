import tracemalloc

import numpy as np
from PIL import Image

from gemel.data import as_dataset
from gemel.media import ImageShape, decode_items
from gemel.media.memo import MEMO


def decode(data, crop=None):
    return [array for _, array in decode_items(data.items, ImageShape(16, 1, crop))]


def test_a_file_that_has_changed_is_read_again(tmp_path):
    Image.new("L", (16, 16), 10).save(path := tmp_path / "scan.png")
    data = as_dataset([path], kind="image")
    assert decode(data)[0].max() == 10
    Image.new("L", (16, 16), 200).save(tmp_path / "new.png")
    (tmp_path / "new.png").replace(path)
    assert decode(data)[0].max() == 200


def test_a_crop_is_kept_without_the_rest_of_its_image(tmp_path):
    paths = [tmp_path / f"{number}.png" for number in range(8)]
    for path in paths:
        Image.new("L", (1000, 1000)).save(path)
    data = as_dataset(paths, kind="image")
    tracemalloc.start()
    decode(data, (0, 0, 16, 16))
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 2_000_000


def test_a_mapped_file_is_let_go(tmp_path):
    """Each map holds a file open, and a process may have as few as 256."""
    np.save(path := tmp_path / "scan.npy", np.full((16, 16), 7, np.uint8))
    data = as_dataset([path], kind="image")
    ((_, picture),) = decode_items(data.items, ImageShape(16, 1).picture)
    assert picture.flags.owndata and picture.max() == 7


def test_an_array_that_is_changed_in_place_is_read_again():
    data = as_dataset([array := np.zeros((2, 16, 16, 3), np.uint8)], kind="image")

    def means():
        return MEMO.compute(data.items, "mean", lambda new: (array[each.frame].mean()[None] for each in new))

    assert means() == [0, 0]
    array[1] = 9
    assert means() == [0, 9]
