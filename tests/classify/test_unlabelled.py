import numpy as np
import pytest

from gemel import Classifier, GemelError, GemelWarning
from gemel.classify import sampling
from gemel.classify.sampling import Sample

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_a_path_a_list_and_a_generator_are_the_same(model, few, unlabelled, unseen, fitted, tmp_path):
    path = tmp_path / "pile.txt"
    path.write_text("\n".join(unlabelled), "utf-8")
    for pile in (path, str(path), (text for text in unlabelled)):
        classifier = Classifier(model, unlabelled=pile, threads=1).fit(*few)
        assert np.array_equal(classifier.predict_proba(unseen[0]), fitted.predict_proba(unseen[0]))


def test_a_missing_path_is_refused(model, few):
    with pytest.raises(GemelError, match="nowhere"):
        Classifier(model, unlabelled="nowhere").fit(*few)


def test_an_empty_pile_or_a_spent_generator_is_pointed_out(model, few, unlabelled):
    with pytest.warns(GemelWarning, match="holds no text"):
        empty = Classifier(model, unlabelled=["", " "]).fit(*few)
    assert np.array_equal(empty.predict_proba(few[0]), Classifier(model).fit(*few).predict_proba(few[0]))
    classifier = Classifier(model, unlabelled=iter(unlabelled[:5])).fit(*few)
    with pytest.warns(GemelWarning, match="generator"):
        classifier.fit(*few)


@pytest.mark.parametrize(
    "pile", [["one text"], ["the same"] * 500, [f"text {n}" for n in range(150)]], ids=["one", "same", "few"]
)
def test_a_tiny_pile_is_not_trained_on(pile, model, few, unseen):
    classifier = Classifier(model, unlabelled=pile).fit(*few)
    assert classifier.mixes_["1"].self_training == 0
    assert classifier.score(*unseen) > 0.8


@pytest.mark.parametrize("kind", ["other language", "other topic", "numbers", "one topic"])
@pytest.mark.parametrize("labels", [24, 60])
def test_an_unrelated_pile_does_little_harm(kind, labels, model, language, make_language, unseen):
    rng = np.random.default_rng(0)
    pile = {
        "other language": make_language(seed=9).draw(300)[0],
        "other topic": [" ".join(words) for words in rng.choice(language.words[-1], (300, 10))],
        "numbers": [f"order {n}" for n in range(300)],
        "one topic": language.draw(900, seed=3)[0][::3],
    }[kind]
    rows = language.draw(labels)
    alone, beside = (Classifier(model, unlabelled=each, threads=1).fit(*rows) for each in (None, pile))
    # With too few labels to cross-validate, self-training spreads a pile of one class over all of them.
    harm = 0.1 if (kind, labels) == ("one topic", 24) else 0.05
    assert beside.score(*unseen) > alone.score(*unseen) - harm


def test_self_training_helps(language):
    model, pile = language.model(signal=2.5, width=48), language.draw(1000, seed=2, on_topic=0.6)[0]
    unseen, gains = language.draw(500, seed=1, on_topic=0.6), []
    for seed in (3, 4, 5):
        rows = language.draw(6, seed, on_topic=0.6)
        alone, helped = (Classifier(model, unlabelled=each, threads=1).fit(*rows) for each in (None, pile))
        gains.append(helped.score(*unseen) - alone.score(*unseen))
    assert np.mean(gains) > 0.1


def sample_of(texts):
    sample = Sample(0)
    assert list(sample.watch(texts)) == texts
    return sample.texts()


def test_the_sample_is_even_and_bounded(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_TEXTS", 400)
    texts = [f"{n:05}" for n in range(10_000)]
    kept = [int(text) for text in sample_of(texts)]
    assert len(kept) == 400
    assert np.histogram(kept, 4, (0, 10_000))[0] == pytest.approx([100] * 4, abs=25)
    monkeypatch.setattr(sampling, "MOST_CHARACTERS", 500)
    assert len(sample_of(texts)) == 100


def test_a_long_text_is_sampled_in_pieces(monkeypatch):
    monkeypatch.setattr(sampling, "LONGEST", 4)
    assert sorted(sample_of(["abcdefghij", "ij"])) == ["abcd", "efgh", "ij"]
