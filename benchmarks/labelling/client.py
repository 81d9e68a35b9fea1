"""Running `gemel label`, and calling its routes as the page does."""

import hashlib
import json
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

POLL_SECONDS = 0.1  # more often, the asking would slow what is waited for


class Client:
    def __init__(self, address):
        self.address, url = address, httpx.URL(address)
        self.http = httpx.Client(
            base_url=url.copy_with(query=None), params=url.params, timeout=300, trust_env=False
        )

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def next_cards(self):
        return self.post("next")["cards"]

    def label(self, cards, names):
        """Return once the labels are confirmed."""
        values = {}
        for card, name in zip(cards, names, strict=True):
            id_ = hashlib.sha256(name.encode()).hexdigest()[:8]
            values |= {
                f"class:{id_}": name,
                card["key"]: {"classes": [id_], "drawn": card.get("drawn", "like")},
            }
        self.http.patch("decisions/labels", json=values).raise_for_status()

    def wait_for(self, part):
        """Return the state once its "model" or its "score" has all the labels."""
        while not (state := self.get("state"))[part]["isCurrent"]:
            if state["model"]["error"]:
                sys.exit(state["model"]["error"])
            if part == "score":
                self.get("score")  # tells the server that somebody is looking
            time.sleep(POLL_SECONDS)
        return state


@contextmanager
def start(*arguments):
    """Yield the command's process and its client."""
    command = [sys.executable, "-m", "gemel", "label", *map(str, arguments), "--no-browser", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield process, Client(json.loads(process.stdout.readline())["address"])
        finally:
            process.terminate()


def read_card(card):
    """Return the text of a card without its spacing, as the key by which to look up its true label."""
    return squeeze("".join(card["items"][0]["runs"]))


def squeeze(text):
    return "".join(text.split())[:1000]
