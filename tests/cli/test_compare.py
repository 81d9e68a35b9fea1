import json

import pytest

import gemel
from gemel import GemelError
from gemel.evaluation.compare import sweep, worker

HOSTILE = "a&b"


@pytest.fixture
def arguments(tmp_path, pile_file, topics, write_csv):
    task = write_csv(tmp_path / f"{HOSTILE}.csv", ("text", "label"), topics.rows(200, among=4))
    limits = ("--steps", 20, "--option", "table.width=24", "--threads", 1, "--labels-per-class", 2)
    return ("compare", pile_file, "--recipe", "fast", "--task", task, *limits, "-o", tmp_path / "out")


def test_a_comparison_is_reported_and_taken_up_again(command, arguments, tmp_path, read_csv, monkeypatch):
    first = command(*arguments, "--seeds", 1)
    assert first.status == 0, first.err
    scores = read_csv(tmp_path / "out/scores.csv")
    seconds = [float(row["seconds"]) for row in scores]
    assert len(seconds) == 5
    assert seconds == sorted(seconds)

    trained = []

    def train_here(job, folder, listener):
        trained.append(job.seed)
        return worker.train(job, folder, listener)

    monkeypatch.setattr(sweep, "train_in_subprocess", train_here)
    second = command(*arguments, "--seeds", 2, "--no-curves", "--json")
    assert trained == [1]
    assert read_csv(tmp_path / "out/scores.csv")[:5] == scores
    fast, untrained, tfidf = read_csv(tmp_path / "out/results.csv")
    assert (untrained["system"], tfidf["system"]) == ("fast, untrained", "TF-IDF")
    assert float(fast["over_untrained_low"]) < float(fast["over_untrained"]) > 20
    assert int(fast["peak_bytes"]) > 10_000_000 > int(fast["kept"]) > 0
    assert json.loads(second.out)["standings"][0]["seeds"] == 2
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert page.count("<svg") == 3  # the task and two targets
    assert HOSTILE not in page
    assert f"<bdi>a&amp;b</bdi></b>, fast scored {float(fast['score']):.1f}: " in page

    assert command(*arguments, "--steps", 21).refused("differs in its steps", "--force")
    assert command(*arguments, "--option", "window=2").refused("recipe fast")

    def fail(job, *rest):
        raise GemelError("It diverged.")

    monkeypatch.setattr(sweep, "train_in_subprocess", fail)
    third = command(*arguments, "--seeds", 2, "--recipe", "words")
    assert third.status == 0
    assert "words, seed 1 failed. It diverged." in (tmp_path / "out/report.html").read_text("utf-8")
    assert command(*arguments, "--force").refused("It diverged.")
    assert command(*arguments, "--seeds", 2).status == 0  # nothing was lost


def test_an_option_goes_to_the_recipes_that_have_it(pile, tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "train_in_subprocess", worker.train)
    (pairs := tmp_path / "pairs.txt").write_text("".join(f"{pile.topics[0][n]} a {n}\n" for n in range(3)))
    options = {"sentences.batch": 8, "table.width": 12}
    found = gemel.compare(
        pile.texts, recipes=["fast", "words"], tasks=pairs, steps=2, seeds=1, options=options
    )
    fast, words = (runs[0].recipe for runs in found.runs.values())
    assert fast.stages[-1].targets.sentences.batch == 8
    assert (fast.table.width, words.table.width) == (12, 12)


def test_a_refusal_comes_back_from_the_process(command, arguments):
    no_words = ("--option", "tokeniser=words", "--option", "min_count=100000")
    assert command(*arguments, *no_words).refused("fast, seed 0 failed", "min_count")


def test_a_process_that_dies_is_reported(command, arguments, tmp_path, monkeypatch):
    (tmp_path / "dying.py").write_text("raise MemoryError")
    monkeypatch.setattr(worker, "__file__", str(tmp_path / "dying.py"))
    assert command(*arguments).refused("ended early (MemoryError)")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (("--recipe", "fast"), "Two recipes are named fast"),
        (("--recipe", "fats"), "no recipe fats"),
        (("--recipe", "images"), "images is for images"),
        (("--option", "widht=3"), "did you mean width"),
        (("--budget", "1s"), "both given"),
        (("--task", "nowhere"), "no file or folder"),
        (("--task-text", "wording"), "wording"),
    ],
)
def test_mistakes_are_refused_before_any_run(command, arguments, tmp_path, more, words):
    assert command(*arguments, *more).refused(words)
    assert not (tmp_path / "out").exists()
