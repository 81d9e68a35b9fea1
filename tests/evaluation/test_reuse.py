import json
from math import log2

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, ndcg_score

import gemel
from gemel.cli import main
from gemel.evaluation.reuse import average_precision, ndcg
from gemel.reuse import Match, Passage, Reuse


def passage(reference="", file="rows.tsv", line=1, text=""):
    return Passage(file, line, line + 1, 0, 0, reference, text, work="Some Title")


def result(*pairs):
    return Reuse(tuple(Match(-rank, source, target) for rank, (source, target) in enumerate(pairs)))


ROWS = result(*((passage(pair[0]), passage(pair[1])) for pair in ("ax", "bx", "bx", "cx", "ay", "dy")))
LINKS = "source_id,target_id,grade,type\na,x,2,close\nc,x,1,loose\nd,y,2,close\ne,z,2,loose\nb,x,0,close\n"


@pytest.fixture
def scored(tmp_path):
    def score(reuse, table, **settings):
        (tmp_path / "known.csv").write_text(table)
        return gemel.evaluate(reuse, tmp_path / "known.csv", **settings)

    return score


def test_the_measures_are_those_of_scikit_learn():
    gains, scores = np.random.default_rng(0).integers(0, 3, 30), -np.arange(30)
    assert average_precision(gains) == pytest.approx(average_precision_score(gains > 0, scores))
    assert ndcg(gains) == pytest.approx(ndcg_score([gains], [scores]))


def test_rows_are_ranked_for_each_target(scored):
    scores = scored(ROWS, LINKS, k=[1, 2, 3])
    whole = scores.overall
    assert (whole.known, whole.found, whole.recall_at) == (4, 3, {1: 0.25, 2: 0.5, 3: 0.75})
    assert whole.mean_average_precision == pytest.approx(((1 + 2 / 3) / 2 + 1 / 2 + 0) / 3)
    assert whole.average_precision == pytest.approx((1 + 2 / 3 + 3 / 5) / 4)
    assert whole.ndcg == pytest.approx((2.5 / (2 + 1 / log2(3)) + 1 / log2(3) + 0) / 3)
    close, loose = scores.by_type
    assert (close.name, close.recall_at[2], loose.recall_at[2]) == ("close", 1, 0)
    assert loose.mean_average_precision == pytest.approx((1 / 2 + 0) / 2)
    assert [part.known for part in scores.by_grade] == [1, 3]
    assert scored(ROWS, LINKS, min_grade=2).overall.known == 3


@pytest.mark.parametrize(
    "table",
    [
        "Source File;Source Line;Target File;Target Line\nC:\\books\\play.txt;11;novel;50\n",
        "source_work,target_file,target_text\nSome Title,novel.txt,A sea of troubles!\n",
        "decision,target_file,target_line\naccepted,novel.txt,50\nrejected,novel.txt,5\n",
    ],
)
def test_books_are_ranked_each_for_itself(scored, table):
    source = passage(file="plays/play.txt", line=10)
    places = [
        ("other.txt", 50, "sea of troubles"),
        ("novel.txt", 5, "a sea"),
        ("novel.txt", 49, "sea of troubles"),
    ]
    places[1] = ("novel.txt", 5, "of a sea change")
    reuse = result(*((source, passage("", f"shelf/{file}", line, text)) for file, line, text in places))
    whole = scored(reuse, table, k=[1, 2]).overall
    assert (whole.known, whole.recall_at, whole.average_precision) == (1, {1: 0, 2: 1}, pytest.approx(1 / 3))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("text,label\na,b\n", "needs source_id and target_id"),
        ("source_id,target_id,grade\na,x,1\na,y,high\n", "line 3: the grade is 'high'"),
        ("source_id,target_id,grade\na,x,1\na,y,\n", "line 3: the grade is missing"),
        ("source_id,target_id\na,x\nb,\n", "line 3: the target's place is missing"),
        ("source_id,target_id,grade\na,x,0\n", "lists no quotation"),
    ],
)
def test_an_unfit_table_is_refused(scored, table, words):
    with pytest.raises(gemel.GemelError, match=words):
        scored(ROWS, table)


def test_the_command_prints_a_table_or_json(tmp_path, capsys):
    ROWS.save(tmp_path / "found")
    (tmp_path / "links.csv").write_text(LINKS)

    def printed(*flags):
        with pytest.raises(SystemExit, match="0"):
            main(["evaluate", str(tmp_path / "found"), str(tmp_path / "links.csv"), *flags])
        return capsys.readouterr().out

    assert printed("-k", "2").splitlines()[1].split()[:4] == ["all", "4", "3", "0.500"]
    assert json.loads(printed("--min-grade", "2", "--json"))["overall"]["recall_at"]["10"] == 2 / 3
