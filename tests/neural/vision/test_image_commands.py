import json

import numpy as np
import pytest
import tifffile

import gemel

SMALL = ("--steps", 2, "--option", "filters=8", "--option", "width=16", "--threads", 1)


def test_pretrain_names_a_bad_file_or_skips_it(run, scans):
    (scans / "bad.png").touch()
    assert "bad.png" in run("pretrain", scans, "-o", "model", *SMALL, status=2).err
    told = run("pretrain", scans, "-o", "model", "--skip-bad", "--option", "crop=0,0,12,16", *SMALL).err
    assert "bad.png" in told and "Prepared 30 images as 16 x 16 pixels in colour" in told
    assert gemel.load("model").encoder.inputs.crop == (0, 0, 12, 16)
    run("encode", "model", scans, "-o", "sets.npy", "--skip-bad", "--set", "folder", "--merge", "minmax")
    assert np.load("sets.npy").any(axis=1).tolist() == [False, True, True, True]
    tifffile.imwrite(scans / "class0" / "small.tif", np.zeros((15, 16), np.uint8))
    assert "small.tif: its 16 x 15" in run("encode", "model", scans, "-o", "all.npy", "--skip-bad").err
    assert np.load("all.npy").any(axis=1).sum() == 30
    assert "Indexed 30 images" in run("index", "model", scans, "-o", "index", "--skip-bad").out


def test_an_index_finds_images_and_frames(run, scans, image_model, gratings):
    image_model.save("model")
    tifffile.imwrite("stack.tif", gratings.images[40:45], photometric="rgb")
    assert run("index", "model", scans, "-o", "index").out == "Indexed 30 images in index.\n"
    hits = json.loads(run("search", "index", scans / "class1" / "4.png", "-k", 3, "--json").out)
    assert hits[0]["file"].endswith("4.png") and hits[0]["score"] == pytest.approx(1, abs=1e-4)
    assert [hit["text"] for hit in hits] == ["class1"] * 3
    run("index", "model", "stack.tif", "-o", "index", "--add")
    (hit,) = gemel.load("index").search(gratings.images[42], k=1)
    assert (hit.file, hit.line, hit.position) == ("stack.tif", 3, 32)
    assert "Indexed 0 images" in run("index", "model", scans, "stack.tif", "-o", "index", "--add").out
    tifffile.imwrite("stack.tif", gratings.images[[40, 46]], photometric="rgb")
    said = run("index", "model", "stack.tif", "-o", "index", "--add").out
    assert said.startswith("Indexed 1 images in index, which now holds 32. Dropped 4")
    assert "no file 'a cat'" in run("search", "index", "a cat", status=2).err
    image_model.untrained().save("other")
    assert "another model" in run("index", "other", "stack.tif", "-o", "index", "--add", status=2).err


def test_inspect_draws_images_from_their_vectors(run, scans, image_model, tmp_path):
    image_model.save("model")
    shown = json.loads(run("inspect", "model", "--on", scans, "--steps", 40, "-o", "page.html", "--json").out)
    assert shown["subjects"][0]["reconstruction"]["seen"] < 0.5
    assert (tmp_path / "page.html").read_text("utf-8").count("<img ") == 16


def test_the_recipe_is_printed_without_the_settings_of_text(run, tmp_path):
    printed = run("inspect", "images").out
    assert "flips = true" in printed and "vocabulary" not in printed and "bidirectional" not in printed
    (tmp_path / "images.toml").write_text(printed)
    assert gemel.Recipe.load("images.toml") == gemel.Recipe.load("images")
