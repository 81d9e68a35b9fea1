"""Serving a review to this computer alone."""

import socket
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

from gemel.errors import GemelError, needing
from gemel.review.app import application
from gemel.review.reviewing import Review
from gemel.storage.disk import check_writable

with needing("review"):
    import uvicorn

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8643  # the same each time, so that an open page goes on working after a restart


def serve(
    review: Review,
    *,
    port: int | None = None,
    browser: bool = True,
    ready: Callable[[str], object] = lambda address: None,
) -> None:
    """Serve until Ctrl-C. `ready` is told the address, once it can be opened."""
    check_writable(review.log.path.parent)
    with _listening(port) as listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        config = uvicorn.Config(application(review, port), log_config=None, access_log=False, lifespan="off")
        ready(address := f"http://{LOOPBACK}:{port}/")
        if browser:  # opening one may not return until it is closed
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        uvicorn.Server(config).run([listener])


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError:
        if port is None:
            return socket.create_server((LOOPBACK, 0))
        raise GemelError(f"Port {port} is taken or not allowed; give another with --port, or none.") from None
