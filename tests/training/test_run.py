import itertools
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import gemel
from gemel import GemelError, GemelWarning, validation
from gemel.data import DataSource, as_dataset
from gemel.training import loop

small = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")


def test_a_generator_trains_like_the_list(pile, pile_model, capfd):
    model = gemel.pretrain((text for text in pile.texts), steps=40, threads=1, options={"width": 24})
    assert np.array_equal(model.encoder.rows, pile_model.encoder.rows)
    assert capfd.readouterr() == ("", "")


@small
def test_a_very_long_text_is_trained_on_and_encoded_whole():
    text = "la " * 20000 + "zebra " * 20000
    model = gemel.pretrain([text, "la zebra", "la la zebra zebra"], steps=4, threads=1)
    assert (model.history.tokens, dict(model.words)) == (40006, {"la": 20003, "zebra": 20003})
    assert model.similarity(text, "la " * 20000) < 0.99
    assert np.allclose(model.encode(text), model.encode("la zebra"), atol=1e-5)


@small
def test_scripts_without_spaces(tmp_path):
    lines = ["今日は雨が降る", "明日は雨が降る", "แมวกินปลา", "👍🏽"]
    gemel.pretrain(lines, threads=1, out=tmp_path)
    model = gemel.load(tmp_path)
    scores = model.similarity("昨日は雨", lines)
    assert min(scores[:2]) > max(0.3, *scores[2:])
    for line in lines:
        parts = model.encode_parts(line)
        assert set(parts.starts[parts.vectors.any(axis=1)]) == set(range(len(line)))


def test_a_seed_fixes_every_byte(pile, pile_model, pile_file, tmp_path):
    script = """import sys, gemel
texts = open(sys.argv[1]).read().splitlines()
gemel.pretrain(texts, steps=10, threads=1, seed=3, options={"ngrams": True, "width": 24}, out=sys.argv[2])"""
    other_hashes = {**os.environ, "PYTHONHASHSEED": "1"}
    subprocess.run([sys.executable, "-c", script, pile_file, tmp_path / "1"], env=other_hashes, check=True)
    pile.train({"ngrams": True}, steps=10, seed=3, out=tmp_path / "2")
    saved = [{file.name: file.read_bytes() for file in (tmp_path / name).glob("[tw]*")} for name in "12"]
    assert {name.split("-")[0] for name in saved[0]} == {"table", "tokenizer", "words"}
    assert saved[0] == saved[1]
    assert not np.array_equal(pile.train(seed=1).encoder.rows, pile_model.encoder.rows)


def test_a_budget_is_kept_and_shared_among_the_stages(pile, monkeypatch):
    wall, processor = (itertools.count(step=0.75).__next__ for _ in range(2))  # every step takes one tick
    monkeypatch.setattr(loop, "time", SimpleNamespace(perf_counter=wall, process_time=processor))
    seen = []
    history = pile.train(budget="10s", progress=seen.append).history
    assert [stage.steps for stage in history.stages] == [6, 7]
    assert history.seconds == 9.75
    fractions = [each.fraction for each in seen if each.step]
    assert fractions == sorted(fractions)
    assert (fractions[-1], seen[-2].seconds_left) == (1, 0)


def test_a_small_corpus_stops_after_its_passes(pile):
    history = pile.train({"passes": 7}, recipe="words", budget="1h").history
    assert (history.stages[0].steps, history.finished) == (7, True)


def test_threads_follow_the_cpu_quota(pile, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    assert pile.train(threads=None, steps=2).history.threads == 3


@pytest.mark.parametrize(
    ("duration", "seconds"), [("30s", 30), ("1h30m", 5400), ("2 min", 120), ("0.5", 0.5), (7, 7)]
)
def test_lengths_of_time(duration, seconds):
    assert validation.as_seconds(duration) == seconds


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(({"budget": budget}, "no length of time") for budget in ("soon", "30ms", "0s", -1, np.nan, True)),
        ({"budget": "1s", "steps": 1}, "give one of them"),
        ({"steps": 1.5}, "steps cannot be 1.5"),
        ({"threads": 0}, "threads cannot be 0"),
        ({"seed": -1}, "seed cannot be -1"),
        ({"resume": True}, "no run to resume"),
        ({"device": "abacus"}, "abacus"),
    ],
)
def test_bad_settings_are_refused_before_any_text_is_read(settings, message):
    texts = iter(["some text"])
    with pytest.raises(GemelError, match=message):
        gemel.pretrain(texts, **settings)
    assert list(texts) == ["some text"]


def test_a_table_is_not_sent_to_a_gpu():
    with pytest.raises(GemelError, match="on the CPU"):
        gemel.pretrain(["some text"], device="cuda")


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ("fast", {"words.rate": 1e6}),
        ("fast", {"sentences.rate": 1e6}),
        ("words", {"rate": 1e30, "loss": "pair"}),
        ("words", {"rate": 1e6, "similarity": "cosine"}),
        ("words", {"rate": 1e6, "similarity": "jaccard"}),
    ],
    ids=str,
)
def test_divergence_stops_with_the_cause(pile, tmp_path, recipe, options):
    target = "sentences" if "sentences.rate" in options else "words"
    with pytest.raises(GemelError, match=f"diverged.*{target}.rate"):
        pile.train(options, recipe=recipe, out=tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("similarity", ["dot", "cosine", "euclidean", "jaccard", "weighted-jaccard"])
def test_collapse_stops_with_the_cause(make_pile, similarity):
    options = {"negatives": 0, "similarity": similarity, "loss": "pair"}
    with pytest.raises(GemelError, match=r"collapsed.*add negatives"):
        make_pile(topics=1, words=120).train(options, recipe="words")


@pytest.mark.filterwarnings("error")
def test_two_clean_topics_are_no_collapse(make_pile, kernel_recipe):
    pile = make_pile(topics=2, words=80)
    assert pile.purity(pile.train(recipe=kernel_recipe, checkpoint_every=1e-9, steps=20)) > 0.9


def test_one_line_a_thousand_times_is_no_quiet_success():
    with pytest.warns(GemelWarning, match="Only 1 of 1000 texts"):
        model = gemel.pretrain(["the cat sat on the mat"] * 1000, steps=4)
    assert "repeats teach nothing" in model.history.notes[0]


def test_lines_of_one_known_word_are_no_quiet_success():
    with pytest.warns(GemelWarning, match="found no pairs"):
        gemel.pretrain(
            [f"w{n % 160} rare{n}" for n in range(12_000)], steps=4, options={"tokeniser": "words"}
        )


@pytest.mark.parametrize("content", ["", " \n\n", "\u200b"])
def test_an_empty_file_is_refused(tmp_path, content):
    (tmp_path / "empty.txt").write_text(content, "utf-8")
    with pytest.raises(GemelError, match=r"no text|empty"):
        gemel.pretrain(tmp_path / "empty.txt")


def test_sets_get_their_recipe_only_if_it_can_draw_pairs(pile):
    def recipe(size):
        sets = [pile.texts[start : start + size] for start in range(0, len(pile.texts), size)]
        return gemel.pretrain(sets, steps=0, options={"width": 4}).recipe.name

    assert (recipe(1), recipe(4)) == ("fast", "authors")


@small
def test_sets_that_are_added_to_a_pile_get_their_recipe(pile):
    source = DataSource.of(iter(pile.texts[:50])) + as_dataset([pile.texts[50:52], pile.texts[52:54]])
    model = gemel.pretrain(source, steps=0)
    assert (model.recipe.name, model.history.documents) == ("authors", 54)
