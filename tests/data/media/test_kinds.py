import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from gemel.data import DataSource, Reading
from gemel.data.media import Sound

IMAGE, SOUND = np.zeros((8, 8)), Sound(np.ones(100), 8000)


def kind_of(*arguments):
    return DataSource.of(*arguments).kind


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (["a text", "cat.jpg"], "text"),
        ([["one", "two"]], "text"),
        (np.array(["a", "b"]), "text"),
        ([], "text"),
        ([IMAGE], "image"),
        (np.zeros((5, 8, 8, 3), np.uint8), "image"),
        ([(IMAGE, IMAGE)], "image"),
        (pd.Series([IMAGE, IMAGE]), "image"),
        ([[SOUND]], "sound"),
        (SOUND, "sound"),
        (pd.DataFrame({"path": ["a.wav"], "label": [1]}), "sound"),
        ([{"scans": {"first": [IMAGE]}, "age": 3}], "image"),
        ([{"text": "look", "image": "a.jpg"}], "text"),
        ([{"comment": "blurred", "path": "a.jpg"}], "image"),
    ],
)
def test_python_values(data, kind):
    assert kind_of(data) == kind


def test_a_generator_keeps_its_items():
    source = DataSource.of(IMAGE + number for number in range(500))
    assert source.kind == "image"
    assert [item.source[0, 0] for item in source.load().items] == list(range(500))


def test_folders_are_what_most_of_them_is(tmp_path, write, picture):
    for name in ("a", "b"):
        write(f"texts/{name}.txt", "words")
        picture(f"scans/{name}")
        write(f"scans/{name}.txt", "a caption")
        picture(f"book/{name}.png")
    picture("texts/logo.png")
    write("scans/README.md", "words " * 5000)
    write("book/book.txt", "words " * 5000)
    assert [kind_of(tmp_path / name) for name in ("texts", "scans", "book")] == ["text", "image", "text"]
    assert kind_of([tmp_path / "scans", tmp_path / "texts/logo.png"]) == "image"


def test_tables_and_the_flags_that_overrule_them(write):
    both = write("both.csv", "text,photo\nlook,a.jpg\n")
    assert kind_of(both) == "text"
    assert kind_of(both, Reading(path="photo")) == "image"
    index = write("clips/index.csv", "Path;Note\na.flac;fine\n")
    assert kind_of(index.parent) == "sound"
    assert kind_of(index, Reading(text=("note",))) == "text"


def test_no_imaging_library_is_loaded(picture):
    code = (
        "import sys, gemel.media; from gemel.data import DataSource; print(DataSource.of(sys.argv[1]).kind, "
        ""
        "*{'PIL', 'tifffile', 'pydicom', 'soundfile', 'torch', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, picture("a.png").parent], capture_output=True, text=True
    )
    assert done.stdout.split() == ["image"]
