import socket

import pytest
from fastapi.testclient import TestClient

from gemel import GemelError
from gemel.review import Review
from gemel.review.app import application
from gemel.review.server import serve


@pytest.fixture
def review(found):
    return Review(found)


@pytest.fixture
def client(review):
    return TestClient(application(review, 8000), base_url="http://127.0.0.1:8000")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.test:8000"},
        {"Host": "localhost.elsewhere.test:8000"},
        {"Host": "127.0.0.1:8001"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:8001"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_and_host_names_are_refused(client, review, matches, headers):
    review.decide(matches[0], "accepted")
    requests = [
        ("GET", "/"),
        ("GET", "/state"),
        ("GET", "/decisions.csv"),
        ("POST", "/undo"),
        ("POST", "/rerank"),
    ]
    for method, path in [*requests, ("PATCH", f"/decisions/{review.keys[0]}")]:
        assert client.request(method, path, headers=headers, json={"verdict": None}).status_code == 403
    assert review.decision(matches[0]).verdict == "accepted"


def test_localhost_is_served_but_in_no_frame(client):
    response = client.get("/", headers={"Host": "localhost:8000", "Origin": "http://localhost:8000"})
    assert (response.status_code, response.headers["content-security-policy"]) == (
        200,
        "frame-ancestors 'none'",
    )


def test_a_note_and_a_verdict_do_not_replace_each_other(client, review):
    for change in ({"note": "first"}, {"verdict": "rejected"}, {"note": "雨"}):
        answer = client.patch(f"/decisions/{review.keys[2]}", json=change).json()
    assert answer == {"key": review.keys[2], "verdict": "rejected", "note": "雨"}
    assert client.get("/decisions.csv").content.decode().splitlines()[1].startswith("rejected,雨,7.0")


def test_what_cannot_be_saved_says_why(client, review, found):
    path = f"/decisions/{review.keys[0]}"
    assert client.patch(path, json={"verdict": "maybe"}).status_code == 422
    assert "reload" in client.patch("/decisions/old", json={}).json()["error"]
    found.rename(found.with_name("moved"))
    assert "folder is still there" in client.patch(path, json={"verdict": "accepted"}).json()["error"]


def test_a_taken_port_is_named(review):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(GemelError, match="--port"):
        serve(review, port=taken.getsockname()[1], browser=False)
