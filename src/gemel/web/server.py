"""Serving a local web app to one user: loopback only, and a secret token in the address.

The token is in no cookie, which browsers would also send to other accounts' servers on other ports.
"""

import secrets
import socket
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from gemel.errors import GemelError, needing
from gemel.storage.decisions import Conflict

with needing("review"):
    import uvicorn
    from fastapi import FastAPI, Request
    from fastapi.responses import JSONResponse, PlainTextResponse, Response

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8643  # the same each time, so that a tab that was left open can go on after a restart
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "strict-origin",  # which leaves out the token
    "X-Content-Type-Options": "nosniff",
}


def run_server(app: FastAPI, *, port: int | None, browser: bool, ready: Callable[[str], object]) -> None:
    """Guard `app` and serve it until Ctrl-C. `ready` is told the address, once it can be opened."""
    with _listen(port) as listener, TemporaryDirectory() as private, suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each answer waits 40 ms
        port, token = listener.getsockname()[1], secrets.token_hex(24)
        _guard(app, port, token)
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off")
        ready(address := f"http://{LOOPBACK}:{port}/?token={token}")
        if browser:
            _open_browser(address, Path(private))
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError:
        if port is None:
            return socket.create_server((LOOPBACK, 0))
        raise GemelError(f"Port {port} is taken or not allowed; give another with --port, or none.") from None


def _open_browser(address: str, private: Path) -> None:
    """Open `address` through a file in a `private` folder, since any account can read a command line."""
    page = private / "gemel.html"
    page.write_text(
        f'<meta http-equiv="refresh" content="0; url={address}"><a href="{address}">Open gemel</a>'
    )
    Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()  # it may block until closed


def _guard(app: FastAPI, port: int, token: str) -> None:
    """Refuse requests without the token or from other sites, and turn `GemelError` into an answer."""

    @app.middleware("http")
    async def check(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        has_token = secrets.compare_digest(request.query_params.get("token", "").encode(), token.encode())
        if not (has_token and _is_same_origin(request, port)):
            return PlainTextResponse("Open the whole address that gemel printed, with its token.", 403)
        response = await proceed(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(GemelError)
    def refuse(_: Request, error: GemelError) -> Response:
        if isinstance(error, Conflict):
            return JSONResponse({"error": str(error), "current": error.current}, 412)
        return JSONResponse({"error": str(error)}, 409)


def _is_same_origin(request: Request, port: int) -> bool:
    """Check for DNS rebinding by the host's name, and for cross-site requests other than following a link."""
    headers = request.headers
    host = headers.get("host", "").lower()
    name, _, given_port = host.partition(":")
    is_link = headers.get("sec-fetch-mode") == "navigate"
    return (
        name in (LOOPBACK, "localhost")
        and (given_port or "80") == str(port)
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and (is_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin"))
    )
