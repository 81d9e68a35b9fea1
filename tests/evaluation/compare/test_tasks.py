import pytest

from gemel import GemelError, Reading
from gemel.evaluation.compare.tasks import load_tasks


def task_in(path, lines=None, corpus=()):
    if lines:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines), "utf-8")
    return next(iter(load_tasks([path], 2, Reading(), lambda: corpus, 1).values()))


def test_labelled_texts_are_classified_from_the_vectors(tmp_path, pile, pile_model):
    rows = [f"{row},{' '.join(text.split()[:2])},{row % 4}" for row, text in enumerate(pile.texts[:200])]
    task = task_in(tmp_path / "a.csv", ["id,text,label", *rows, *rows])
    assert f"on {len({row.split(',')[1] for row in rows}) - 4 * 10} texts of 4 classes" in task.method
    trained, untrained = (task.score(m, 0)["accuracy"] for m in (pile_model, pile_model.untrained()))
    assert trained > 90
    assert max(untrained, task.score_tfidf(0)["accuracy"]) < 60


def test_word_pairs_are_all_scored(tmp_path, pile, pile_model):
    one, other = pile.topics[:2]
    lines = [
        f"{one[i]}\t{word}\t{score}" for i in range(10) for word, score in ((one[-i - 1], 9), (other[i], 1))
    ]
    task = task_in(tmp_path / "pairs.csv", [*lines, "Ж\tЯ\t5"], pile.texts)
    assert task.score(pile_model, 0)["correlation"] > 80
    assert task.score_tfidf(0)["correlation"] > 80
    assert "21 word pairs" in task.method


def test_a_senteval_folder_has_a_mean_first(tmp_path, pile, pile_model):
    rows = [f"{text}\t{row % 2}" for row, text in enumerate(pile.texts[:80])]
    graded = [f"{pile.texts[0]}\t{text}\t{1 if row % 4 else 5}" for row, text in enumerate(pile.texts[:40])]
    files = {"MR/all": rows, "CR/all": rows} | {f"STS-B/{s}": graded for s in ("train", "dev", "test")}
    for name, lines in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.tsv").write_text("\n".join(["header", *lines]))
    task = task_in(tmp_path)
    for scores in (task.score(pile_model, 0), task.score_tfidf(0)):
        assert list(scores) == ["mean of 2", "MR", "CR", "STS-B"]
        assert min(scores.values()) > 70


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        (["just some words", "and some more"], "neither word pairs nor a SentEval folder"),
        (["text,label", *(f"text {n},same" for n in range(9))], "needs two classes"),
        (["text,label", "one,a", "two,b"], "lower --labels"),
    ],
)
def test_what_is_no_task_is_refused(tmp_path, lines, problem):
    with pytest.raises(GemelError, match=problem):
        task_in(tmp_path / ("a.csv" if "," in lines[0] else "a.txt"), lines)


def test_saved_comparisons_keep_their_split(tmp_path):
    """The digest is that of version 0.1.0, whose comparisons could not go on with another."""
    task = task_in(tmp_path / "a.csv", ["text,label", *(f"text {n % 50},{n % 3}" for n in range(60))])
    assert task.digest.startswith("7d27c59b8bcee93a")
