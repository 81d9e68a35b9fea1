"""A real server and a real browser, as fixtures for the tests of the local web apps."""

import os
import shutil
from pathlib import Path
from queue import Queue
from threading import Thread

import pytest
import uvicorn

# Time in the pages runs ten times as fast, so that no test sits out a poll or a pause.
FAST_CLOCK = """
    const [wait, now] = [setTimeout, performance.now.bind(performance)];
    window.setTimeout = (task, delay = 0) => wait(task, delay / 10);
    performance.now = () => 10 * now();
"""


@pytest.fixture
def serving(monkeypatch):
    """Calls an app's `serve` from a thread until the test ends, and gives its address."""
    servers, threads = Queue(), []

    class Stoppable(uvicorn.Server):
        def run(self, sockets):
            servers.put(self)
            super().run(sockets)

    def start(serve, work, port=0, browser=False):
        addresses = Queue()
        settings = {"port": port, "browser": browser, "ready": addresses.put}
        threads.append(thread := Thread(target=serve, args=(work,), kwargs=settings))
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
