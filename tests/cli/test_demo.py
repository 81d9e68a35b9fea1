import json
from importlib import import_module

demo = import_module("gemel.cli.demo")


def test_the_demo_runs_twice(command, tmp_path, topics, write_csv, read_csv, monkeypatch):
    rows = [(text, int(label == "animal"), "imdb") for text, label in topics.rows(100, length=30)]
    reviews = write_csv(tmp_path / "r.csv", ("text", "label", "source"), [*rows, ("no", 0, "elsewhere")])
    monkeypatch.setattr(demo, "_find_reviews", lambda: reviews)
    monkeypatch.setattr(demo, "TESTS_PER_CLASS", 10)
    monkeypatch.chdir(tmp_path)
    assert "This classifier" in command("demo", "--steps", 2).out
    assert json.loads(command("demo", "--steps", 2, "--json").out)["held_out_rows"] == 20
    parts = [read_csv(tmp_path / "gemel-demo" / name) for name in ("labels.csv", "test.csv", "pile.csv")]
    assert [len(part) for part in parts] == [48, 20, 32]
    assert {row["text"] for part in parts for row in part} == {text for text, *_ in rows}
    assert command("demo", "-o", tmp_path).refused("did not write")


def test_the_installed_reviews_are_found():
    with demo._find_reviews().open(encoding="utf-8") as file:
        assert file.readline().strip() == "text,label,source"


def test_a_missing_extra_names_its_install_command(command, monkeypatch):
    monkeypatch.setattr(demo, "find_spec", lambda _: None)
    assert command("demo").refused('pip install ".[demo]"')
