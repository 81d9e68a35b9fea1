"""Small results made by hand, a real server, and a real browser."""

import os
import re
import shutil
from pathlib import Path
from queue import Queue
from threading import Thread

import pytest
import uvicorn

from gemel.reuse import Link, Match, Reuse
from gemel.reuse.books.plain import parse_plain
from gemel.reuse.matches import SEMANTIC
from gemel.review import Review, serve

# Time in the pages runs ten times as fast, so that no test sits out a poll or a pause.
FAST_CLOCK = """
    const [wait, now] = [setTimeout, performance.now.bind(performance)];
    window.setTimeout = (task, delay = 0) => wait(task, delay / 10);
    performance.now = () => 10 * now();
"""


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
def served(monkeypatch):
    """Serves a folder from a thread until the test ends, and gives its address."""
    servers, threads = Queue(), []

    class Stoppable(uvicorn.Server):
        def run(self, sockets):
            servers.put(self)
            super().run(sockets)

    def start(folder, port=0, browser=False):
        addresses = Queue()
        settings = {"port": port, "browser": browser, "ready": addresses.put}
        threads.append(thread := Thread(target=serve, args=(Review(folder),), kwargs=settings))
        thread.start()
        return addresses.get(timeout=60)

    monkeypatch.setattr(uvicorn, "Server", Stoppable)
    yield start
    for _ in threads:
        server = servers.get(timeout=60)
        server.should_exit = server.force_exit = True
    for thread in threads:
        thread.join()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    installed = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        if not (installed or Path(playwright.chromium.executable_path).exists()):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                "No Chromium; run: playwright install chromium"
            )
        yield playwright.chromium.launch(executable_path=installed)


@pytest.fixture
def window(browser):
    """The tabs of one browser profile."""
    errors = []
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.add_init_script(FAST_CLOCK)
        yield context
    assert not errors


@pytest.fixture
def page(window):
    return window.new_page()
