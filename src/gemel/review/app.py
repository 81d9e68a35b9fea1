"""What the review page can ask for, and who may ask."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from pydantic import BaseModel

from gemel.errors import GemelError, needing
from gemel.report.reuse import render
from gemel.review.keys import key_of
from gemel.review.reviewing import Decision, Review, Verdict

with needing("review"):
    from fastapi import FastAPI, Request
    from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Change(BaseModel):
    """A field that is left out stays as it is, so that two tabs do not undo each other's work."""

    verdict: Verdict | None = None
    note: str | None = None


def application(review: Review, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None)
    page = render(review.reuse, "review.html", "gemel.review")
    changing = Lock()

    @app.middleware("http")
    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if not _is_own(request, port):
            return PlainTextResponse(f"Type http://127.0.0.1:{port}/ into the address bar.", 403)
        response = await proceed(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(GemelError)
    def refuse(_: Request, error: GemelError) -> Response:
        return JSONResponse({"error": str(error)}, 409)

    @app.get("/")
    def show() -> Response:
        return HTMLResponse(page)

    @app.get("/state")
    def state() -> Response:
        decisions = [_shown(key, each) for key, each in review.decisions().items()]
        return JSONResponse({"keys": review.keys, "decisions": decisions, "interest": review.log.interest()})

    @app.patch("/decisions/{key}")
    def decide(key: str, change: Change) -> dict[str, str | None]:
        if key not in review.matches:
            raise GemelError("This page shows an earlier search; reload it.")
        match = review.matches[key]
        with changing:
            has_verdict = "verdict" in change.model_fields_set
            verdict = change.verdict if has_verdict else review.decision(match).verdict
            return _shown(key, review.decide(match, verdict, change.note))

    @app.post("/undo")
    def undo() -> dict[str, str | None] | None:
        with changing:
            decision = review.undo()
        return _shown(key_of(decision.match), decision) if decision else None

    @app.post("/rerank")
    def rerank() -> dict[str, float]:
        review.rerank()
        return review.log.interest()

    @app.get("/decisions.csv")
    def export() -> Response:
        with TemporaryDirectory() as folder:
            review.export(file := Path(folder, "decisions.csv"))
            return Response(file.read_bytes(), media_type="text/csv")

    return app


def _is_own(request: Request, port: int) -> bool:
    """A site that has its name point here still sends that name as the host, and browsers tell who asks."""
    host = request.headers.get("host", "").lower()
    name, _, given_port = host.partition(":")
    return (
        name in ("127.0.0.1", "localhost")
        and (given_port or "80") == str(port)
        and request.headers.get("origin", f"http://{host}") == f"http://{host}"
        and request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    )


def _shown(key: str, decision: Decision) -> dict[str, str | None]:
    return {"key": key, "verdict": decision.verdict, "note": decision.note}
