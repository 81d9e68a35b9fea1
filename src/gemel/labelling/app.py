"""The routes of the labelling page, and `serve`."""

import json
import re
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from secrets import token_hex
from typing import Any, Literal

from pydantic import BaseModel

from gemel.data.media import MediaItem
from gemel.errors import GemelError, needing
from gemel.labelling.folder import CLASSIFIER
from gemel.labelling.labelling import Labelling
from gemel.labelling.media import draw_image, draw_waveform, encode_wave
from gemel.labelling.views import Source, Views, describe_classes
from gemel.labelling.worker import Worker
from gemel.storage.decisions import Conflict
from gemel.storage.disk import hash_json
from gemel.web.server import run_server

with needing("review"):
    from fastapi import FastAPI, Request
    from fastapi.responses import HTMLResponse, Response

STATIC = {
    file.name: file
    for folder in (files("gemel.web") / "templates", files("gemel.labelling") / "static")
    for file in folder.iterdir()
}
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
LINK = re.compile(r'href="(\.\./[^"]+\.html)"')  # between the report and its held-out rows
SIDES = {"small": 256, "large": 1024}


class Listing(BaseModel):
    source: Source
    query: str = ""
    passed: set[str] = set()


class Ahead(BaseModel):
    shown: str | None = None
    only_random: bool = False


def serve(
    work: Labelling,
    *,
    port: int | None = None,
    browser: bool = True,
    ready: Callable[[str], object] = lambda address: None,
) -> None:
    """Serve the labelling page until Ctrl-C. `ready` is told the address, which holds a secret token."""
    worker = Worker(work)
    app = create_app(work, worker)
    with worker.running():
        run_server(app, port=port, browser=browser, ready=ready)


def create_app(work: Labelling, worker: Worker) -> FastAPI:
    """Return the unguarded routes."""
    app, views = FastAPI(openapi_url=None), Views(work, worker)

    @app.get("/")
    def page(token: str = "") -> Response:
        """The map of imports gives each module the token, without which it would be refused."""
        imports = {
            f"./static/{name}": f"./static/{name}?token={token}" for name in STATIC if name.endswith(".js")
        }
        fields = {"token": token, "nonce": token_hex(16), "version": work.id, "imports": json.dumps(imports)}
        return HTMLResponse(
            re.sub(r"{{ (\w+) }}", lambda at: fields[at[1]], STATIC["page.html"].read_text("utf-8"))
        )

    @app.get("/static/{name}")
    def static(name: str) -> Response:
        if name not in STATIC:
            return Response(status_code=404)
        return Response(STATIC[name].read_bytes(), media_type=MEDIA_TYPES.get(Path(name).suffix))

    @app.get("/state")
    def state(digest: str = "") -> Response:
        found = views.state()
        return (
            Response(status_code=204)
            if digest == hash_json(found)
            else _as_json(found | {"digest": hash_json(found)})
        )

    @app.patch("/decisions/labels")
    def change(values: dict[str, Any]) -> Response:
        seen = values.pop("seen", None)
        try:
            answers = work.store.change(values, seen if isinstance(seen, dict) else None)
        except Conflict as error:
            error.current = error.current and {**describe_classes(work.store.read()), **error.current}
            raise
        worker.wake()
        return _as_json(describe_classes(answers))

    @app.post("/next")
    def next_cards(ahead: Ahead) -> Response:
        return _as_json(views.next_cards(ahead.shown, only_random=ahead.only_random))

    @app.get("/topics")
    def topics() -> Response:
        return _as_json(views.topics())

    @app.post("/listing")
    def listing(wanted: Listing) -> Response:
        return _as_json(views.listing(wanted.source, wanted.query, wanted.passed))

    @app.get("/score")
    def score() -> Response:
        return _as_json(views.score())

    @app.post("/export")
    def export() -> Response:
        return _as_json({"rows": work.export().rows})

    @app.get("/{name}.csv")
    def table(name: Literal["labels", "predictions"]) -> Response:
        return Response(_read_result(work.folder / f"{name}.csv"), media_type="text/csv")

    @app.get("/{folder}/{name}.html")
    def report(folder: str, name: Literal["report", "held-out"], token: str = "") -> Response:
        html = _read_result(work.folder / (CLASSIFIER + "-private" * (name == "held-out")) / f"{name}.html")
        return HTMLResponse(LINK.sub(lambda at: f'href="{at[1]}?token={token}"', html.decode()))

    @app.get("/{form}/{key}/{at}")
    def media(
        form: Literal["small", "large", "sound", "waveform"], key: str, at: int, request: Request
    ) -> Response:
        members = work.pile.data.members(work.pile.rows[key]) if key in work.pile.rows else ()
        if not (0 <= at < len(members) and isinstance(item := members[at], MediaItem)):
            return Response(status_code=404)
        if form == "sound":
            return _send_from(encode_wave(item), request.headers.get("range", ""))
        if form == "waveform":
            return Response(draw_waveform(item), media_type="image/svg+xml")
        return Response(draw_image(item, work.image_shape, SIDES[form]), media_type="image/png")

    return app


def _as_json(value: object) -> Response:
    """In ASCII, since a text may hold half a surrogate pair."""
    return Response(json.dumps(value, default=list), media_type="application/json")


def _send_from(wave: bytes, wanted: str) -> Response:
    """A browser can seek in a sound only if it may ask for the bytes from some place on."""
    found = re.fullmatch(r"bytes=(\d{1,12})-(\d{0,12})", wanted)
    start, end = (int(found[1]), int(found[2] or len(wave)) + 1) if found else (0, len(wave))
    part = wave[start:end]
    headers = {
        "Accept-Ranges": "bytes",
        "Content-Range": f"bytes {start}-{start + len(part) - 1}/{len(wave)}",
    }
    return Response(part, 206 if found else 200, headers, "audio/wav")


def _read_result(path: Path) -> bytes:
    if not path.is_file():
        raise GemelError(f"There is no {path}; save the classifier again.")
    return path.read_bytes()
