import tracemalloc
from tempfile import mkdtemp

import numpy as np
import pytest
from PIL import Image

from gemel import Reading, Sound
from gemel.data import DataSource
from gemel.errors import GemelError
from gemel.media import ImageShape, MediaCorpus, SoundShape, decode_items, write_corpus

SHAPE = ImageShape(16, 1)
NOISE = np.random.default_rng(0).integers(0, 256, (300, 16, 16), np.uint8)


@pytest.fixture
def prepared(tmp_path):
    def prepared(rows, shape=SHAPE, threads=1, **settings):
        folder, reading = tmp_path / mkdtemp(prefix=".", dir=tmp_path), Reading(**settings)
        data = DataSource.of(rows, reading).load()
        facts = write_corpus(MediaCorpus.ordered_items(data), shape, reading, threads, lambda _: None, folder)
        for notice in facts["notices"]:
            reading.notify(notice)
        return MediaCorpus.open(data, shape, folder, facts["digest"])

    return prepared


def test_threads_change_nothing_and_one_pixel_changes_the_fingerprint(prepared):
    one, three = (prepared(NOISE, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(three.values[..., 0], NOISE)
    edited = NOISE.copy()
    edited[7, 0, 0] ^= 1
    assert one.fingerprint == three.fingerprint != prepared(edited).fingerprint


def test_sets_labels_and_neighbours(prepared):
    rows = [("b", "ill", NOISE[0]), ("a", None, NOISE[:2]), ("b", "fine", NOISE[1])]
    frame = [dict(zip(("patient", "label", "image"), row, strict=True)) for row in rows]
    corpus = prepared(frame, set="patient")
    assert (corpus.classes, corpus.labels.tolist()) == (("fine", "ill"), [1, 0, -1, -1])
    assert (corpus.sets.tolist(), corpus.has_next.tolist()) == ([0, 0, 1, 1], [True, False, True, False])
    assert prepared(frame).sets.tolist() == [-1, 0, 0, -1]


def test_sounds_keep_all_their_frames(prepared):
    sounds = [Sound(NOISE.ravel()[:length], 8000) for length in (800, 72_000)]
    shape = SoundShape(8000, 64, 32)
    corpus = prepared(sounds, shape)
    assert corpus.offsets.tolist() == [0, 10, 910]
    np.testing.assert_array_equal(corpus[1], dict(decode_items(DataSource.of(sounds).load().items, shape))[1])


def test_a_truncated_image_is_named_or_skipped(prepared, tmp_path):
    for number in range(5):
        Image.fromarray(NOISE.reshape(300, -1)).save(tmp_path / f"{number}.jpg")
    cut = tmp_path / "3.jpg"
    cut.write_bytes(cut.read_bytes()[:9000])
    with pytest.raises(GemelError, match=r"3\.jpg.*truncated.*--skip-bad"):
        prepared(tmp_path)
    notices = []
    corpus = prepared(tmp_path, notify=notices.append, skip_bad=True)
    assert len(corpus) == 4
    assert len(notices) == 1 and "3.jpg" in notices[0]


def test_the_pixels_are_never_all_in_memory(prepared):
    tracemalloc.start()
    corpus = prepared([*NOISE, *NOISE], ImageShape(192, 1), threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < corpus.values.nbytes / 3
