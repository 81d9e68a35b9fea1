"""The rows of one person or source stay on one side of every split."""

import json
import random

import pytest

from gemel.data.groups import find_group_column

PEOPLE = [f"p{row // 2}" for row in range(12)]
LABELS = ["a", "b"] * 6


@pytest.fixture
def fit(command, tmp_path, model_folder, write_csv):
    """Each author signs with a word that only rows of the same author could explain."""
    draw = random.Random(1)
    names = ["".join(draw.choices("abcdefghiklmnoprstuvw", k=9)) for _ in range(20)]
    rows = [
        (f"{name} {name} {row}", author % 2, author, "test" if row == 2 else "train")
        for author, name in enumerate(names)
        for row in range(3)
    ]

    def run(*flags, column="user_id", authors=20):
        table = write_csv(tmp_path / "labels.csv", ("text", "label", column, "part"), rows[: 3 * authors])
        result = command(
            "fit", table, *flags, "--model", model_folder, "-o", tmp_path / "clf", "--force", "--json"
        )
        return json.loads(result.out)["scores"], result.err

    return run


def test_a_usual_column_is_grouped_by_unless_that_is_turned_off(fit, tmp_path):
    scores, said = fit()
    assert "grouped by the column 'user_id' (20 groups)" in said
    assert "Rows were grouped by the column" in (tmp_path / "clf/report.html").read_text("utf-8")
    assert scores == fit("--group", "pen", column="pen")[0]
    assert scores["tfidf"]["accuracy"]["value"] < 0.8
    scores, said = fit("--no-group")
    assert scores["tfidf"]["accuracy"]["value"] > 0.9 and "user_id" not in said


@pytest.mark.parametrize(
    ("flags", "authors", "expected"),
    [
        (("--split", "part"), 6, "(6) have both training and test rows"),
        ((), 4, "too few to hold out"),
        (("--label", "user_id"), 6, ""),
        (("--text", "text", "--text", "user_id"), 6, ""),
    ],
)
def test_where_it_is_not_grouped_by(fit, flags, authors, expected):
    said = fit(*flags, authors=authors)[1]
    assert "were grouped" not in said
    assert expected in said and ("of 'user_id'" in said) == bool(expected)


@pytest.mark.parametrize(
    ("columns", "labels", "expected"),
    [
        ({"source": PEOPLE, "Author Name": PEOPLE}, [LABELS], "Author Name"),
        ({"patientID": PEOPLE}, [LABELS], "patientID"),
        ({"user": range(12), "site": PEOPLE}, [LABELS], "site"),
        ({"user": ["p0", "p0", *[None] * 10]}, [LABELS], "user"),
        ({"user": [*"abcdef", *["[deleted]", ""] * 3]}, [LABELS], None),
        ({"id": PEOPLE, "subject": PEOPLE, "user_rating": PEOPLE}, [LABELS], None),
        ({"user": PEOPLE}, [LABELS, ["c", "c", *LABELS[2:]]], None),
        ({"user": [*"aaabbbcccddd"]}, [LABELS], None),
    ],
)
def test_the_rule(columns, labels, expected):
    assert find_group_column(columns, labels) == expected
