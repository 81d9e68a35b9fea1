"""The routes of the review page, and `serve`."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from gemel.errors import needing
from gemel.report.reuse import render
from gemel.review.keys import hash_match
from gemel.review.reviewing import Decision, Review, Verdict, read_version
from gemel.storage.decisions import Conflict
from gemel.storage.disk import check_writable
from gemel.web.server import run_server

with needing("review"):
    from fastapi import FastAPI
    from fastapi.responses import HTMLResponse, JSONResponse, Response


class Fields(BaseModel):
    verdict: Verdict | None = None
    note: str = ""


class Change(Fields):
    """A field that is left out stays as it is. One in `seen` must still have that value."""

    seen: Fields = Fields()


def serve(
    review: Review,
    *,
    port: int | None = None,
    browser: bool = True,
    ready: Callable[[str], object] = lambda address: None,
) -> None:
    """Serve the review page until Ctrl-C. `ready` is told the address, which holds a secret token."""
    check_writable(review.folder)
    run_server(create_app(review), port=port, browser=browser, ready=ready)


def create_app(first: Review) -> FastAPI:
    """Return the unguarded routes. They follow the folder when a new search replaces its matches."""
    app = FastAPI(openapi_url=None)

    @lru_cache(maxsize=1)
    def open_review(version: str) -> Review:
        return first if version == first.version else Review(first.folder)

    def latest() -> Review:
        return open_review(read_version(first.folder))

    @lru_cache(maxsize=1)
    def render_page(review: Review) -> bytes:
        return render(review.reuse, "review.html", "gemel.review", version=review.version, keys=review.keys)

    @app.get("/")
    def show() -> Response:
        return HTMLResponse(render_page(latest()))

    @app.get("/state")
    def state(digest: str = "") -> Response:
        review = latest()
        if digest == (new_digest := review.version + review.log.digest()):
            return Response(status_code=204)
        decisions = [_as_json(key, each) for key, each in review.decisions().items()]
        result = {"version": review.version, "keys": review.keys, "interest": review.interest()}
        return JSONResponse({**result, "digest": new_digest, "decisions": decisions})

    @app.patch("/decisions/{key}")
    def decide(key: str, change: Change) -> dict[str, str | None]:
        review, fields = latest(), change.model_dump(exclude_unset=True)
        if key not in review.matches:
            raise Conflict("A new search has replaced this match; copy what you need, and reload the page.")
        seen = fields.pop("seen", {})
        return _as_json(key, review.update(review.matches[key], fields, seen))

    @app.post("/undo")
    def undo() -> dict[str, str | None] | None:
        """`Review.undo` for scripts. A tab reverses its own changes by `decide`."""
        decision = latest().undo()
        return _as_json(hash_match(decision.match), decision) if decision else None

    @app.post("/rerank")
    def rerank() -> dict[str, float]:
        review = latest()
        review.rerank()
        return review.interest()

    @app.get("/decisions.csv")
    def export() -> Response:
        with TemporaryDirectory() as folder:
            latest().export(file := Path(folder, "decisions.csv"))
            return Response(file.read_bytes(), media_type="text/csv")

    return app


def _as_json(key: str, decision: Decision) -> dict[str, str | None]:
    return {"key": key, "verdict": decision.verdict, "note": decision.note}
