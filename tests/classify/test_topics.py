import pytest

import gemel


@pytest.fixture(scope="module")
def model(pile):
    return pile.train()


def test_topics_are_the_piles_own_with_their_words(pile, model):
    topics = gemel.find_topics(model, pile.texts[:400] + pile.texts[400::4], 4)
    assert [len(topic.rows) for topic in topics] == [150, 100, 100, 100]
    for topic in topics:
        (number,) = {row % 4 for row in topic.rows if row < 400}
        assert len(topic.words) == 10 and set(topic.words) <= set(pile.topics[number])


def test_a_word_of_every_text_tells_nothing(pile, model):
    texts = [" ".join([*text.split()[:8], "the"]) for text in pile.texts]
    assert all(topic.words and "the" not in topic.words for topic in gemel.find_topics(model, texts, 4))


def test_every_row_is_in_one_topic_but_for_empty_ones_and_copies_come_last(pile, model):
    texts = [*pile.texts[:200], "", *[pile.texts[0]] * 5]
    topics = gemel.find_topics(model, texts)
    assert sorted(row for topic in topics for row in topic.rows) == [*range(200), *range(201, 206)]
    (with_copies,) = (topic for topic in topics if 0 in topic.rows)
    assert sorted(with_copies.rows[-5:]) == [*range(201, 206)]


def test_sets_have_topics(pile, model):
    sets = [pile.texts[row : row + 12 : 4] for row in range(80)]
    assert [len({row % 4 for row in topic.rows}) for topic in gemel.find_topics(model, sets, 4)] == [1] * 4


def test_there_are_no_more_topics_than_different_rows(pile, model):
    assert len(gemel.find_topics(model, pile.texts[:2] * 3, 5)) == 2
    assert gemel.find_topics(model, ["", " "]) == []


def test_a_wrong_number_is_refused(pile, model):
    with pytest.raises(gemel.GemelError, match="n cannot be 0"):
        gemel.find_topics(model, pile.texts, 0)


def test_links_and_lone_letters_are_no_words(pile, model):
    texts = [text if row % 4 else f"{text} https://t.co/x y" for row, text in enumerate(pile.texts[:200])]
    words = {word for topic in gemel.find_topics(model, texts, 4) for word in topic.words}
    assert words and not words & {"https", "co", "y"}
