"""Visits, here beside texts, which share all of it with images and sounds."""

import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gemel
from gemel import Classifier, GemelError
from gemel.classify.features.visits import VisitSlots
from gemel.cli import main
from gemel.data import as_dataset
from gemel.vectors.merges import locate_visits

HEADS = {
    "linear": {},
    "attention": {"merge": "attention", "finetune": {"steps": 40, "encoder_pace": 0, "subset": 2}},
    "fine-tuned": {"finetune": {"steps": 40}},
}


def rows_of(*courses, until=None):
    return as_dataset(
        [{"text": {visit: f"at {visit}" for visit in course}} for course in courses], until=until
    )


def layout(slots, *course):
    """The visit in each slot."""
    rows = rows_of(course)
    starts, (chosen,) = locate_visits(slots.assign(rows), rows.offsets, slots.count)
    return [rows.visits[start] for start in starts[chosen]]


@pytest.mark.parametrize(
    "visits",
    [
        ("-1", "0", "2", "10"),
        ("screening", "Baseline", "2weeks", "3 months", "1y"),
        ("V2", "V10"),
        ("Follow-up 1", "follow up #2"),
        ("0", "day-3", "Week_1"),
        ("pre-op", "post-op"),
        ("2023-12-31", "2024-01-02 08:00:00", "03.01.2024", "2024/02/01", "5 Mar 2024"),
    ],
)
def test_visits_are_put_in_order(visits):
    assert tuple(rows_of(visits[::-1]).visits) == visits


@pytest.mark.parametrize(
    ("visits", "until", "kept"),
    [
        (("baseline", "12 weeks", "6 months"), "3 months", 2),
        (("baseline", "1 year", "2 years"), "12 months", 2),
        (("2024-01-31", "2024-03-01 17:00", "2024-06-01"), "2024-03-01", 2),
        (("2024-01-31", "2024-03-01", "2024-06-01"), "3 months", 2),
        (("2024-01-31", "2024-03-01"), "baseline", 1),
        (("0", "1", "2"), 1, 2),
    ],
)
def test_until_keeps_the_earlier_visits(visits, until, kept):
    assert len(rows_of(visits, until=until).items) == kept


@pytest.mark.parametrize(
    ("visits", "until"),
    [
        (("0", "1", "2"), "3 months"),
        (("3 months", "6 months"), 3),
        (("2", "1 week"), None),
        (("1/2/24", "0"), None),
    ],
)
def test_times_that_cannot_be_compared_are_refused(visits, until):
    with pytest.raises(GemelError, match=r"cannot be|either order"):
        rows_of(visits, until=until)


def test_a_missed_visit_leaves_the_others_in_their_slots():
    slots = VisitSlots.fit(rows_of(["baseline", "3 months", "6 months", "1 year"]))
    assert layout(slots, "baseline", "6 months") == ["baseline", "baseline", "6 months", "6 months"]
    assert layout(slots, "13 weeks", "2 years") == ["13 weeks", "13 weeks", "13 weeks", "2 years"]


def test_dates_go_by_their_order_and_a_longer_course_shares_slots():
    days = [f"2024-01-{day:02}" for day in range(1, 6)]
    slots = VisitSlots.fit(rows_of(days[:3], days[3:]))
    assert layout(slots, *days[3:]) == [days[3], days[4], days[4]]
    assert slots.assign(rows_of(days)).tolist() == [0, 0, 1, 2, 2]


@pytest.fixture(scope="module")
def courses(language):
    """Five visits, of which only the order of the second and the third tells the outcome."""
    texts, topics = language.draw(3000, on_topic=1)
    of_topic, outcomes = (
        [iter(np.array(texts)[topics == topic].tolist()) for topic in range(3)],
        np.arange(60) % 2,
    )
    return [
        {
            "text": {
                at: [next(of_topic[topic]) for _ in range(3)] for at, topic in enumerate([2, y, 1 - y, 2, 2])
            }
        }
        for y in outcomes
    ], outcomes


@pytest.mark.parametrize("head", HEADS)
def test_every_visit_is_merged_apart(model, courses, head, tmp_path):
    rows, outcomes = courses
    Classifier(model, threads=1, **HEADS[head]).fit(rows[:40], outcomes[:40]).save(tmp_path)
    classifier = gemel.load(tmp_path)
    assert classifier.score(rows[40:], outcomes[40:]) == 1
    shuffled = {"text": {visit: texts[::-1] for visit, texts in reversed(rows[41]["text"].items())}}
    assert_allclose(*classifier.predict_proba([rows[41], shuffled]), atol=1e-5)
    assert classifier.explain(rows[41:42])[0].items[0].visit in ("1", "2")


def test_the_commands_take_metadata_and_visits_of_texts(language, courses, tmp_path, capsys):
    table, other = tmp_path / "notes.csv", tmp_path / "other.csv"
    for path, patients in ((table, range(16)), (other, range(16, 22))):
        lines = [
            (text, number, visit, 50 + number % 7, courses[1][number])
            for number in patients
            for visit, texts in reversed(courses[0][number]["text"].items())
            for text in texts
        ]
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("note", "patient", "visit", "category", "label"), *lines])
    flags = "--set", "patient", "--visit", "visit", "--until", 2, "--meta", "category", "--threads", 1
    printed = []
    for command in (
        ("fit", table, "--test", other, "--model", language.vectors(), *flags, "-o", tmp_path / "out"),
        ("predict", tmp_path / "out", other, "--explain"),
        ("evaluate", tmp_path / "out", other),
    ):
        with pytest.raises(SystemExit, match="0"):
            main([*map(str, command), "--json"])
        printed.append([*map(json.loads, capsys.readouterr().out.splitlines())])
    (fitted,), answers, (scored,) = printed
    assert list(fitted["scores"]) == ["gemel", "items", "metadata", "untrained", "tfidf", "majority"]
    assert (
        fitted["scores"]["gemel"]["accuracy"]["value"] > 0.9
        and scored["classifier"]["accuracy"]["value"] == 1
    )
    assert [each["prediction"] for each in answers] == ["0", "1"] * 3
    assert "deciding_metadata" in answers[0] and "deciding_items" in answers[0]
