import json

import numpy as np
import pytest

import gemel
from gemel.cli import main
from gemel.evaluation import word_scorer
from gemel.recipes import TableSettings
from gemel.table import TableEncoder
from gemel.text.tokeniser import blank_tokeniser, with_words

ROWS = {"dog": (1, 0), "hound": (9, 0), "cat": (1, 1), "car": (-1, 0)}


@pytest.fixture
def model(tmp_path, monkeypatch):
    """Saved as `model` in the working folder. Hound has the direction of dog, but lies far from it."""
    monkeypatch.chdir(tmp_path)
    tokeniser = with_words(blank_tokeniser(lowercase=True, punctuation=False), list(ROWS))
    rows = np.array([(0, 0), *ROWS.values()], np.float32)
    encoder = TableEncoder.from_rows(tokeniser, TableSettings(width=2), "cosine", rows, np.ones(5, np.int64))
    model = gemel.Model(encoder, dict.fromkeys(ROWS, 1))
    model.save("model")
    (tmp_path / "pairs.txt").write_text("Dog hound 9\ndog cat 6\ndog car 1\ndog yak 5\n")
    (tmp_path / "labels.csv").write_text("text,label\n" + "dog cat,pet\nhound,pet\ncar,thing\n" * 4)
    (tmp_path / "tasks" / "CR").mkdir(parents=True)
    (tmp_path / "tasks" / "CR" / "all.tsv").write_text("text\tlabel\n" + "dog\t1\ncar\t0\n" * 100)
    return model


@pytest.fixture
def run(model, capsys):
    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(["evaluate", *line.split()])
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


def test_word_pairs(run):
    assert run("model pairs.txt").out.splitlines()[1].split()[:4] == ["pairs", "4", "75.0%", "1.000"]
    scores = json.loads(run("model pairs.txt --similarity euclidean --json").out)
    assert scores["mean_spearman"] == pytest.approx(-0.5)


def test_another_similarity_sees_the_raw_rows(model):
    scores = word_scorer(model, "euclidean")(["dog", "dog"], ["hound", "yak"])
    np.testing.assert_allclose(scores, [1 - 8 / 2**0.5, np.nan], rtol=1e-5)
    assert gemel.evaluate(model, "pairs.txt")["pairs"].known == 3


def test_senteval(run, monkeypatch):
    monkeypatch.setattr("gemel.evaluation.senteval.FOLDS", 2)
    printed = run("model tasks")
    assert printed.out.split() == ["task", "measure", "probe", "CR", "accuracy", "100.0"]
    assert "MR, SUBJ" in printed.err
    scores = json.loads(run("model tasks --task cr --protocol full --json").out)
    assert (scores["protocol"], scores["accuracies"], scores["missing"]) == ("full", {"CR": 100}, [])


def test_cooccurrences(run, tmp_path):
    (tmp_path / "corpus.txt").write_text("dog barks\nhound barks\ncar stops\n" * 20)
    scores = json.loads(run("corpus.txt pairs.txt --cooccurrence sentence --similarity dice --json").out)
    assert (scores["lists"][0]["known"], scores["mean_spearman"]) == (2, pytest.approx(1))


def test_a_classifier_on_labelled_texts(run, model):
    classifier = gemel.Classifier(model).fit(["dog", "hound", "car", "car car"], ["pet"] * 2 + ["thing"] * 2)
    classifier.save("classifier")
    _, own, majority = run("classifier labels.csv").out.splitlines()
    assert "100.0%" in own
    assert "66.7%" in majority
    assert gemel.evaluate(classifier, "labels.csv").rows == 12
    assert "accuracy" in run("classifier tasks").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model labels.csv", "gemel fit labels.csv --model"),
        ("model nothing", "no file or folder 'nothing'"),
        ("model pairs.txt --task MR", "holds no SentEval tasks"),
        ("model pairs.txt --similarity dice", "no similarity 'dice'"),
        ("model pairs.txt --similarity jaccard", "negative numbers"),
    ],
)
def test_mistakes_are_named(run, line, message):
    assert message in run(line, status=2).err


def test_on_word_pairs_a_classifier_stands_for_its_model(
    command, tmp_path, model_folder, classifier_folder, topics, write_csv
):
    animals, plants = topics.words["animal"], topics.words["plant"]
    rows = [(animals[0], animals[1], 9), (plants[0], plants[1], 8), (animals[0], plants[0], 1)]
    pairs = write_csv(tmp_path / "pairs.csv", ("word_a", "word_b", "score"), rows)
    result = command("evaluate", classifier_folder, pairs)
    assert "Spearman" in result.out
    assert result.out == command("evaluate", model_folder, pairs).out


def test_ordered_labels_get_a_mean_error_and_kappa(command, tmp_path, pile, pile_model, write_csv):
    pile_model.save(tmp_path / "model")
    rows = [(text, 1 + row % 4) for row, text in enumerate(pile.texts[:12])]
    labels = write_csv(tmp_path / "labels.csv", ("text", "label"), rows)
    test = write_csv(tmp_path / "test.csv", ("text", "label"), [(pile.texts[12], 1), (pile.texts[13], 5)])
    fitted = command("fit", labels, "--model", tmp_path / "model", "--test", test, "-o", tmp_path / "clf")
    assert "Weighted kappa" in fitted.out and " 1.50 (" in fitted.out
    assert "Weighted kappa" in (tmp_path / "clf/report.html").read_text("utf-8")
    scores = json.loads(command("evaluate", tmp_path / "clf", test, "--json").out)
    assert scores["classifier"]["mean_error"]["value"] == 1.5
    assert scores["majority"]["mean_error"]["value"] == 2
