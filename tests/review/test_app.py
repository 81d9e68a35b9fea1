import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from gemel import GemelError
from gemel.reuse import Reuse
from gemel.review import Review, serve


@pytest.fixture
def review(found):
    return Review(found)


@pytest.fixture
def client(served, found):
    address = httpx.URL(served(found))
    with httpx.Client(
        base_url=address.copy_with(query=None), params=address.params, trust_env=False
    ) as client:
        yield client


def test_other_accounts_sites_and_host_names_are_refused(client, served, found, review, matches):
    review.decide(matches[0], "accepted")
    port, token = client.base_url.port, client.params["token"]
    routes = [
        ("GET", "/"),
        ("GET", "/state"),
        ("GET", "/decisions.csv"),
        ("POST", "/undo"),
        ("POST", "/rerank"),
    ]
    routes.append(("PATCH", f"/decisions/{review.keys[0]}"))

    def statuses(**request):
        return {client.request(*route, json={"verdict": None}, **request).status_code for route in routes}

    for headers in (
        {"Host": f"elsewhere.test:{port}"},
        {"Host": f"localhost.elsewhere.test:{port}"},
        {"Host": f"127.0.0.1:{port + 1}"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert statuses(headers=headers) == {403}, headers
    client.params = {}
    for wrong in ("", token[:-1], "雨", httpx.URL(served(found)).params["token"]):
        assert statuses(params={"token": wrong} if wrong else {}) == {403}, wrong
    assert review.decision(matches[0]).verdict == "accepted"


def test_localhost_is_served_but_in_no_frame(client):
    host = f"localhost:{client.base_url.port}"
    response = client.get("/", headers={"Host": host, "Origin": f"http://{host}"})
    assert response.status_code == 200
    assert response.headers["content-security-policy"] == "frame-ancestors 'none'"


def test_a_note_and_a_verdict_do_not_replace_each_other(client, review):
    for change in ({"note": "first"}, {"verdict": "rejected"}, {"note": "雨"}):
        answer = client.patch(f"/decisions/{review.keys[2]}", json=change).json()
    assert answer == {"key": review.keys[2], "verdict": "rejected", "note": "雨"}
    assert client.get("/decisions.csv").content.decode().splitlines()[1].startswith("rejected,雨,7.0")
    assert client.post("/undo").json()["note"] == "first"


def test_of_writers_that_saw_the_same_value_one_succeeds(client, review, matches):
    def write(note):
        return client.patch(f"/decisions/{review.keys[0]}", json={"note": note, "seen": {"note": ""}})

    with ThreadPoolExecutor(4) as pool:
        written, *refused = sorted(pool.map(write, "abcd"), key=lambda response: response.status_code)
    note = written.json()["note"]
    assert [(each.status_code, each.json()["current"]["note"]) for each in refused] == [(412, note)] * 3
    assert review.decision(matches[0]).note == note


def test_what_cannot_be_saved_says_why(client, review, found, matches):
    path = f"/decisions/{review.keys[0]}"
    assert client.patch(path, json={"verdict": "maybe"}).status_code == 422
    Reuse(matches[1:]).save(found)
    assert "new search" in client.patch(path, json={"verdict": "accepted"}).json()["error"]
    found.rename(found.with_name("moved"))
    assert "does not exist" in client.patch(path, json={"verdict": "accepted"}).json()["error"]


def test_a_taken_port_is_named(review):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(GemelError, match="--port"):
        serve(review, port=taken.getsockname()[1], browser=False)
