"""Small results made by hand."""

import re
from pathlib import Path

import pytest

from gemel.reuse import Link, Match, Reuse
from gemel.reuse.books.plain import parse_plain
from gemel.reuse.matches import SEMANTIC
from gemel.review import Review, serve
from tests.web.fixtures import browser, page, serving, window  # noqa: F401


def match_of(source, target, score=1.0, files=("play.txt", "novel.txt"), padding="", **rest):
    """The passages stand in «», and their words are linked in turn."""
    passages = []
    for text, file in zip((padding + source, padding + target), files, strict=True):
        book = parse_plain(re.sub("[«»]", "", text), file, Path(file).stem.title())
        passages.append(book.passage(text.index("«"), text.index("»") - 1))
    words = zip(*(re.finditer(r"\w+", passage.text) for passage in passages), strict=False)
    links = tuple(Link(*a.span(), *b.span(), "same" if a[0] == b[0] else SEMANTIC) for a, b in words)
    changes = (SEMANTIC,) * any(link.kind == SEMANTIC for link in links)
    return Match(score, *passages, changes, links, **rest)


@pytest.fixture(scope="session")
def match():
    return match_of


@pytest.fixture(scope="session")
def matches():
    return (
        match_of("Say «to be or not to be», then.", "Well, «to tea or not to tea» at the café.", 9),
        match_of("Against «a sea of troubles» now.", "He swam in «a sea of troubles» all day.", 8),
        match_of("Against «a sea of troubles» now.", "What «a sea of troubles» it was!", 7),
        match_of(
            "So «an eye for an eye».",
            "And «an eye for an eye».",
            6,
            ("ode.txt", "tale.txt"),
            background="Exodus",
        ),
    )


@pytest.fixture
def found(tmp_path, matches):
    Reuse(matches).save(tmp_path / "found")
    return tmp_path / "found"


@pytest.fixture
def teachable(tmp_path, pile, pile_model):
    """A result in which one stock phrase, found four times, scores just above a quotation."""
    stock, rare = (" ".join(topic[:3]) for topic in pile.topics[:2])
    texts = [
        f"{pile.texts[row]}. {row} «{phrase}». {pile.texts[row]}"
        for row, phrase in enumerate([*[stock] * 4, rare])
    ]
    matches = tuple(match_of(text, text, 1 - row / 100) for row, text in enumerate(texts))
    Reuse(matches, model=pile_model).save(tmp_path / "teachable")
    return tmp_path / "teachable"


@pytest.fixture
def served(serving):  # noqa: F811
    return lambda folder, *more, **settings: serving(serve, Review(folder), *more, **settings)
