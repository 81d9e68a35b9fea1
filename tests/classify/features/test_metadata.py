import numpy as np
import pytest
from numpy.testing import assert_allclose

import gemel
from gemel import Classifier, GemelError
from gemel.classify import FeatureCache
from gemel.classify.features.metadata import MetadataFeatures, Value
from gemel.data import as_dataset


@pytest.fixture(scope="module")
def tickets(language):
    """The text tells class 0 from the others, and only the price parts those."""
    texts, topics = language.draw(360, on_topic=0.9)
    labels, rng = np.arange(180) % 3, np.random.default_rng(0)
    of_topic = [iter(np.array(texts)[topics == topic].tolist()) for topic in range(2)]
    prices = rng.normal(np.choose(labels, [4, 0, 8]), np.choose(labels, [4, 1, 1])).round(2)
    return [
        {"note": next(of_topic[min(y, 1)]), "price": price}
        for y, price in zip(labels, prices.tolist(), strict=True)
    ], labels


@pytest.mark.parametrize("finetune", [None, {"steps": 40}])
def test_texts_and_metadata_are_used_together(model, tickets, finetune, tmp_path):
    rows, labels = tickets
    fitted = Classifier(model, item="note", meta="price", finetune=finetune, threads=1).fit(
        rows[:120], labels[:120]
    )
    fitted.save(tmp_path)
    classifier = gemel.load(tmp_path)
    assert classifier.score(rows[120:], labels[120:]) > 0.9
    assert classifier.explain(rows[122:123])[0].facts[0].value == str(rows[122]["price"])
    with pytest.raises(GemelError, match="no metadata"):
        classifier.predict(["a bare text"])


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1 234", 1234),
        ("0,125", 0.125),
        ("12 %", 12),
        ("$5", 5),
        ("(12)", -12),
        ("３．５", 3.5),
    ],
)
def test_numbers_as_spreadsheets_write_them(text, number):
    assert Value(text, "").number() == number


def rows(*cells):
    return as_dataset([{"text": "a note", "crp": crp, "sex": sex} for crp, sex in cells])


def transform(features, *cells):
    return features.transform(data := rows(*cells), data)["metadata"]


def test_it_takes_numbers_categories_gaps_and_infinity():
    given = (1, "f"), ("2,0", "M"), ("<3", "m"), ("inf", "f"), (None, "f")
    few_gaps, features = (MetadataFeatures.fit(rows(*given * times), ["crp", "sex"]) for times in (1, 5))
    assert_allclose(*transform(few_gaps, (None, "f"), (2.5, "f")))
    for alike in [((3, "m"), (np.inf, "M")), ((1, "f"), ("-inf", "f")), (("NA", "f"), (np.nan, "f"))]:
        assert_allclose(*transform(features, *alike))
    gap, median = transform(features, (None, "x"), (2.5, "x"))
    assert gap[0] == median[0] and gap[1] != median[1] and not gap[2:].any()
    with pytest.raises(GemelError, match="row 0 has 'high' among the numbers of 'crp'"):
        transform(features, ("high", "f"))


def test_a_value_that_changes_within_a_set_gives_its_first_and_last():
    patient = rows((3, "f"), (None, "F"), (9, "f")).regroup([0], [range(3)])
    features = MetadataFeatures.fit(patient, ["sex", "crp"])
    assert [field.name for field in features.fields] == ["sex", "crp", "last crp"]
    assert [value.text for value in features.read(patient, 0)] == ["f", "3", "9"]


def test_gaps_are_filled_from_each_folds_own_rows_and_no_other_column_is_read(model):
    cache = FeatureCache(model, rows(*((number, "f") for number in range(40))), meta=("crp",))
    (features,) = cache.select(["metadata"]).fit(np.arange(11)).featurizers
    assert [(field.column, field.scale[:3]) for field in features.fields] == [("crp", [0, 5, 10])]
