import json

import gemel


def test_columns_are_kept_and_remembered(
    command, tmp_path, classifier_folder, topics, write_csv, read_csv, monkeypatch
):
    monkeypatch.setattr("gemel.data.batches.BATCH_ROWS", 2)
    rows = topics.rows(4, length=20)
    rows[2:2] = [("", ""), (" ", "")]
    header = ("id", "text", "wording", "prediction")
    data = write_csv(tmp_path / "new.csv", header, [("007", "=1+1", text, "old") for text, _ in rows])
    assert command("predict", classifier_folder, data, "-o", tmp_path / "out.csv").status == 0
    written = read_csv(tmp_path / "out.csv")
    assert list(written[0]) == ["id", "text", "wording", "input_prediction", "prediction", "confidence"]
    assert (written[0]["id"], written[0]["text"]) == ("007", "'=1+1")
    assert [row["prediction"] for row in written] == [label for _, label in rows]
    assert [bool(row["confidence"]) for row in written] == [bool(label) for _, label in rows]


def test_min_confidence_empties_the_unsure(command, classifier_folder, topics):
    lines = f"{topics.rows(1, length=20)[0][0]}\nᚠᚢᚦ"
    result = command("predict", classifier_folder, "-", "--min-confidence", 0.7, "--json", stdin=lines)
    sure, unsure = map(json.loads, result.out.splitlines())
    assert (sure["prediction"], unsure["prediction"]) == ("animal", None)
    assert unsure["confidence"] < 0.01


def test_it_says_how_many_rows_were_unfamiliar(command, classifier_folder, topics):
    result = command("predict", classifier_folder, "-", stdin=f"{topics.rows(1, length=20)[0][0]}\nasdf qwer")
    assert "Unfamiliar rows, unlike any that were labelled: 1 of 2." in result.err


def test_it_names_only_the_reasons_that_left_a_row_unanswered(command, classifier_folder, tmp_path):
    flags = "--min-confidence", 0.8, "-o", tmp_path / "o.csv"
    result = command("predict", classifier_folder, "-", *flags, stdin="asdf qwer")
    assert "(no prediction for 1 unsure)" in result.out


def test_an_empty_file_gives_no_rows(command, tmp_path, classifier_folder):
    (tmp_path / "empty.csv").touch()
    result = command("predict", classifier_folder, tmp_path / "empty.csv", "-o", tmp_path / "o.csv", "--json")
    assert json.loads(result.out)["rows"] == 0


def test_force_replaces_only_predictions(command, tmp_path, classifier_folder, write_csv):
    data, out = write_csv(tmp_path / "new.csv", ["text"], [["a"]]), tmp_path / "out.csv"
    other = write_csv(tmp_path / "other.csv", ["text"], [["b"]])
    assert command("predict", classifier_folder, data, "-o", out).status == 0
    assert command("predict", classifier_folder, data, "-o", out).refused("--force")
    assert command("predict", classifier_folder, data, "-o", out, "--force").status == 0
    assert command("predict", classifier_folder, out, "-o", out, "--force").refused("input")
    assert command("predict", classifier_folder, tmp_path, "-o", out, "--force").refused("input")
    assert command("predict", classifier_folder, data, "-o", other, "--force").refused("did not write")
    out.write_bytes(out.read_bytes() + b"corrected,animal,1\r\n")
    assert command("predict", classifier_folder, data, "-o", out, "--force").refused("has changed")


def test_standard_input_is_not_read_twice(command, classifier_folder):
    assert command("predict", classifier_folder, "-", "-", stdin="a text").refused("only once")


def test_swapped_arguments_are_explained(command, classifier_folder, pile_file):
    assert command("predict", pile_file, classifier_folder).refused("holds no classifier")


def test_a_model_is_no_classifier(command, model_folder):
    assert command("predict", model_folder, "-").refused("gemel fit")


def test_python_does_what_the_commands_do(topics, model_folder, tmp_path, write_csv):
    rows = topics.rows(24)
    pile = write_csv(tmp_path / "pile.csv", ("id", "text"), [(n, text) for n, (text, _) in enumerate(rows)])
    chosen = gemel.suggest(model_folder, pile, 12)
    assert chosen.columns == ("label", "id", "text", "drawn")
    filled = [(row["text"], dict(rows)[row["text"]]) for row in chosen.rows]
    labels = write_csv(tmp_path / "labels.csv", ("text", "label"), filled)
    said = []
    assert gemel.fit(labels, tmp_path / "clf", model=model_folder, progress=said.append).training_rows == 12
    assert said[0].message == "Read 12 labelled rows, with the text in 'text' and the label in 'label'."
    predicted = [row["prediction"] for row in gemel.predict(tmp_path / "clf", pile)]
    assert predicted == gemel.load(tmp_path / "clf").predict([text for text, _ in rows]).tolist()
    assert gemel.suggest(tmp_path / "clf", pile, 3, earlier=labels).passed_over == 12
    assert gemel.encode(model_folder, pile, tmp_path / "vectors.npy").rows == len(rows)


def test_probabilities_are_those_of_the_shares_given_to_fit(
    command, tmp_path, model_folder, topics, write_csv
):
    labels = write_csv(tmp_path / "labels.csv", ["text", "label"], topics.rows(9, among=3))
    fit = ("fit", labels, "--model", model_folder, "-o", tmp_path / "clf", "--shares")
    assert command(*fit, "animal").refused("CLASS=P")
    assert command(*fit, "bird=0.1").refused("no class 'bird'")
    assert command(*fit, "animal=3%,plant=0.17").status == 0
    lines = f"ᚠᚢᚦ\n{topics.rows(1, length=20)[0][0]}"
    result = command("predict", tmp_path / "clf", "-", "--probabilities", "--json", stdin=lines)
    unknown, animal = map(json.loads, result.out.splitlines())
    assert [unknown[f"probability_{each}"] for each in ("animal", "plant", "vehicle")] == [0.03, 0.17, 0.8]
    assert animal["probability_animal"] > 0.03
