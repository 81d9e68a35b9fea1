import json
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest

import gemel
from gemel.classify import Decision

KINDS = {"animal": "human:::female", "vehicle": "human:::male", "plant": "bot:::bot"}


@pytest.fixture
def authors(topics):
    """Nine names, each with its four texts and their topic."""
    rows = topics.rows(36, length=8, among=3)
    return [(f"00{at}", [text for text, _ in rows[at::9]], rows[at][1]) for at in range(9)]


@pytest.fixture
def fit(command, model_folder, tmp_path):
    return lambda *given: command("fit", *given, "--model", model_folder, "-o", tmp_path / "clf", "--force")


def write_pan(folder, authors):
    folder.mkdir(parents=True)
    for name, texts, _ in authors:
        documents = "".join(f"<document><![CDATA[{text}]]></document>" for text in texts)
        (folder / f"{name}.xml").write_text(f'<author lang="en"><documents>{documents}</documents></author>')
    (folder / "truth.txt").write_text("".join(f"{name}:::{KINDS[topic]}\n" for name, _, topic in authors))


def test_a_table_with_a_set_column(command, fit, authors, tmp_path, model_folder, write_csv, read_csv):
    rows = [(name, texts[at], topic, at) for at in range(4) for name, texts, topic in authors]
    table = write_csv(tmp_path / "posts.csv", ("user", "text", "label", "hour"), rows)
    assert "9 held-out sets" in fit(table, "--set", "user").out
    page = (tmp_path / "clf-private/held-out.html").read_text("utf-8")
    assert "What decided" in page
    assert "<mark>" in page
    assert command("predict", tmp_path / "clf", table, "--explain", "-o", tmp_path / "out.csv").status == 0
    answers = read_csv(tmp_path / "out.csv")
    assert [(row["user"], row["prediction"]) for row in answers] == [(a, topic) for a, _, topic in authors]
    assert "hour" not in answers[0]
    assert set(json.loads(answers[0]["deciding_items"])) <= set(authors[0][1])
    assert answers[0]["deciding_words"].split()[0] in " ".join(authors[0][1])
    command("encode", model_folder, table, "--set", "user", "--merge", "all", "-o", tmp_path / "sets.npy")
    expected = gemel.load(model_folder).encode([texts for _, texts, _ in authors], merge="all")
    assert np.load(tmp_path / "sets.npy") == pytest.approx(expected, abs=1e-6)


def test_pan_from_truth_to_answers(command, fit, authors, tmp_path):
    write_pan(tmp_path / "pan/en", authors)
    assert list(json.loads(fit(tmp_path / "pan", "--json").out)["columns"]) == ["type", "gender"]
    assert 'href="report-2.html"' in (tmp_path / "clf/report.html").read_text("utf-8")
    (tmp_path / "pan/en/truth.txt").unlink()
    assert command("predict", tmp_path / "clf", tmp_path / "pan/en", "-o", tmp_path / "answers").status == 0
    for name, _, topic in authors:
        kind, gender = KINDS[topic].split(":::")
        answer = ElementTree.parse(tmp_path / f"answers/{name}.xml").getroot()
        assert answer.attrib == {"id": name, "lang": "en", "type": kind, "gender": gender}
    header = command("predict", tmp_path / "clf", tmp_path / "pan/en").out.splitlines()[0]
    assert header == "id,lang,prediction_type,confidence_type,prediction_gender,confidence_gender"


def test_suggested_sets_go_back_to_fit(command, fit, authors, tmp_path, model_folder, write_csv, read_csv):
    pile, table = tmp_path / "pile.jsonl", tmp_path / "next.csv"
    pile.write_text("\n".join(json.dumps({"id": name, "texts": texts}) for name, texts, _ in authors))
    assert "Wrote 6 sets" in command("suggest", model_folder, pile, "-n", 6, "-o", table).out
    rows, topics = read_csv(table), {name: topic for name, _, topic in authors}
    for row in rows[::4]:
        row["label"] = topics[row["id"]]
    write_csv(table, list(rows[0]), [row.values() for row in rows])
    assert json.loads(fit(table, "--json").out)["training_rows"] == 6
    answers = command("predict", tmp_path / "clf", pile, "--json").out.splitlines()
    assert [json.loads(line)["prediction"] for line in answers] == list(topics.values())


def test_suggest_passes_over_labelled_rows(command, classifier_folder, topics, tmp_path, write_csv):
    rows = [(text, label if at < 6 else "") for at, (text, label) in enumerate(topics.rows(10))]
    table = write_csv(tmp_path / "pile.csv", ("wording", "label"), rows)
    result = command("suggest", classifier_folder, table, "--json")
    found = [json.loads(line) for line in result.out.splitlines()]
    assert {row["wording"] for row in found} == {text for text, _ in rows[6:]}
    assert list(found[0]) == ["label", "wording", "prediction", "confidence", "drawn"]
    assert "(6) were passed over" in result.err


def test_repeated_splits_warn_of_near_duplicates(fit, topics, tmp_path, write_csv):
    texts = enumerate(topics.rows(8, length=30))
    rows = [(f"{text} {copy}", label, at) for at, (text, label) in texts for copy in range(2)]
    table = write_csv(tmp_path / "labels.csv", ("text", "label", "thread"), rows)
    assert "near-duplicates" in fit(table).err
    result = fit(table, "--group", "thread", "--repeats", 2, "--json")
    assert "near-duplicates" not in result.err
    assert "2 rounds of cross-validation" in json.loads(result.out)["method"]
    assert fit(table, "--test", table, "--repeats", 2).refused("cannot be repeated")


def test_a_classifier_and_a_model_serve_together(fit, classifier_folder, topics, tmp_path, write_csv):
    table = write_csv(tmp_path / "labels.csv", ("text", "label"), topics.rows(6))
    assert fit(table, "--model", classifier_folder).status == 0
    assert "vectors 2" in gemel.load(tmp_path / "clf").hyperparameters_["label"].weights


def test_pans_type_follows_the_finer_head(fit, authors, tmp_path):
    write_pan(tmp_path / "pan", authors)
    fit(tmp_path / "pan")
    classifier = gemel.load(tmp_path / "clf")
    classifier.decide = lambda rows: [
        Decision.from_probabilities(np.tile(each, (len(rows), 1))) for each in ([1, 0], [0.3, 0.2, 0.5])
    ]
    gemel.predict(classifier, tmp_path / "pan").save(tmp_path / "typed")
    answer = ElementTree.parse(next((tmp_path / "typed").glob("*.xml"))).getroot().attrib
    assert (answer["type"], answer["gender"]) == ("human", "male")


def test_the_printed_command_fits_each_round(command, authors, tmp_path, model_folder, write_csv, read_csv):
    posts = [(name, text) for name, texts, _ in authors for text in texts]
    pile, topics = write_csv(tmp_path / "my pile.csv", ("user", "text"), posts), {a: y for a, _, y in authors}

    def round_of(name, *given):
        printed = command("suggest", *given, "-n", 4, "-o", tmp_path / f"{name}.csv").out
        rows = read_csv(tmp_path / f"{name}.csv")
        for row in rows[::4]:
            row["label"] = topics[row["user"]]
        write_csv(tmp_path / f"{name}.csv", list(rows[0]), [row.values() for row in rows])
        return command(*shlex.split(printed.splitlines()[-1])[1:]).out

    assert "4 held-out sets" in round_of("one", model_folder, pile, "--set", "user")
    assert "8 held-out sets" in round_of("two", tmp_path / "one-classifier", pile)


def test_an_earlier_round_of_texts_is_passed_over(command, model_folder, topics, tmp_path, write_csv):
    rows = topics.rows(10)
    pile = write_csv(tmp_path / "pile.csv", ("text",), [row[:1] for row in rows])
    done = write_csv(tmp_path / "done.csv", ("text", "label"), rows[:6])
    for given in (["--earlier", done], [done]):
        lines = command("suggest", model_folder, pile, *given, "--json").out.splitlines()
        assert {json.loads(line)["text"] for line in lines} == {text for text, _ in rows[6:]}


def test_a_refit_reads_the_columns_of_its_classifier(command, fit, authors, tmp_path, write_csv):
    rows = [(name, text, *KINDS[topic].split(":::")) for name, texts, topic in authors for text in texts]
    table = write_csv(tmp_path / "posts.csv", ("user", "said", "type", "gender"), rows)
    fit(table, "--set", "user", "--text", "said", "--label", "type", "--label", "gender")
    assert command("fit", table, "--model", tmp_path / "clf", "-o", tmp_path / "again").status == 0
    assert gemel.load(tmp_path / "again").columns_ == gemel.load(tmp_path / "clf").columns_
