import re
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from gemel import GemelError
from gemel.evaluation import Cooccurrences, cooccurrence

TOPICS = ["dog cat fur paw tail", "car bus road wheel fuel", "tea milk cup pot sugar"]
CUTS = {"sentence": r"\.", "paragraph": "\n\n", "document": "(?!)"}


@pytest.fixture(scope="module")
def documents():
    random = np.random.default_rng(0)

    def document(topic):
        words = [" ".join(random.choice(f"{topic} the".split(), 4)).capitalize() for _ in range(4)]
        return "{}. {}.\n\n{}. {}.".format(*words)

    return [document(topic) for topic in TOPICS * 30]


def slow_tables(documents, by, words):
    """Each pair of words with its table of trials: both, either alone, neither."""
    if by == "window":
        texts = [re.findall(r"\w+", text.lower()) for text in documents]
        trials = [
            ([a], [b]) for t in texts for (i, a), (j, b) in permutations(enumerate(t), 2) if abs(i - j) < 3
        ]
    else:
        units = [re.findall(r"\w+", unit.lower()) for text in documents for unit in re.split(CUTS[by], text)]
        trials = [(unit, unit) for unit in units if unit]
    first, second = ({word: np.array([word in t[side] for t in trials]) for word in words} for side in (0, 1))
    for a, b in permutations(words, 2):
        yield (
            a,
            b,
            np.array([[np.sum(x & y) for y in (second[b], ~second[b])] for x in (first[a], ~first[a])]),
        )


@pytest.mark.parametrize("by", ["window", "sentence", "paragraph", "document"])
def test_significance_matches_a_slow_count(documents, by, monkeypatch):
    monkeypatch.setattr(cooccurrence, "BAND_WORK", 40)
    counted = Cooccurrences.count(documents, by=by, window=2)
    numbers = counted.tokeniser.get_vocab()
    expected = np.zeros(counted.significance.shape)
    for a, b, table in slow_tables(documents, by, set(numbers) - {"[UNK]"}):
        test = chi2_contingency(table, correction=False, lambda_="log-likelihood")
        if test.statistic >= 6.63 and table[0, 0] > max(1, test.expected_freq[0, 0]):
            expected[numbers[a], numbers[b]] = test.statistic
    assert np.count_nonzero(expected) > 40
    np.testing.assert_allclose(counted.significance.toarray(), expected, rtol=1e-5)


def test_a_word_keeps_its_most_significant_partners(documents, monkeypatch):
    whole = Cooccurrences.count(documents).significance.toarray()
    monkeypatch.setattr(cooccurrence, "MOST_PARTNERS", 2)
    cut = np.sort(Cooccurrences.count(documents).significance.toarray())
    np.testing.assert_array_equal(cut[:, -2:], np.sort(whole)[:, -2:])
    assert not cut[:, :-2].any()


def test_dice_cosine_and_neighbours(documents):
    counted = Cooccurrences.count(documents)
    a, b = ["Dog", "dog", "dog", "dog", "dog"], ["cat", "bus", "unicorn", "cat fur", ""]
    # Dog and cat have four partners each, and share fur, paw and tail.
    np.testing.assert_allclose(counted.similarity(a, b, "dice"), [0.75, 0, np.nan, np.nan, np.nan])
    dog, cat = np.log1p(
        counted.significance.toarray()[[counted.tokeniser.token_to_id(w) for w in ("dog", "cat")]]
    )
    cosine = dog @ cat / np.linalg.norm(dog) / np.linalg.norm(cat)
    assert counted.similarity(a, b)[0] == pytest.approx(cosine)
    nearest = {neighbour.word: neighbour.score for neighbour in counted.similar("dog")}
    assert set(nearest) == {"cat", "fur", "paw", "tail"}
    assert nearest["cat"] == pytest.approx(cosine)
    assert len(counted.similar("dog", 2, similarity="dice")) == 2


def test_mistakes_are_named(documents):
    with pytest.raises(GemelError, match="window, sentence"):
        Cooccurrences.count(documents, by="page")
    with pytest.raises(GemelError, match="more text"):
        Cooccurrences.count(["one two"] * 9, by="document")
    counted = Cooccurrences.count(documents)
    with pytest.raises(GemelError, match="'unicorn'"):
        counted.similar("unicorn")
    with pytest.raises(GemelError, match="cosine or dice"):
        counted.similarity(["dog"], ["cat"], "euclidean")
