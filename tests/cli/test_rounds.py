"""Rounds of suggestions, from `suggest` through a spreadsheet to `fit`."""

import json
import shlex

import pytest

import gemel


@pytest.fixture
def truth(topics):
    return dict(topics.rows(120))


@pytest.fixture
def pile(truth, tmp_path, write_csv):
    return write_csv(tmp_path / "pile.csv", ("wording",), [(text,) for text in truth])


@pytest.fixture
def fit(command, model_folder, tmp_path):
    return lambda *given: command("fit", *given, "--model", model_folder, "-o", tmp_path / "clf")


@pytest.fixture
def label_round(command, pile, truth, tmp_path, write_csv, read_csv):
    """Suggest a round, label it, and return the texts and the words of the command that fits it."""

    def run(name, thing, *flags):
        table = tmp_path / name
        printed = command("suggest", thing, pile, "-n", 18, "-o", table, "--json", *flags).out
        rows = [row | {"label": truth[row["wording"]]} for row in read_csv(table)]
        write_csv(table, list(rows[0]), [row.values() for row in rows])
        return {row["wording"] for row in rows}, shlex.split(json.loads(printed)["command"])[1:]

    return run


def files_of(words):
    return [word.rpartition("/")[2].rpartition("\\")[2] for word in words[1 : words.index("--model")]]


def test_earlier_rounds_are_found(command, label_round, model_folder, tmp_path, write_csv, read_csv):
    first, fit = label_round("one.csv", model_folder)
    assert command(*fit).status == 0
    second, fit = label_round("two.csv", tmp_path / "one-classifier")
    assert files_of(fit) == ["one.csv", "two.csv"]
    assert {(row["drawn"], bool(row["prediction"])) for row in read_csv(tmp_path / "two.csv")} == {
        ("chosen", True),
        ("random", False),
    }

    header = ("label", "wording", "drawn")
    (tmp_path / "two, a copy.csv").write_bytes((tmp_path / "two.csv").read_bytes())
    write_csv(tmp_path / "other pile.csv", header, [("animal", "not in this pile", "random")])
    write_csv(tmp_path / "other task.csv", header, [("urgent", text, "random") for text in first])
    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 and no more")
    third, fit = label_round("three.csv", tmp_path / "one-classifier", "--like", "animal")
    assert len(first | second | third) == 3 * 18
    assert files_of(fit) in (["one.csv", copy, "three.csv"] for copy in ("two.csv", "two, a copy.csv"))


def test_labels_without_the_column_are_found_by_their_classifier(
    label_round, model_folder, truth, tmp_path, write_csv
):
    rows = [(label, text, "animal", 0.5) for text, label in list(truth.items())[:100]]
    old = write_csv(tmp_path / "old.csv", ("label", "wording", "prediction", "confidence"), rows)
    gemel.fit(old, tmp_path / "clf", model=model_folder, reading=gemel.Reading(text="wording"))
    texts, fit = label_round("new.csv", tmp_path / "clf")
    assert texts <= set(list(truth)[100:])
    assert files_of(fit) == ["old.csv", "new.csv"]


def test_a_round_that_is_written_again_is_no_earlier_one(model_folder, pile, tmp_path):
    given = {"out": tmp_path / "one.csv", "reading": gemel.Reading(text="wording"), "force": True}
    first, again = (gemel.suggest(model_folder, pile, 6, **given) for _ in range(2))
    assert first.rows == again.rows


def test_a_round_scores_the_pile_after_a_spreadsheet(
    fit, label_round, model_folder, pile, tmp_path, write_csv, read_csv
):
    tables = [tmp_path / "one.csv", tmp_path / "two.csv"]
    for table in tables:
        label_round(table.name, model_folder)
    # Sorted, with other capitals and another order of columns, and with one random row left blank.
    rows = sorted(read_csv(tables[1]), key=lambda row: row["drawn"], reverse=True)
    edited = [
        (row["drawn"].title() + " ", row["wording"], row["label"] * bool(at)) for at, row in enumerate(rows)
    ]
    write_csv(tables[1], ("Drawn", "wording", "label"), edited)

    result = fit(*tables, "--unlabelled", pile)
    assert (
        "no fair sample of the pile" in result.out and "the 11 labels that were drawn at random" in result.out
    )
    assert "drawn at random (1) have no label" in result.err
    page = (tmp_path / "clf/report.html").read_text("utf-8")
    assert "accuracy on the pile" in page and "precision is left out" in page
    assert not any(row["wording"] in page for row in rows)
    assert json.loads(fit(*tables, "--json", "--force").out)["pile"]["random_rows"] == 11


def test_a_pile_that_is_all_labelled_gets_no_estimate(fit, truth, tmp_path, write_csv):
    rows = [(*row, "random") for row in list(truth.items())[:12]]
    table = write_csv(tmp_path / "all.csv", ("text", "label", "drawn"), rows)
    assert "Accuracy on the pile" in fit(table).out
    assert "the pile" not in fit(table, "--unlabelled", table, "--force").out


def test_a_column_of_the_users_own_is_no_record(fit, truth, tmp_path, write_csv):
    rows = [(*row, "yes") for row in list(truth.items())[:12]]
    table = write_csv(tmp_path / "matches.csv", ("text", "label", "drawn"), rows)
    assert json.loads(fit(table, "--json").out)["pile"] is None


def test_a_set_keeps_how_it_was_drawn_beside_its_pile(topics, tmp_path, write_csv):
    posts = [(at % 3, text) for at, (text, _) in enumerate(topics.rows(6))]
    pile = write_csv(tmp_path / "pile.csv", ("set_id", "text", "label"), [(*row, "") for row in posts])
    header = ("set_id", "text", "label", "drawn")
    done = write_csv(tmp_path / "one.csv", header, [(*posts[0], "a", "random"), (*posts[1], "b", "chosen")])
    assert gemel.load_dataset([pile, done]).drawn == ["random", "chosen", None]
