from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import gemel
from gemel import Classifier, Vectorizer
from gemel.classify.threads import BLAS
from gemel.data import Sets

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::gemel.GemelWarning")


@pytest.fixture(scope="module")
def study(model, few, unlabelled):
    return Classifier(model, unlabelled=unlabelled, threads=1).study(*few)


@pytest.mark.parametrize("system", ["gemel", "tfidf", "untrained"])
def test_held_out_rows_are_scored_as_new_texts_and_their_labels_are_unseen(
    system, study, model, few, unlabelled
):
    texts, labels = few
    _, (chances,) = study.held_out(system, range(18), range(18, 24))
    assert chances == pytest.approx(study.fit(system, range(18)).probabilities(Sets(texts[18:]))[0], abs=1e-5)
    relabelled = Classifier(model, unlabelled=unlabelled, threads=1).study(texts, [*labels[:18], *[0] * 6])
    assert np.array_equal(relabelled.held_out(system, range(18), range(18, 24))[1][0], chances)


@pytest.mark.parametrize("system", ["gemel", "tfidf"])
def test_classes_missing_from_the_rows_get_no_probability(system, study, few):
    for rows in ([1], [1, 4, 7]):
        assert study.held_out(system, rows, [0, 2])[1][0].tolist() == [[0, 1, 0]] * 2
    (chances,) = study.fit(system, np.flatnonzero(few[1] != 1)).probabilities(Sets(few[0]))
    assert not chances[:, 1].any()
    assert chances.argmax(axis=1)[few[1] == 2].tolist() == [2] * 8


def test_with_no_model_it_pretrains_on_the_pile_and_its_own_texts(few, unlabelled, unseen):
    classifier = Classifier(unlabelled=iter(unlabelled + few[0]), budget="1s", threads=1).fit(*few)
    assert classifier.model is None
    assert (classifier.model_.history.documents, classifier.model_.history.budget) == (324, 1)
    assert classifier.mixes_["1"].self_training > 0
    assert classifier.score(*unseen) > 0.7


def test_a_vectorizer_with_no_model_pretrains(unlabelled):
    vectorizer = Vectorizer(budget="1s", threads=1)
    vectors = vectorizer.fit_transform(iter(unlabelled))
    assert vectorizer.model_.history.documents == 300
    assert np.array_equal(vectors, vectorizer.model_.encode(unlabelled))


@pytest.mark.parametrize(
    "options",
    [{"similarity": "jaccard"}, {"similarity": "euclidean"}, {"similarity": "jaccard", "bits": True}],
    ids=["jaccard", "euclidean", "bits"],
)
def test_models_of_other_similarities(options, language, tmp_path):
    pile, unseen = language.draw(1500, seed=2, on_topic=0.9)[0], language.draw(200, seed=1, on_topic=0.9)
    model = gemel.pretrain(pile, recipe="words", options={"width": 32, **options}, steps=20, threads=1)
    classifier = Classifier(model, ngrams=False).fit(*language.draw(24, on_topic=0.9))
    assert classifier.score(*unseen) > 0.8
    classifier.save(tmp_path)
    assert np.array_equal(gemel.load(tmp_path).predict_proba(unseen[0]), classifier.predict_proba(unseen[0]))


def test_a_file_of_word_vectors_as_the_model(language, few, unseen):
    assert Classifier(language.vectors(), ngrams=False).fit(*few).score(*unseen) > 0.8


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_overlapping_fits_leave_blas_as_they_found_it(model, few):
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS has no threads to limit")
        first, second = BLAS.at_most(1), BLAS.at_most(8)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: Classifier(model, threads=1).fit(*few), range(8)))
        assert blas_threads() == {2}
