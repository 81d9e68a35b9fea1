"""How quick `gemel label` is on a pile of 100,000 short texts with 500 labels in 20 classes. Needs Linux.

The texts are sentences of the Newsgroups posts. Keys are pressed in Chromium, five a second, so the model
is always refitting.
"""

import re
import shutil
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness.arguments import Parser
from benchmarks.harness.data import read_labelled
from benchmarks.harness.tables import print_machine, print_table
from benchmarks.labelling.client import read_card, squeeze, start
from gemel.storage.tables import write_table

TEXTS, LABELS, REFITS, KEYS, KEY_SECONDS = 100_000, 500, 20, 150, 0.2
# Notes the time from each key until the frame after the one that shows another text.
STOPWATCH = """() => {
  window.times = [];
  const read = () => document.querySelector(".stage .text")?.textContent;
  addEventListener("keydown", ({ timeStamp }) => {
    const old = read();
    const look = () => read() && read() !== old
      ? setTimeout(() => times.push(performance.now() - timeStamp))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, true);
}"""


def read_sentences(data):
    """Return each sentence with its group."""
    posts = (post for split in ("train", "test") for post in read_labelled(data, f"newsgroups-{split}"))
    sentences = (
        (sentence, post["label"])
        for post in posts
        for sentence in re.split(r"(?<=[.?!]) ", " ".join(post["text"].split()))
        if 30 <= len(sentence) <= 280
    )
    return dict(list({squeeze(text).casefold(): (text, label) for text, label in sentences}.values())[:TEXTS])


def read_peak(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e9


def label(client, truth, count):
    while count:
        cards = client.next_cards()[:count]
        client.label(cards, [truth[read_card(card)] for card in cards])
        count -= len(cards)


def time_refit(client, truth):
    """Return the seconds from sending a label until the model has it. A score may be under way."""
    card = client.next_cards()[0]
    time.sleep(0.5)
    began = time.perf_counter()
    client.label([card], [truth[read_card(card)]])
    client.wait_for("model")
    return time.perf_counter() - began


def time_keys(address):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{address}#label")
        page.wait_for_selector(".stage")
        page.evaluate(STOPWATCH)
        for number in range(KEYS):
            page.keyboard.press(str(1 + number % 9))
            time.sleep(KEY_SECONDS)
        page.wait_for_selector("#saved .done")
        return page.evaluate("times")


def main():
    args = Parser(__doc__).parse()
    sentences, folder = read_sentences(args.data), args.cache / "labelling"
    truth, pile, first = (
        {squeeze(text): label for text, label in sentences.items()},
        folder / "pile.csv",
        folder / "first",
    )
    if not (first / "peak").exists():
        write_table(pile, ["text"], zip(sentences))
        with start(pile, "-o", first) as (process, client):
            client.wait_for("model")
            client.get("topics")
            label(client, truth, LABELS - client.get("state")["labelled"])
            (first / "peak").write_text(str(read_peak(process)))
    shutil.rmtree(work := folder / "work", ignore_errors=True)
    shutil.copytree(first, work)
    began = time.perf_counter()
    with start(pile, "-o", work) as (process, client):
        client.next_cards()
        opened, state = time.perf_counter() - began, client.wait_for("model")
        ready = time.perf_counter() - began
        refits = [time_refit(client, truth) for _ in range(REFITS)]
        keys, labelled = time_keys(client.address), client.get("state")["labelled"]
        client.get("topics")
        for source in ("words", "meaning"):
            client.post("listing", source=source, query="engine oil")
        peak = read_peak(process)
    print_machine()
    rows = [
        [
            "Key to next item: median, 95th percentile",
            f"{np.median(keys):.0f} ms, {np.quantile(keys, 0.95):.0f} ms",
        ],
        ["Keys that met no item", LABELS + REFITS + KEYS - labelled],
        ["Label to a model that has it: median, slowest", f"{np.median(refits):.2f} s, {max(refits):.2f} s"],
        ["Reopening: to the first item, to the model", f"{opened:.1f} s, {ready:.1f} s"],
        ["Memory: first run, reopened", f"{float((first / 'peak').read_text()):.2f} GB, {peak:.2f} GB"],
    ]
    print_table(f"{state['pile']['size']:,} texts, {len(state['counts'])} classes", ["What", "Figure"], rows)


if __name__ == "__main__":
    main()
