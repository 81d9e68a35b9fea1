"""The figures for the pile, where the labelled rows are no fair sample of it."""

import numpy as np
import pytest

from gemel import Classifier, GemelError, GemelWarning
from gemel.classify import Decision
from gemel.evaluation import Examples, assess, estimate_pile
from gemel.report import write_report


def simulate(rng, rows):
    """Return classes, and answers whose confidence is too high but tells easy rows from hard ones."""
    ease, truth = rng.random(rows), (rng.random(rows) < 0.3).astype(int)
    predicted = np.where(rng.random(rows) < 0.5 + ease / 2, truth, 1 - truth)
    confidence = 0.8 + ease / 5
    return truth, Decision.from_probabilities(np.abs(1 - np.eye(2)[predicted] - confidence[:, None]))


def test_the_estimate_holds_where_the_chosen_rows_are_hard():
    rng, found = np.random.default_rng(0), []
    for _ in range(40):
        truth, answers = simulate(rng, 1000)
        rows = np.r_[:50, 50 + np.argsort(answers.confidence[50:])[:200:2]]
        data = Examples.of(list(map(str, rows)), truth[rows], drawn=["random"] * 50 + ["chosen"] * 100)
        found.append(estimate_pile(data, *data.labels, [0, 1], answers.take(rows), simulate(rng, 500)[1]))
    assert all(each.differs and each.random_rows == 50 for each in found)
    for true, estimates in (
        (0.75, [each.accuracy for each in found]),
        (0.3, [each.shares[1] for each in found]),
        (0.5625, [each.precision[1] for each in found]),
        (0.75, [each.recall[1] for each in found]),
    ):
        assert np.mean([each.value for each in estimates]) == pytest.approx(true, abs=0.04)
        assert sum(each.low <= true <= each.high for each in estimates) >= 35


@pytest.mark.parametrize("self_trained", [0, 200])
def test_a_small_pile_is_easier_once_its_hard_rows_are_labelled(self_trained):
    rng, errors = np.random.default_rng(0), []
    for _ in range(25):
        truth, answers = simulate(rng, 350)
        order = 50 + np.argsort(answers.confidence[50:])
        rows, left = np.r_[:50, order[:100]], order[100:]
        data = Examples.of(list(map(str, rows)), truth[rows], drawn=["random"] * 50 + ["chosen"] * 100)
        both = answers.take(rows), answers.take(left)
        found = estimate_pile(data, *data.labels, [0, 1], *both, self_trained=self_trained).accuracy
        errors.append(found.value - np.mean(answers.predicted[left] == truth[left]))
    assert abs(np.mean(errors)) < 0.03  # the random rows are 0.08 harder than those left


def test_a_head_that_is_surer_of_its_own_pile_is_not_taken_for_a_better_one():
    (truth, answers), (_, pile) = (simulate(np.random.default_rng(seed), 150) for seed in (0, 1))
    data = Examples.of(list(map(str, range(150))), truth, drawn=["random"] * 50 + ["chosen"] * 100)
    squared = pile.probabilities**2
    surer = Decision.from_probabilities(squared / squared.sum(axis=1, keepdims=True))
    usual, other = (
        estimate_pile(data, *data.labels, [0, 1], answers, each, self_trained=5000) for each in (pile, surer)
    )
    assert other.accuracy.value == pytest.approx(usual.accuracy.value, abs=0.01)


def test_heads_that_lacked_a_fold_stand_for_a_slightly_better_one():
    (truth, answers), (_, pile) = (simulate(np.random.default_rng(seed), 100) for seed in (0, 1))
    data = Examples.of(list(map(str, range(100))), truth, drawn=["random"] * 100)
    own, whole = (
        estimate_pile(data, *data.labels, [0, 1], answers, pile, by_folds=each).accuracy
        for each in (False, True)
    )
    assert own.low == whole.low < own.value < whole.value < own.value + 0.02


def test_a_class_of_one_label_stands_for_those_with_none_even_if_its_name_finds_it(make_language):
    language = make_language(topics=20, words=10)
    model, names = language.model(), np.array([" ".join(words[:10]) for words in language.words[:20]])
    texts, topics = language.draw(400, on_topic=0.9)
    rows = np.random.default_rng(0).permutation(400)[:24]
    examples = Examples.of([texts[row] for row in rows], names[topics[rows]], drawn=["random"] * 24)
    recurring = 1 - np.sum(np.bincount(topics[rows]) == 1) / 24
    assert recurring < 0.7
    for descriptions, expected in ((None, recurring), (names.tolist(), 1)):
        classifier = Classifier(model, unlabelled=texts, descriptions=descriptions, threads=1)
        with pytest.warns(GemelWarning):
            found = assess(classifier, examples).pile.accuracy
        assert found.value == pytest.approx(expected, abs=0.1)


def test_a_class_that_is_rarer_in_the_pile_is_noticed_and_only_bounded(language, model, few, tmp_path):
    texts, labels = language.draw(450, seed=3, on_topic=0.7)
    pile = [text for at, text in enumerate(texts) if labels[at] != 2 or at < 30]
    assessment = assess(Classifier(model, unlabelled=pile, threads=1), Examples.of(*few))
    found, (low, high) = assessment.pile, assessment.pile.share_bounds[2]
    assert found.differs and found.accuracy is None and not found.precision and not found.shares
    assert low <= 10 / 310 <= high < 1 / 3
    assert "gemel suggest" in found.caveat
    (tmp_path / "clf").mkdir()
    assert f">{100 * low:.1f} to {high:.1%}<" in write_report(assessment, tmp_path / "clf").read_text("utf-8")


def test_a_fair_sample_draws_no_caveat(model, few, unlabelled):
    found = assess(Classifier(model, unlabelled=unlabelled, threads=1), Examples.of(*few)).pile
    assert not found.differs and not found.caveat
    assert [low <= 1 / 3 <= high for low, high in found.share_bounds.values()] == [True] * 3


def test_sets_are_scored_by_the_random_ones(language, model):
    sets, labels = language.draw_sets(54, size=8)
    classifier = Classifier(model, unlabelled=sets, threads=1)
    found = assess(classifier, Examples.of(sets[:18], labels[:18], drawn=["random"] * 12 + ["like"] * 6)).pile
    assert found.random_rows == 12
    assert found.accuracy.low <= classifier.score(sets[18:], labels[18:]) <= found.accuracy.high


def test_tags_get_shares_that_need_not_add_up(language, model, unlabelled, tmp_path):
    texts, labels = language.draw(45, on_topic=0.8)
    tags = [{"first", "early"} if label == 0 else {"early"} if label == 1 else set() for label in labels]
    data = Examples.of(texts, tags, drawn=["random"] * 30 + ["chosen"] * 15)
    found = assess(Classifier(model, unlabelled=unlabelled, threads=1), data)
    shares = {tag: each.value for tag, each in found.pile.shares.items()}
    assert shares == pytest.approx({"first": 1 / 3, "early": 2 / 3}, abs=0.1)
    (tmp_path / "clf").mkdir()
    page = write_report(found, tmp_path / "clf").read_text("utf-8")
    assert "All tags right" in page and page.count("<th>Precision</th>") == 1


@pytest.mark.parametrize("drawn", [["random"], ["random", "maybe"]])
def test_a_wrong_record_is_refused(drawn):
    with pytest.raises(GemelError, match="give each None or one of"):
        Examples.of(["a", "b"], [0, 1], drawn=drawn)
