import json
import random
import subprocess
import sys

import pytest

import gemel

HEADER = ("text", "label")


@pytest.fixture
def fit(command, tmp_path):
    return lambda *arguments: command("fit", *arguments, "-o", tmp_path / "out")


def test_the_main_job_shows_that_pretraining_helped(fit, tmp_path, topics, pile_file, write_csv, read_csv):
    labels = write_csv(tmp_path / "labels.csv", HEADER, topics.rows(12))
    test = write_csv(tmp_path / "test.csv", HEADER, topics.rows(200))
    result = fit(labels, "--unlabelled", pile_file, "--test", test, "--steps", 20, "--threads", 1)
    assert "Read 12 labelled rows and 200 to test on" in result.err
    assert "beats TF-IDF" in result.out
    assert ("Self-training" in result.out) == bool(
        gemel.load(tmp_path / "out").hyperparameters_["label"].self_training
    )
    assert "beats TF-IDF" in (tmp_path / "out/report.html").read_text("utf-8")
    rows = read_csv(tmp_path / "out-private/held-out.csv")
    accuracy = sum(row["label"] == row["prediction"] for row in rows) / 200
    assert accuracy > 0.9
    assert f"{accuracy:.1%} (" in result.out
    again = gemel.evaluate(tmp_path / "out", test)
    assert again.classifier.accuracy.value == pytest.approx(accuracy)
    assert again.majority.accuracy.value == 0.5
    # On these texts self-training alone is perfect, so the model's worth shows only without the pile.
    assert "Pretraining helped" in fit(labels, "--model", tmp_path / "out", "--test", test, "--force").out
    assert "Pretraining helped" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.parametrize("columns", [(), ("text",), ("text", "label")])
def test_classes_alone_give_a_classifier_that_says_it_is_unscored(
    fit, command, tmp_path, topics, pile_file, write_csv, columns
):
    texts, labels = zip(*topics.rows(100), strict=True)
    lines = {label: f"{label}: {text}" for text, label in zip(texts, labels, strict=True)}
    (classes := tmp_path / "classes.txt").write_text("\n".join(lines.values()), "utf-8")
    pile = ["--unlabelled", pile_file]
    if columns:
        rows = [(text, "")[: len(columns)] for text in pile_file.read_text("utf-8").splitlines()]
        pile = [write_csv(tmp_path / "new.csv", columns, rows)]
    result = fit(*pile, "--classes", classes, "--steps", 20, "--threads", 1)
    assert "is unscored" in result.out
    assert "is unscored" in (tmp_path / "out/report.html").read_text("utf-8")
    assert gemel.load(tmp_path / "out").score(texts, labels) > 0.8
    assert "is no probability" in command("predict", tmp_path / "out", pile_file).err


def test_test_rows_stay_out_of_pretraining_and_the_head(fit, tmp_path, topics, write_csv):
    secret = "ᚠᚢᚦ ᚨᚱ " * 10
    rows = [
        *((*row, "train") for row in topics.rows(6)),
        *((text, "", "") for text, _ in topics.rows(3)),
        (secret, "animal", "train"),
        (secret, "animal", "test"),
        ("ᚷᚹ " * 10, "rune", "test"),
    ]
    (tmp_path / "pile.txt").write_text(f"one more text\n{secret.strip()}\n", "utf-8")
    labels = write_csv(tmp_path / "labels.csv", (*HEADER, "part"), rows)
    result = fit(labels, "--split", "part", "--unlabelled", tmp_path / "pile.txt", "--steps", 0, "--json")
    assert "also test texts (1) were left out" in result.err
    assert "1 of the 2 held-out rows have a class that" in result.err
    assert json.loads(result.out)["training_rows"] == 6
    classifier = gemel.load(tmp_path / "out")
    assert list(classifier.classes_) == ["animal", "vehicle"]
    assert classifier.model_.history.documents == 6 + 3 + 1
    assert not {"ᚠ", "ᚷ"} & set("".join(classifier.model_.encoder.tokeniser.get_vocab()))


def test_numbers_and_their_strings_are_one_class(fit, tmp_path, topics, model_folder, write_csv):
    rows = [(text, int(label == "animal")) for text, label in topics.rows(16, length=20)]
    first, second = write_csv(tmp_path / "a.csv", HEADER, rows[:4]), tmp_path / "b.jsonl"
    for path, chosen in ((second, rows[4:8]), (tmp_path / "test.jsonl", rows[8:])):
        path.write_text("\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in chosen))
    result = json.loads(
        fit(first, second, "--test", tmp_path / "test.jsonl", "--model", model_folder, "--json").out
    )
    assert (result["classes"], result["training_rows"]) == (["0", "1"], 8)
    assert result["scores"]["gemel"]["accuracy"]["value"] == 1
    assert gemel.evaluate(tmp_path / "out", tmp_path / "test.jsonl").classifier.accuracy.value == 1


def test_sixty_random_labels_over_thirty_nine_classes(
    fit, tmp_path, topics, model_folder, write_csv, read_csv
):
    classes = [*range(39), *random.Random(0).choices(range(12), k=21)]
    rows = [(text, f"class {number}") for (text, _), number in zip(topics.rows(60), classes, strict=True)]
    result = fit(write_csv(tmp_path / "labels.csv", HEADER, rows), "--model", model_folder, "--no-examples")
    assert "too few to tell" in result.out
    assert [row["label"] for row in read_csv(tmp_path / "out-private/held-out.csv")] == [
        label for _, label in rows
    ]
    for name in ("held-out.html", "held-out.csv"):
        written = (tmp_path / "out-private" / name).read_text("utf-8")
        assert not any(text in written for text, _ in rows)


def test_two_rows_are_fitted_but_not_scored(fit, tmp_path, write_csv):
    labels = write_csv(tmp_path / "labels.csv", HEADER, [("cat", "animal"), ("car", "vehicle")])
    result = fit(labels, "--steps", 2)
    assert "Nothing was scored" in result.out
    assert "too few to tell" in (tmp_path / "out/report.html").read_text("utf-8")
    assert list(gemel.load(tmp_path / "out").predict(["cat", "car"])) == ["animal", "vehicle"]


def test_mistakes_are_refused_before_any_work(command, fit, tmp_path, topics, classifier_folder, write_csv):
    labels = write_csv(
        tmp_path / "labels.csv", (*HEADER, "part"), [(*row, "train") for row in topics.rows(4)]
    )
    assert fit(labels, "--split", "part").refused("No labelled row has 'test'")
    assert fit(labels, "--split", "part", "--test", labels).refused("give one of them")
    assert fit(labels, "--model", classifier_folder, "--budget", "1s").refused("--model")
    assert fit(labels, "--unlabelled", tmp_path / "missing").refused("missing")
    assert fit("-", "--unlabelled", "-").refused("only once")
    (classes := tmp_path / "classes.txt").write_text("animal\nvehicle", "utf-8")
    assert fit("--unlabelled", labels).refused("list the classes with --classes")
    assert fit("--classes", classes, "--tags", "label").refused("--tags needs labelled rows")
    assert fit("--classes", classes, "--test", labels).refused("gemel evaluate")
    assert not (tmp_path / "out").exists()
    assert command("fit", labels, "-o", classifier_folder).refused("--force")
    held_out = classifier_folder.with_name("saved-private") / "held-out.csv"
    assert command("fit", held_out, "-o", classifier_folder, "--force").refused("would replace the input")


def test_fit_and_predict_import_no_slow_library(tmp_path, topics, write_csv):
    labels = write_csv(tmp_path / "labels.csv", HEADER, topics.rows(40))
    gemel.pretrain([text for text, _ in topics.rows(2000, 10)], steps=2, threads=1).save(tmp_path / "model")
    script = """
import sys, gemel
gemel.fit(sys.argv[1], "out", model="model", threads=1)
print(len(list(gemel.predict("out", sys.argv[1], explain=True))))
print(*{"sklearn", "scipy.stats", "matplotlib", "numba", "torch"} & set(sys.modules))
"""
    done = subprocess.run(
        [sys.executable, "-c", script, labels], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == ["40"], done.stderr
