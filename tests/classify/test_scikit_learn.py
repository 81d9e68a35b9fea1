import copy
import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from gemel import Classifier, GemelError, GemelWarning, Vectorizer, evaluate


@pytest.mark.parametrize("kind", [Classifier, Vectorizer])
def test_parameters_are_kept_as_given_and_a_clone_is_unfitted(kind, model, few):
    given = {"model": model, "budget": "3s", "item": ["a", "b"], "seed": 4, "threads": 1}
    estimator = kind(**given).fit(*few)
    assert all(estimator.get_params()[name] is value for name, value in given.items())
    twin = clone(estimator)
    assert twin.get_params() == estimator.get_params()
    assert not hasattr(twin, "model_")
    assert twin.set_params(seed=5).seed == 5


def test_using_it_unfitted_is_refused(model, tmp_path):
    for method in (Classifier(model).predict, Classifier(model).predict_proba, Vectorizer().transform):
        with pytest.raises(NotFittedError):
            method(["a text"])
    with pytest.raises(NotFittedError):
        Classifier(model).save(tmp_path)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_pipelines_and_cross_validation_in_two_processes(fitted, unlabelled, language):
    texts, labels = language.draw(36, on_topic=0.9)
    for pipeline in (
        make_pipeline(FunctionTransformer(list), Classifier(fitted, unlabelled=unlabelled[:20])),
        make_pipeline(Vectorizer(fitted), LogisticRegression()),
    ):
        assert is_classifier(pipeline)
        with joblib.parallel_config("multiprocessing"):  # it pickles too, and may fork in place of importing
            scores = cross_val_score(pipeline, texts, labels, cv=2, n_jobs=2, error_score="raise")
        assert scores.min() > 0.9


def test_a_grid_search_finds_the_better_model(model, language, tmp_path):
    useless, rows = language.model(signal=0), language.draw(48)
    grid = {"model": [useless, model], "ngrams": np.array([False])}
    search = GridSearchCV(Classifier(budget="1s"), grid, cv=2, scoring="neg_log_loss").fit(*rows)
    assert search.best_params_["model"] is model
    search.best_estimator_.save(tmp_path)
    pipeline = make_pipeline(Vectorizer(), LogisticRegression())
    search = GridSearchCV(pipeline, {"vectorizer__model": [useless, model]}, cv=2).fit(*rows)
    assert search.best_params_["vectorizer__model"] is model


def test_pickles_give_the_same_answers(model, few, unlabelled, unseen):
    classifier = Classifier(model, unlabelled=(text for text in unlabelled)).fit(*few)
    texts, pickled = unseen[0], pickle.dumps(classifier)
    assert len(pickled) < 2_000_000
    assert np.array_equal(pickle.loads(pickled).predict_proba(texts), classifier.predict_proba(texts))
    vectorizer = pickle.loads(pickle.dumps(Vectorizer(model).fit(texts)))
    assert np.array_equal(vectorizer.transform(texts), model.encode(texts))


def test_the_pickle_of_a_fitted_estimator_holds_no_text(model, few, unlabelled, fitted):
    pretrained = Vectorizer(budget=0.1, threads=1)
    with warnings.catch_warnings(action="ignore", category=GemelWarning):
        pretrained.fit(unlabelled)
    for estimator in (fitted, Classifier(fitted).fit(*few), pretrained):
        pickled = pickle.dumps(estimator)
        assert not any(text.encode() in pickled for text in (*unlabelled, *few[0]))
    unpickled = pickle.loads(pickle.dumps(fitted))
    with pytest.raises(GemelError, match=r"set_params\(unlabelled"):
        clone(unpickled).fit(*few)
    expected = fitted.predict_proba(few[0])
    assert np.array_equal(
        unpickled.set_params(unlabelled=unlabelled).fit(*few).predict_proba(few[0]), expected
    )
    for twin in (fitted, clone(fitted), copy.deepcopy(fitted), pickle.loads(pickle.dumps(clone(fitted)))):
        assert twin.unlabelled == unlabelled


def test_vectors_keep_the_index_of_their_rows(model, few):
    frame = pd.DataFrame({"text": few[0], "age": range(24)}, index=range(23, -1, -1))
    both = ColumnTransformer([("v", Vectorizer(model), "text")], remainder="passthrough")
    joined = both.set_output(transform="pandas").fit_transform(frame)
    assert list(joined.index) == list(frame.index)
    assert np.array_equal(joined, np.column_stack([model.encode(few[0]), frame["age"]]))


def test_a_vectorizer_takes_a_new_model_at_once(model, language, few):
    vectorizer = Vectorizer(model)
    assert vectorizer.transform(few[0]).shape == (24, 16)
    assert vectorizer.set_params(model=language.model(width=8)).transform(few[0]).shape == (24, 8)


@pytest.mark.parametrize("names", [("0", "1"), (0, 1), ("False", "True"), ("0.0", "1.0")])
@pytest.mark.filterwarnings("ignore:.*was read as the class")
def test_a_label_is_scored_however_it_is_spelt(names, model, few, tmp_path):
    texts, numbers = few[0], (few[1] == 1).astype(int)
    classifier = Classifier(model).fit(texts, [names[number] for number in numbers])
    expected = np.mean(classifier.predict(texts) == np.array(names)[numbers])
    assert expected > 0.9
    for labels in (numbers, numbers.astype(str), numbers.astype(float), numbers.astype(bool)):
        assert classifier.score(texts, labels) == expected
        pd.DataFrame({"text": texts, "label": labels}).to_csv(tmp_path / "test.csv", index=False)
        assert evaluate(classifier, tmp_path / "test.csv").classifier.accuracy.value == expected


@pytest.mark.parametrize("item", ["remark", ["heading", "remark"]])
def test_item_names_the_columns_of_a_frame(item, model, few, unlabelled, fitted):
    def frame(texts):
        return pd.DataFrame({"text": "no", "heading": "", "remark": texts}, index=range(len(texts), 0, -1))

    texts, labels = few
    classifier = Classifier(model, unlabelled=frame(unlabelled), item=item, threads=1)
    classifier.fit(frame(texts), pd.Series(labels, index=range(50, 74)))
    for X in (frame(texts), frame(texts).to_dict("records"), texts):
        assert classifier.predict_proba(X) == pytest.approx(fitted.predict_proba(texts), abs=1e-4)
        assert np.array_equal(Vectorizer(model, item=item).fit_transform(X), model.encode(texts))


def test_a_vectorizer_with_a_model_needs_no_fit(language, few):
    vectorizer = Vectorizer(language.vectors()).set_output(transform="pandas")
    frame = vectorizer.transform(few[0])
    assert list(frame.columns) == [f"gemel{column}" for column in range(16)]
    assert np.array_equal(frame, language.model().encode(few[0]))


def test_series_gaps_generators_and_bare_strings(model, few, fitted):
    assert fitted.predict(pd.Series(["a", "b"], index=[5, 9])).shape == (2,)
    assert fitted.predict(["NA", "null"]).shape == (2,)
    with pytest.raises(GemelError, match="row 1"):
        Classifier(model).fit(["a", float("nan")], [0, 1])
    with pytest.raises(GemelError, match="put it in a list"):
        fitted.predict("a text")
    streamed = Classifier(model).fit(iter(few[0]), iter(few[1])).predict_proba(iter(few[0]))
    assert np.array_equal(streamed, Classifier(model).fit(*few).predict_proba(few[0]))
