import tracemalloc
from tempfile import mkdtemp

import numpy as np
import pytest
from PIL import Image

from gemel.data import Reading
from gemel.data.media import Sound, list_media
from gemel.errors import GemelError
from gemel.media import ImageShape, MediaCorpus, SoundShape, arrays, decode

SHAPE = ImageShape(16, 1)
NOISE = np.random.default_rng(0).integers(0, 256, (300, 16, 16), np.uint8)


@pytest.fixture
def prepared(tmp_path):
    def prepared(listing, shape=SHAPE, **settings):
        folder = tmp_path / mkdtemp(prefix=".", dir=tmp_path)
        return MediaCorpus.opened(listing, shape, folder, decode(listing, shape, folder, **settings))

    return prepared


def test_threads_change_nothing_and_one_pixel_changes_the_fingerprint(prepared):
    one, three = (prepared(list_media(NOISE), threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(three.values[..., 0], NOISE)
    edited = NOISE.copy()
    edited[7, 0, 0] ^= 1
    assert one.fingerprint == three.fingerprint != prepared(list_media(edited)).fingerprint


def test_sets_labels_and_neighbours(prepared):
    rows = [("b", "ill", NOISE[0]), ("a", None, NOISE[:2]), ("b", "fine", NOISE[1])]
    frame = [dict(zip(("patient", "label", "image"), row, strict=True)) for row in rows]
    corpus = prepared(list_media(frame, Reading(set="patient")))
    assert (corpus.classes, corpus.labels.tolist()) == (("fine", "ill"), [1, 0, -1, -1])
    assert (corpus.sets.tolist(), corpus.has_next.tolist()) == ([0, 0, 1, 1], [True, False, True, False])
    assert prepared(list_media(frame)).sets.tolist() == [-1, 0, 0, -1]


def test_sounds_keep_all_their_frames(prepared):
    listing = list_media([Sound(NOISE.ravel()[:length], 8000) for length in (800, 72_000)])
    shape = SoundShape(8000, 64, 32)
    corpus = prepared(listing, shape)
    assert corpus.offsets.tolist() == [0, 10, 910]
    np.testing.assert_array_equal(corpus[1], list(arrays(listing, shape))[1].array)


def test_a_truncated_image_is_named_or_skipped(prepared, tmp_path):
    for number in range(5):
        Image.fromarray(NOISE.reshape(300, -1)).save(tmp_path / f"{number}.jpg")
    cut = tmp_path / "3.jpg"
    cut.write_bytes(cut.read_bytes()[:9000])
    with pytest.raises(GemelError, match=r"3\.jpg.*truncated.*--skip-bad"):
        prepared(list_media(tmp_path))
    notices = []
    corpus = prepared(list_media(tmp_path, Reading(notify=notices.append, skip_bad=True)))
    assert [item.row for item in corpus.items] == [0, 1, 2, 4]
    assert len(notices) == 1 and "3.jpg" in notices[0]


def test_the_pixels_are_never_all_in_memory(prepared):
    listing = list_media([*NOISE] * 4)
    tracemalloc.start()
    corpus = prepared(listing, ImageShape(128, 1), threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < corpus.values.nbytes / 3
