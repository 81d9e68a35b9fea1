import csv
import re
from dataclasses import replace

from gemel.classify import Mix
from gemel.evaluation.classifiers.findings import SYSTEMS, Answer, Assessment, HeldOutRow
from gemel.evaluation.classifiers.intervals import Estimate, Score
from gemel.evaluation.classifiers.verdict import NO_VERDICT
from gemel.history import History, Sample, StageHistory
from gemel.report import write_report
from gemel.report.mistakes import confusion_of, thresholds_of, worst_of


def row(label, prediction, confidence, text="a text"):
    return HeldOutRow("labels.csv:2", text, label, dict.fromkeys(SYSTEMS, Answer(prediction, confidence)))


def assessment(*rows):
    estimate = Estimate(0.625, 0.5, 0.75)
    samples = tuple(Sample(step=step, seconds=step, losses={"words": 1 / step}) for step in (1, 2))
    return Assessment(
        scores=dict.fromkeys(SYSTEMS, Score(estimate, estimate)),
        verdict=NO_VERDICT,
        method="The method.",
        rows=rows,
        classes=("a", "b"),
        training_rows=len(rows),
        mix=Mix({"vectors": 1}, 1, 0),
        history=History(stages=(StageHistory(targets=("words",), samples=samples),)),
        notes=("Too little text.",),
    )


def test_the_page_is_whole_and_users_text_stays_text(tmp_path):
    made = assessment(row('"><b>雨', "{{ 7 * 7 }}", 0.9, "=1+1 <script>x</script> \x1b[1m"))
    page = write_report(made, tmp_path / "clf").read_text("utf-8")
    page += (tmp_path / "clf-private/held-out.html").read_text("utf-8")
    for part in ("62.5%", "50.0 to 75.0", "Too little text.", "Loss: words", "&lt;script&gt;", "{{ 7 * 7 }}"):
        assert part in page
    assert page.count("<svg") == 2
    assert not re.search(r'<script|<b>|<link|\x1b|src=|href="[a-z]+:', page)
    with (tmp_path / "clf-private/held-out.csv").open(encoding="utf-8-sig") as file:
        (written,) = csv.DictReader(file)
    assert (written["text"][:5], written["label"], written["correct"]) == ("'=1+1", '"><b>雨', "0")


def test_mistakes_and_thresholds():
    rows = [row("a", "a", 0.99), row("a", "b", 0.55), row("b", "a", 0.85), row("b", "b", 0.85)]
    assert worst_of(rows) == [rows[2], rows[1]]
    found = [(each.confidence, each.share, each.accuracy) for each in thresholds_of(rows)]
    assert found == [(0, 1, 0.5), (0.6, 0.75, 2 / 3), (0.9, 0.25, 1)]


def test_a_matrix_of_too_many_classes_keeps_the_troubled_ones():
    confusion = confusion_of([*(row(number, number, 1) for number in range(150)), row(149, 148, 1)])
    assert confusion.shown == [*range(98), 148, 149]
    assert confusion.commonest == [(149, 148)]


def test_self_training_is_named_only_where_it_was_used(tmp_path):
    without = assessment()
    assert "by self-training" not in write_report(without, tmp_path).read_text("utf-8")
    page = write_report(replace(without, mix=Mix({"vectors": 1}, 1, 1.5)), tmp_path).read_text("utf-8")
    assert "by self-training" in page
    assert "self-training 1.5;" in page


def test_long_class_names_stay_apart_in_the_matrix(tmp_path):
    made = assessment(row("balance_not_updated_after_bank_transfer", "balance_not_updated_after_deposit", 1))
    page = write_report(made, tmp_path).read_text("utf-8")
    assert "balance_not_u…_bank_transfer" in page
    assert "balance_not_u…_after_deposit" in page
