"""What is suggested, how it is scored, and what is exported."""

import csv
from contextlib import chdir

import pytest

import gemel
from gemel.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")


def answer(work, truth, *rounds):
    for count in rounds:
        for each in work.suggest(count):
            work.label(each, truth[each.item])


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_random_rows_show_no_guess_and_come_back_until_they_are_answered(work, opened, write, texts, truth):
    answer(work, truth, 12)
    found = work.suggest(6)
    assert [each.drawn for each in found] == ["chosen", "chosen", "random"] * 2
    assert [each.prediction for each in found] == [
        truth[each.item] if each.drawn == "chosen" else None for each in found
    ]
    reordered = opened(write(["text"], zip(reversed(texts))))
    assert reordered.suggest(3)[2].item == found[2].item


def test_picked_rows_give_no_score_and_skipped_ones_widen_it(work, texts, truth):
    for row in range(40):
        work.label(row, truth[texts[row]])
    assert (work.score().random, work.score().accuracy) == (0, None)
    answer(work, truth, 36)
    before = work.score()
    assert (before.random, before.accuracy.low > 0.75) == (12, True)
    assert all(each.share.low <= 0.25 <= each.share.high for each in before.classes)
    work.label([each for each in work.suggest(36) if each.drawn == "random"], None)
    after = work.score()
    assert (after.skipped, after.accuracy.low) == (12, pytest.approx(before.accuracy.low / 2, abs=0.02))


def test_random_rows_count_only_as_far_as_they_are_a_sample_of_the_grown_pile(
    work, opened, write, pile, truth
):
    answer(work, truth, 36)
    grown = opened(write(["text"], zip(pile.texts[:480])))
    assert (work.score().random, grown.score().accuracy) == (12, None)
    for each in grown.suggest(6):
        assert each.drawn == "random"
        grown.label(each, "ant")
    assert grown.score().random > 6


def test_copies_count_in_the_shares_and_a_deleted_class_leaves_no_score(opened, write, texts, truth):
    answer(work := opened(write(["text"], zip(texts + texts[:1] * 280))), truth, 36)
    assert work.score().classes[0].share.value == pytest.approx(310 / 400, abs=0.05)
    work.delete("bee")
    assert work.score().accuracy is None


def test_a_slip_is_doubted_unless_its_row_was_drawn_at_random(work, truth):
    answer(work, truth, 48)
    chosen, _, random = work.suggest(3)
    for each in (chosen, random):
        work.label(each, "bee" if truth[each.item] == "ant" else "ant")
    assert [(each.row, each.prediction) for each in work.score().doubts] == [(chosen.row, truth[chosen.item])]


def test_rows_are_found_beyond_the_learners_sample(work, pile, texts, monkeypatch):
    monkeypatch.setattr("gemel.labelling.learner.MOST_ROWS", 30)
    monkeypatch.setattr("gemel.labelling.learner.FEWEST_OPEN", 5)
    word = pile.topics[2][0]
    assert set(work.search(word)) == {row for row, text in enumerate(texts) if word in text}
    assert {row % 4 for row in work.search(word, by="meaning")[:20]} == {2}
    for name, rows in (("cat", [2, 6]), ("other", [0, 1, 3])):
        work.label(rows, name)
        assert {each.row % 4 for each in work.suggest(20, like="cat")} == {2}


def test_a_pile_that_is_all_labelled_gets_no_estimate(opened, write, texts, truth):
    answer(work := opened(write(["text"], zip(texts[:36]))), truth, 36)
    assert len(work.labels) == 36 and work.export().assessment.pile is None


def test_the_export_is_what_fit_and_predict_read(opened, write, texts, truth, pile_model, tmp_path, capsys):
    path = write(["id", "text"], enumerate([*texts, "", texts[0]]))
    answer(work := opened(path), truth, 36)
    work.label(0, "ant")
    pile_model.save(tmp_path / "model")
    with chdir(tmp_path), pytest.raises(SystemExit, match="0"):
        main(["label", "pile.csv", "-o", "work", "--model", "model", "--export", "out.csv"])
    assert "Accuracy on the pile" in capsys.readouterr().out
    table = read(work.folder / "predictions.csv")
    assert list(table[0]) == ["id", "text", "label", "prediction", "confidence"]
    assert [row["prediction"] for row in table] == [*truth.values(), "", "ant"]
    assert [row["label"] for row in table] == [*(work.labels.get(row, "") for row in range(120)), "", "ant"]
    assert gemel.load(work.folder / "classifier").predict(texts[:2]).tolist() == ["ant", "bee"]
    assert gemel.load_dataset(tmp_path / "out.csv").drawn.count("random") == 12


def test_the_saved_report_gives_the_accuracy_that_the_page_gave(work, truth):
    for number, each in enumerate(work.suggest(45)):
        work.label(each, truth[each.item] if number % 4 else "ant")
    work.label(work.suggest(3), None)
    assert work.export().assessment.pile.accuracy == work.score().accuracy
    assert f"{work.score().accuracy.value:.1%}" in (work.folder / "classifier/report.html").read_text("utf-8")


def test_tags_of_sets_are_learned_and_exported(opened, write, texts):
    work = opened(
        write(["user", "text"], ((at % 40, text) for at, text in enumerate(texts))), set="user", tags="about"
    )
    tags = [{"ant"}, {"ant", "bee"}, {"bee"}, set()]
    for row in range(24):
        work.label(row, tags[row % 4])
    assert [each.name for each in work.score().classes] == ["ant", "bee"]
    saved = work.export()
    assert [row["prediction"] for row in read(saved.predictions)[-3:]] == ['["ant", "bee"]', '["bee"]', "[]"]
    data = gemel.load_dataset(saved.labels, reading=gemel.Reading(set="user", tags="about"))
    assert (data.sizes, data.labels["about"]) == ([3] * 24, tags * 6)


def test_one_class_gives_only_the_table_and_an_edited_one_is_kept(work):
    work.label([0, 1], "=ant")
    saved = work.export()
    assert (saved.classifier, [row["label"] for row in read(saved.labels)]) == (None, ["'=ant"] * 2)
    saved.labels.write_text("mine")
    with pytest.raises(gemel.GemelError, match="has changed since"):
        work.export()
