import os
import shutil

import numpy as np
import pytest
from PIL import Image

import gemel
from gemel import Reading
from gemel.data import DataSource, as_dataset
from gemel.storage import cache

QUICK = {"width": 8, "boilerplate": False}


@pytest.fixture(autouse=True)
def corpora(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMEL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "corpora"


@pytest.fixture
def file(pile_file, tmp_path):
    return tmp_path / shutil.copy(pile_file, tmp_path)


def run(data, options=QUICK, **settings):
    """Whether the corpus came from the cache, and the model."""
    lines = []
    model = gemel.pretrain(
        data, options=options, threads=1, progress=lines.append, **({"steps": 2} | settings)
    )
    return any("from the cache" in line.message for line in lines), model


def test_a_second_run_reuses_the_corpus_and_trains_the_same(file):
    (first, one), (second, other) = run(file), run(file)
    assert (first, second) == (False, True)
    assert np.array_equal(one.encoder.rows, other.encoder.rows) and one.words == other.words
    assert run(file, QUICK | {"width": 16}, seed=3)[0]


def test_other_text_reading_or_preparation_is_prepared_anew(file, pile_model):
    run(file)
    assert not run(file, QUICK | {"lowercase": False})[0]
    assert not run(file, reading=Reading(document="paragraph"))[0]
    assert not run(file, {}, start_from=pile_model)[0]
    before = file.stat()
    file.write_bytes(file.read_bytes()[::-1])
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns + 1000))
    assert not run(file)[0]


def test_a_source_with_added_texts_is_cached_by_those_texts(file):
    def reused(text):
        return run(DataSource.of(file) + as_dataset([text]))[0]

    assert [reused(text) for text in ("one text", "one text", "another")] == [False, True, False]


def test_a_new_file_in_a_folder_is_noticed_and_notices_are_repeated(file, tmp_path):
    (folder := tmp_path / "pile").mkdir()
    shutil.copy(file, folder)
    (folder / "z.bin").write_bytes(bytes(range(256)) * 4)
    for wanted in (False, True):
        notices = []
        assert run(folder, reading=Reading(notify=notices.append))[0] == wanted
        assert len(notices) == 2 and "one document" in notices[0] and "z.bin" in notices[1]
    (folder / "more.txt").write_text("some more words", "utf-8")
    assert not run(folder, reading=Reading(notify=notices.append))[0]


@pytest.mark.parametrize("name", ["ids", "counts", cache.READY])
def test_a_damaged_or_deleted_cache_is_made_again(file, corpora, name):
    _, whole = run(file)
    (part,) = corpora.glob(f"*/{name}")
    for damage in (
        lambda: part.write_bytes(part.read_bytes()[:16]),
        part.unlink,
        lambda: shutil.rmtree(corpora),
    ):
        damage()
        reused, model = run(file)
        assert not reused and np.array_equal(model.encoder.rows, whole.encoder.rows)


def test_texts_from_python_are_not_kept_and_no_cache_is_needed(pile, file, corpora):
    run(pile.texts)
    assert not corpora.parent.exists()
    corpora.parent.write_text("in the way")
    assert [run(file)[0] for _ in range(2)] == [False, False]


def test_what_is_old_or_over_the_limit_makes_way(corpora, monkeypatch):
    def keep(key, days):
        with cache.cached_folder(
            key, lambda folder: {"size": (folder / "ids").write_bytes(bytes(100))}
        ) as entry:
            then = (entry.folder / cache.READY).stat().st_mtime - days * 86400
            os.utime(entry.folder / cache.READY, (then, then))
        return sorted(folder.name for folder in corpora.iterdir() if folder.is_dir())

    monkeypatch.setattr(cache, "MOST_BYTES", 150)
    keep("stale", 40)
    assert keep("older", 2) == ["older"]
    assert keep("newer", 1) == ["newer", "older"]
    assert keep("newest", 0) == ["newer", "newest"]


def test_images_are_decoded_once(tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (4, 16, 16), np.uint8)):
        Image.fromarray(pixels).save(folder / f"{number}.png")
    (first, one), (second, other) = run(folder, {}, steps=0), run(folder, {}, steps=0)
    assert (first, second) == (False, True) and one.history.fingerprint == other.history.fingerprint
    Image.new("L", (16, 16)).save(folder / "2.png")
    assert run(folder, {}, steps=0)[1].history.fingerprint != one.history.fingerprint
