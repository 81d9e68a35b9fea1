"""pretrain, encode and similar."""

import json
import signal

import numpy as np
import pytest

import gemel


def test_options_are_toml_or_strings_or_word_lists(command, tmp_path, pile_file, topics):
    words = topics.words["animal"][:40]
    (tmp_path / "words.txt").write_text("\n".join(words))
    options = ["width=8", "tokeniser=words", "lowercase = false", f"only_words=@{tmp_path / 'words.txt'}"]
    flags = [f"--option={option}" for option in options]
    result = command("pretrain", pile_file, "-o", tmp_path / "model", "--steps", 0, "--json", *flags)
    assert json.loads(result.out)["width"] == 8
    preparation = gemel.load(tmp_path / "model").recipe.preparation
    assert (preparation.tokeniser, preparation.lowercase) == ("words", False)
    assert preparation.only_words == tuple(words)


@pytest.mark.parametrize(
    ("option", "words"),
    [("width", "KEY=VALUE"), ("only_words=w.txt", "=@"), ("widht=8", "did you mean width")],
)
def test_a_bad_option_is_refused(command, tmp_path, pile_file, option, words):
    assert command("pretrain", pile_file, "-o", tmp_path / "model", "--option", option).refused(words)
    assert not (tmp_path / "model").exists()


def test_warnings_are_plain_lines(command, tmp_path):
    result = command("pretrain", "-", "-o", tmp_path / "model", "--steps", 0, stdin="a red fox\n" * 50)
    assert result.status == 0
    assert any(line.startswith("Warning: ") for line in result.err.splitlines())
    assert "GemelWarning" not in result.err


def test_force_replaces_only_a_model_that_is_no_input(command, tmp_path, pile_file):
    out = tmp_path / "model"
    arguments = ("pretrain", pile_file, "--steps", 0, "-o")
    assert command(*arguments, out).status == 0
    assert command(*arguments, out).refused("--force")
    assert command(*arguments, out, "--force").status == 0
    assert command(*arguments, out, "--force", "--from", out).refused("would replace the input")
    assert command(*arguments, pile_file.parent, "--force").refused("did not write")


def test_ctrl_c_then_resume_equals_one_run(command, tmp_path, pile_file, model_folder, monkeypatch):
    arguments = ("pretrain", pile_file, "-o", tmp_path, "--steps", 20, "--option", "width=32", "--threads", 1)

    def interrupt(_, progress):
        if progress.step == 10:
            signal.raise_signal(signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    try:
        with monkeypatch.context() as patched:
            patched.setattr("gemel.progress._Display.__call__", interrupt)
            assert command(*arguments).status == 130
    finally:
        signal.signal(signal.SIGINT, usual)
    assert not gemel.load(tmp_path).history.finished
    assert command(*arguments, "--resume").status == 0
    assert np.array_equal(gemel.load(tmp_path).encoder.rows, gemel.load(model_folder).encoder.rows)


def test_similar_words_share_a_topic(command, model_folder, topics):
    animals = topics.words["animal"]
    neighbours = json.loads(command("similar", model_folder, animals[0], "-k", 5, "--json").out)
    assert [neighbour["word"] in animals[1:] for neighbour in neighbours] == [True] * 5
    assert "lower --min-count" in command("similar", model_folder, animals[0], "--min-count", 10**6).err


def test_encode_keeps_order_over_batches(command, tmp_path, model_folder, topics, monkeypatch):
    monkeypatch.setattr("gemel.table.encoder.BATCH_TEXTS", 5)
    texts = ["ᚠᚢᚦ", "", *(text for text, _ in topics.rows(10))]
    result = command("encode", model_folder, "-", "-o", tmp_path / "v.npy", "--json", stdin="\n".join(texts))
    vectors = np.load(tmp_path / "v.npy")
    assert json.loads(result.out)["nothing_known"] == 2
    assert not vectors[:2].any()
    np.testing.assert_allclose(vectors[2:], gemel.load(model_folder).encode(texts[2:]), atol=1e-6)


def test_encode_takes_an_empty_file_and_guards_its_output(command, tmp_path, model_folder):
    (tmp_path / "empty.txt").touch()
    arguments = ("encode", model_folder, tmp_path / "empty.txt", "-o", tmp_path / "v.npy")
    assert command(*arguments).status == 0
    assert np.load(tmp_path / "v.npy").shape == (0, 32)
    assert command(*arguments).refused("--force")
    assert command(*arguments, "--force").status == 0
    np.save(tmp_path / "v.npy", np.ones((3, 32), np.float32))
    assert command(*arguments, "--force").refused("did not write")
