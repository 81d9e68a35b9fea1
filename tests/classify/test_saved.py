import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gemel
from gemel import Classifier, GemelError

# Python's own caches aside (-B), any file opened for writing or folder made ends the process.
LOAD_AND_PREDICT = """
import os, sys
import sklearn.base

def refuse_writing(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        print(event, arguments, flush=True)
        os._exit(1)

sys.addaudithook(refuse_writing)
import gemel
classifier = gemel.load(sys.argv[1])
classifier.model_.encode("hello")
print(classifier.predict(sys.argv[2:]).tolist(), {"numba", "torch"} & set(sys.modules))
"""


@pytest.fixture
def saved(fitted, tmp_path):
    fitted.save(tmp_path / "classifier")
    return tmp_path / "classifier"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_moved_folder_gives_the_same_probabilities_without_its_model(language, few, unseen, tmp_path):
    vectors = language.vectors(signal=2)
    classifier = Classifier(vectors, unlabelled=unseen[0], item="remark", seed=3).fit(*few)
    classifier.save(tmp_path / "here")
    vectors.unlink()
    loaded = gemel.load((tmp_path / "here").rename(tmp_path / "là-bas"))
    assert np.array_equal(loaded.predict_proba(unseen[0]), classifier.predict_proba(unseen[0]))
    assert (loaded.hyperparameters_["1"], loaded.item, loaded.seed) == (
        classifier.hyperparameters_["1"],
        "remark",
        3,
    )


def test_the_folder_holds_no_training_text(saved, few, unlabelled):
    everything = b"".join(contents(saved).values())
    assert not any(" ".join(text.split()[:2]).encode() in everything for text in few[0] + unlabelled)


def test_loading_needs_no_pickle_and_downloads_nothing(saved, fitted, few, monkeypatch):
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, None)
    assert np.array_equal(gemel.load(saved).predict(few[0]), fitted.predict(few[0]))
    for open_missing in (gemel.load, lambda path: Classifier(path).fit(*few)):
        with pytest.raises(GemelError, match=r"no.such.dir"):
            open_missing("no/such/dir")


def test_a_loaded_classifier_is_refitted_and_saved_over_one_that_is_open(saved, fitted, few):
    texts, names = few[0], np.array(["c", "b", "a"])[few[1]]
    earlier = gemel.load(saved)
    refitted = gemel.load(saved).fit(texts, names)
    refitted.save(saved)
    assert np.array_equal(gemel.load(saved).predict_proba(texts), refitted.predict_proba(texts))
    assert gemel.load(saved).score(texts, names) == 1
    assert np.array_equal(earlier.predict_proba(texts), fitted.predict_proba(texts))


def test_loading_and_predicting_write_nothing_and_import_no_compiler(saved, fitted, few):
    before = contents(saved)
    command = [sys.executable, "-B", "-c", LOAD_AND_PREDICT, saved, *few[0]]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout.strip() == f"{fitted.predict(few[0]).tolist()} set()", result.stderr
    assert contents(saved) == before


def test_eight_threads_get_the_same_answers(saved, fitted, unseen):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(gemel.load(saved).predict_proba, [unseen[0]] * 16))
    assert all(np.array_equal(each, answers[0]) for each in answers)
    assert answers[0] == pytest.approx(fitted.predict_proba(unseen[0]), abs=1e-6)


def test_a_text_alone_gets_the_answer_that_it_gets_in_a_batch(fitted, few):
    alone = np.vstack([fitted.predict_proba([text]) for text in few[0]])
    assert alone == pytest.approx(fitted.predict_proba(few[0]), abs=1e-5)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_the_same_answers(fitted, few):
    expected, context = fitted.predict_proba(few[0]), multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(fitted.predict_proba(few[0])), daemon=True)
    child.start()
    assert np.array_equal(answers.get(timeout=60), expected)
    child.join()
