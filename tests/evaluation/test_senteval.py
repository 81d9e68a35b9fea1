import gzip

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gemel import GemelError
from gemel.evaluation import read_tasks, score_sentences
from gemel.evaluation.senteval_tasks import SentEvalTask, Suite

SPLITS = ("train", "dev", "test")
SICK = "id\ta\tb\tscore\tlabel\n1\tgood\tfine\t4.5\tENTAILMENT\n2\tgood\tbad\t3\tCONTRADICTION\n"
MRPC = "\ufeffQuality\t#1\t#2\t#1 String\t#2 String\n1\t7\t8\tgood\tfine\n0\t7\t9\tgood\tbad\n"
STSB = "news\tMSRpar\t2012\t1\t4.500\tgood\tfine\tsource\tsource\nnews\tMSRpar\t2012\t2\t0.000\tgood\tbad\n"
ORIGINAL = {
    "MR/rt-polarity.pos": "good\n",
    "MR/rt-polarity.neg": "bad\n",
    **{f"SST/binary/sentiment-{split}": "good\t1\nbad\t0\n" for split in SPLITS},
    **{f"SST/fine/sentiment-{split}": "4 good\n0 bad\n" for split in SPLITS},
    **{f"TREC/{name}.label": "NUM:date good\nLOC:city bad\n" for name in ("train_5500", "TREC_10")},
    **{f"MRPC/msr_paraphrase_{split}.txt": MRPC for split in ("train", "test")},
    **{f"SICK/SICK_{split}.txt": SICK for split in ("train", "trial", "test_annotated")},
    **{f"STS/STSBenchmark/sts-{split}.csv": STSB for split in SPLITS},
}
THIRDS = dict(zip(SPLITS, np.split(np.arange(600), 3), strict=True))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def examples(suite, task):
    return [(*(suite.texts[i] for i in task.texts[row]), task.labels[row]) for row in range(2)]


def test_sentevals_own_layout(tmp_path):
    write(tmp_path / "data" / "downstream", ORIGINAL)
    suite = read_tasks(tmp_path)
    single, pair = [("good", 1), ("bad", 0)], [("good", "fine", 1), ("good", "bad", 0)]
    assert {task.name: examples(suite, task) for task in suite.tasks} == {
        **dict.fromkeys(["MR", "SST2", "SST5", "TREC"], single),
        **dict.fromkeys(["MRPC", "SICK-E"], pair),
        "STS-B": [("good", "fine", 4.5), ("good", "bad", 0)],
    }
    assert (suite.texts, suite.missing) == (("good", "bad", "fine"), ("CR", "SUBJ", "MPQA"))
    assert [task.name for task in read_tasks(tmp_path, ["STSBenchmark", "sst-2"]).tasks] == ["SST2", "STS-B"]


def test_plain_layout_keeps_quotes(tmp_path):
    write(tmp_path, {"CR/all.tsv.gz": gzip.compress(b'text\tlabel\n"good\t1\n\nbad "\t0\n')})
    suite = read_tasks(tmp_path)
    assert examples(suite, suite.tasks[0]) == [('"good', 1), ('bad "', 0)]


@pytest.mark.parametrize(
    ("content", "tasks", "message"),
    [
        ("good\t1\nbad\t0\n", ["CR", "TREC"], "lacks the files of TREC"),
        ("good\t1\nbad\t0\n", ["SNLI"], "no task 'SNLI'"),
        ("good\t1\nbad\n", None, r"all\.tsv, line 3"),
        ("good\t1\n", None, "same label"),
        ("", None, "no examples"),
    ],
)
def test_mistakes_are_named(tmp_path, content, tasks, message):
    write(tmp_path, {"CR/all.tsv": "text\tlabel\n" + content})
    with pytest.raises(GemelError, match=message):
        read_tasks(tmp_path, tasks)


def scored(task, vectors, protocol):
    suite = Suite(tuple(map(str, range(len(vectors)))), (task,), ())
    return score_sentences(lambda texts: vectors[list(map(int, texts))], suite, protocol=protocol)


def noisy(name, splits, rows=600, classes=2):
    """Features so small, and classes so uneven, that C matters."""
    random = np.random.default_rng(1)
    labels = random.integers(classes, size=rows) * (random.random(rows) < 0.8)
    vectors = (random.normal(size=(classes, 6))[labels] / 2 + random.normal(size=(rows, 6))) / 15
    return SentEvalTask(name, np.arange(rows)[:, None], labels, splits), vectors


def search(powers, cv):
    grid = {"C": [2.0**power for power in powers]}
    return GridSearchCV(LogisticRegression(solver="newton-cholesky", tol=1e-7), grid, cv=cv)


@pytest.mark.parametrize(("name", "c"), [("MR", 0.01), ("TREC", 0.1)])
def test_the_probe_is_scikit_learns(name, c):
    task, vectors = noisy(name, {"all": np.arange(600)}, classes=3)
    train, test = np.split(np.random.default_rng(0).permutation(600), [450])
    probe = make_pipeline(StandardScaler(), LogisticRegression(C=c, tol=1e-7))
    expected = probe.fit(vectors[train], task.labels[train]).score(vectors[test], task.labels[test])
    assert scored(task, vectors, "probe").accuracies == {name: pytest.approx(100 * expected)}


def test_c_is_chosen_on_the_dev_set():
    task, vectors = noisy("SST2", THIRDS)
    tuned = search(range(-2, 4), PredefinedSplit([-1] * 200 + [0] * 200)).fit(
        vectors[:400], task.labels[:400]
    )
    final = tuned.best_estimator_.fit(vectors[:200], task.labels[:200])
    expected = final.score(vectors[400:], task.labels[400:])
    assert scored(task, vectors, "full").mean == pytest.approx(100 * expected)


def test_c_is_chosen_by_folds_of_the_training_set():
    task, vectors = noisy("MRPC", {"train": np.arange(200), "test": np.arange(200, 600)})
    tuned = search(range(-1, 6), StratifiedKFold(10, shuffle=True, random_state=1111))
    expected = tuned.fit(vectors[:200], task.labels[:200]).score(vectors[200:], task.labels[200:])
    assert scored(task, vectors, "full").mean == pytest.approx(100 * expected)


def test_folds_are_nested_where_there_is_no_test_set(monkeypatch):
    monkeypatch.setattr("gemel.evaluation.senteval.FOLDS", 3)
    task, vectors = noisy("CR", {"all": np.arange(200)}, rows=200)
    folds = StratifiedKFold(3, shuffle=True, random_state=1111)
    expected = cross_val_score(search(range(-2, 4), folds), vectors, task.labels, cv=folds).mean()
    assert scored(task, vectors, "full").mean == pytest.approx(100 * expected)


def test_stsb_by_similarity_and_by_a_head_that_learns_which_features_count():
    vectors = np.random.default_rng(0).normal(size=(1200, 4))
    left, right = vectors[0::2], vectors[1::2]
    gold = (5 - 2 * np.abs(left - right)[:, 0]).clip(0)
    scores = scored(SentEvalTask("STS-B", np.arange(1200).reshape(-1, 2), gold, THIRDS), vectors, "full")
    cosines = (left * right).sum(axis=1) / np.linalg.norm(left, axis=1) / np.linalg.norm(right, axis=1)
    assert scores.stsb.spearman == pytest.approx(100 * spearmanr(cosines[400:], gold[400:])[0])
    assert scores.stsb.spearman < 60 < 90 < scores.stsb.trained_pearson
    assert scores.mean is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("protocol", ["probe", "full"])
def test_a_collapsed_encoder_gets_the_majority(protocol):
    task, _ = noisy("SST2", THIRDS)
    for value in (0, 0.3):
        scores = scored(task, np.full((600, 4), value), protocol)
        assert scores.mean == pytest.approx(100 * np.mean(task.labels[400:] == 0))
        assert scores.zero_vectors == (0 if value else 600)


def test_vectors_must_be_finite():
    with pytest.raises(GemelError, match="finite"):
        scored(noisy("SST2", THIRDS)[0], np.full((600, 4), np.nan), "probe")


def test_training_rows_of_one_class_are_refused():
    task = SentEvalTask("SST2", np.arange(600)[:, None], np.arange(600) // 300, THIRDS)
    with pytest.raises(GemelError, match="SST2 has one class alone"):
        scored(task, np.ones((600, 4)), "probe")
