import numpy as np

import gemel
from gemel.reuse.books import read_books
from gemel.reuse.ivf import IvfIndex, search_exact
from gemel.reuse.tokens import TokenisedBooks
from gemel.reuse.windows import Windows, filter_quotable
from gemel.vectors import l2_normalise

QUOTED = "I have sold my winter for a pocketful of swallows"


def windows_of(source, target):
    return Windows.from_words(TokenisedBooks.from_books(read_books([source]), read_books([target])))


def test_windows_keep_within_a_sentence_and_lose_case_and_punctuation():
    windows = windows_of("One, two three\nfour five Six. Seven eight nine ten.", "Too short.")
    assert windows.texts(windows.starts(5), 5) == ["one two three four five", "two three four five six"]
    assert not len(windows.starts(7))


def test_the_filter_keeps_a_twisted_quotation_and_drops_a_stock_phrase(books):
    stock = "At the end of the road he was."
    twisted = "I have sold my bicycle for a pocketful of swallows."
    windows = windows_of(f"{books.play}\n{stock}", books.prose(twisted, *[stock] * 20, length=300))
    starts = filter_quotable(windows, seed=0)[7]
    kept = windows.texts(starts[starts >= windows.words.source_words], 7)
    assert "my bicycle for a pocketful of swallows" in kept
    assert not any("end of the" in text for text in kept)


def test_the_dissertations_pipeline_joins_overlapping_windows(books):
    novel = books.prose(f"{QUOTED}.")
    found = gemel.find_reuse([books.play], [novel], model=books.model, pipeline="dissertation")
    assert [(match.score, match.target.text) for match in found.matches[:1]] == [(1, QUOTED)]
    assert min(match.score for match in found.matches) >= 0.8
    assert (
        0 < found.counts["quote-worthy windows of 5 target words"] < found.counts["windows of 5 target words"]
    )


def test_the_ivf_index_finds_nearly_what_all_pairs_would():
    random = np.random.default_rng(0)
    vectors = l2_normalise(random.standard_normal((6000, 16), np.float32))
    queries = l2_normalise(vectors[:300] + 0.05 * random.standard_normal((300, 16), np.float32))
    asking, rows, _ = IvfIndex(vectors).search(queries, 1)
    _, exact, _ = search_exact(queries, vectors, 1)
    assert np.mean(rows == exact[asking]) > 0.97
