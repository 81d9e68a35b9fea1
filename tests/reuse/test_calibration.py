import random

import numpy as np
import pytest

import gemel
from gemel.reuse.alignment.calibration import PRIOR, fit_log_odds

LINE = "Sorrow is a thrifty tenant; joy a spendthrift guest."


def log_odds(scores):
    slope, intercept = fit_log_odds(scores, PRIOR)
    return slope * scores + intercept


@pytest.mark.parametrize(("scale", "count"), [(1.5, 1000), (2, 30_000), (3.5, 3000)])
def test_chance_stays_below_zero_however_high_it_reaches(scale, count):
    draws = np.random.default_rng(0).exponential(scale, (10, count)) - 5
    assert np.mean([np.sum(log_odds(scores) > 0) for scores in draws]) <= 1


def test_the_log_odds_tell_how_many_are_real():
    rng = np.random.default_rng(0)
    scores = np.concatenate([rng.exponential(15, 2000), rng.exponential(2, 50_000)]) - 5
    odds, is_real = log_odds(scores), np.arange(len(scores)) < 2000
    assert is_real[(odds > -2) & (odds < 0)].mean() < 0.5 < is_real[(odds > 0) & (odds < 2)].mean()


def test_two_editions_of_a_book_are_not_taken_for_chance():
    assert (log_odds(np.random.default_rng(0).uniform(40, 400, 3000)) > 0).all()


def test_books_that_share_stock_phrases_have_only_their_quotation_above_zero(books):
    draw = random.Random(0)
    words = books.prose(seed=5, length=400).lower().replace(".", "").split()
    stock = [" ".join(draw.choices(words, k=draw.choice([2, 2, 3]))).capitalize() + "." for _ in range(300)]
    source, target = (books.prose(*draw.sample(stock, 300), LINE, seed=seed, length=400) for seed in (3, 4))
    matches = gemel.find_reuse([source], [target], model=books.model, threads=1).matches
    likely = [match.target.text for match in matches if match.score > 0]
    assert len(matches) == 200
    assert LINE[:-1] in likely[0]
    assert len(likely) <= 2


def test_french_in_two_english_books_matches_only_where_it_is_quoted(books):
    quoted = "Le chagrin est un locataire économe, et la joie une invitée prodigue."
    sources = ["Je vous prie, il faut que je parte.", "Mais oui, c'est la vie, et je ne sais pas pourquoi."]
    targets = ["Il faut que vous mangiez de la soupe.", "Qui est là? Je ne sais pas, dit le garçon."]
    source = books.prose(*sources, quoted, seed=3, length=4000)
    target = books.prose(quoted, *targets, seed=4, length=4000)
    matches = gemel.find_reuse([source], [target], model=books.model, threads=1).matches
    assert [match.target.text for match in matches if match.score > 0] == [quoted[:-1]]
