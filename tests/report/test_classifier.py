import csv
import re
from dataclasses import replace

from gemel.classify import Hyperparameters
from gemel.evaluation.classifiers.metrics import Estimate, Score
from gemel.evaluation.classifiers.results import SYSTEMS, Answer, Assessment, HeldOutRow, WrongLabel
from gemel.evaluation.classifiers.verdict import NO_VERDICT
from gemel.history import History, Sample, StageHistory
from gemel.report import write_report


def row(label, prediction, confidence, text="a text", place="labels.csv:2"):
    return HeldOutRow(place, text, label, dict.fromkeys(SYSTEMS, Answer(prediction, confidence)))


def assessment(*rows):
    estimate = Estimate(0.625, 0.5, 0.75)
    return Assessment(
        scores=dict.fromkeys(SYSTEMS, Score(estimate, estimate)),
        verdict=NO_VERDICT,
        method="The method.",
        rows=rows,
        classes=("a", "b"),
        training_rows=len(rows),
        hyperparameters=Hyperparameters({"vectors": 1}, 1, 0),
        history=History(),
        notes=("Too little text.",),
    )


def write(made, tmp_path):
    """The report, and the private page."""
    page = write_report(made, tmp_path / "clf")
    return page.read_text("utf-8"), (tmp_path / "clf-private/held-out.html").read_text("utf-8")


def test_the_page_is_whole_and_users_text_stays_text(tmp_path):
    made = assessment(row('"><b>雨', "{{ 7 * 7 }}", 0.9, "=1+1 <script>x</script> \x1b[1m"))
    samples = tuple(Sample(step=step, seconds=step, losses={"words": 1 / step}) for step in (1, 2))
    history = History(stages=(StageHistory(targets=("words",), samples=samples),))
    page = "".join(write(replace(made, history=history), tmp_path))
    for part in ("62.5%", "50.0 to 75.0", "Too little text.", "Loss: words", "&lt;script&gt;", "{{ 7 * 7 }}"):
        assert part in page
    assert page.count("<svg") == 1
    assert not re.search(r'<script|<b>|<link|\x1b|src=|href="[a-z]+:', page)
    with (tmp_path / "clf-private/held-out.csv").open(encoding="utf-8-sig") as file:
        (written,) = csv.DictReader(file)
    assert (written["text"][:5], written["label"], written["correct"]) == ("'=1+1", '"><b>雨', "0")


def cells(page, heading):
    """The text of each cell in the first table after the heading, row by row."""
    table = page.partition(heading)[2].partition("</table>")[0]
    found = (re.findall(r"<t[dh]\b[^>]*>(.*?)</t[dh]>", row, re.DOTALL) for row in table.split("<tr>")[1:])
    return [[re.sub("<.*?>", "", cell) for cell in row] for row in found]


def test_the_surest_mistakes_and_the_hardest_rows_come_first(tmp_path):
    rows = [
        row("a", "a", 0.99),
        row("a", "b", 0.55, "less sure"),
        row("b", "a", 0.85, "surest"),
        row("b", "b", 0.85),
    ]
    page, private = write(assessment(*rows), tmp_path)
    assert re.findall(r"<blockquote.*?>(.*?)<", private) == ["surest", "less sure"]
    assert "Of 2 rows, 0 were right" in page
    assert cells(private, "The hardest")[1:] == [["labels.csv:2", "a", "1/2"], ["labels.csv:2", "b", "1/2"]]


def test_a_matrix_of_too_many_classes_keeps_those_most_often_wrong_and_long_names_apart(tmp_path):
    names = "balance_not_updated_after_bank_transfer", "balance_not_updated_after_deposit"
    page, _ = write(assessment(*(row(n, n, 1, place=str(n)) for n in range(150)), row(*names, 1)), tmp_path)
    shown = ["balance_not_u…_bank_transfer", "balance_not_u…_after_deposit"]
    assert cells(page, "Confusion matrix")[0] == ["", *map(str, range(98)), *shown]
    assert cells(page, "Most often mixed up")[1:] == [[*names, "1 of 1"]]
    assert [each[0] for each in cells(page, "Each class")[1:4]] == [*names, "0"]
    assert "the worst 12 of 152 classes" in page


def test_wrong_labels_are_counted_in_the_report_and_listed_only_beside_it(tmp_path):
    wrong = (WrongLabel("labels.csv:7", "a secret", "a", 0.01, "b"),) * 60
    made = replace(assessment(row("a", "a", 1)), wrong_labels=wrong)
    page, private = write(made, tmp_path)
    assert "60 may be wrong" in page and "../clf-private/held-out.html" in page
    assert "secret" not in page and "labels.csv" not in page
    assert private.count("a secret") == 50 and "Shown are 50 of 60" in private
    table = tmp_path / "clf-private/wrong-labels.csv"
    assert table.read_text("utf-8").count("labels.csv:7,a secret,a,0.01,b") == 60
    write_report(made, tmp_path / "clf", examples=False)
    assert not any(b"secret" in file.read_bytes() for file in table.parent.iterdir())


def test_self_training_is_named_only_where_it_was_used(tmp_path):
    assert "by self-training" not in write(assessment(), tmp_path)[0]
    page, _ = write(replace(assessment(), hyperparameters=Hyperparameters({"vectors": 1}, 1, 1.5)), tmp_path)
    assert "by self-training" in page
    assert "self-training 1.5;" in page
