"""Takes the README's picture of `gemel label`, on invented messages. Run it from the repository's root."""

import random
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.labelling.client import read_card, squeeze, start

THINGS = [
    "kettle",
    "desk lamp",
    "rucksack",
    "coffee grinder",
    "tent",
    "radio",
    "toaster",
    "bicycle pump",
    "blender",
]
OPENINGS = ("Hello, I ordered a {} last week.", "This is about my new {}.", "I bought the {} as a present.")
ENDINGS = ("Could you look into it?", "What should I do now?", "Please let me know.", "Thanks in advance.")
MESSAGES = {
    "late delivery": (
        "The parcel still has not arrived;The courier never came;The tracking page shows no change",
        "I have waited ten days;it was due on Monday;nobody knows where the parcel is",
    ),
    "damaged": (
        "It arrived with a cracked handle;The box was crushed;One side is badly scratched",
        "a piece has broken off;it rattles when I lift it;there is a dent in it too",
    ),
    "billing": (
        "My card was charged twice;The invoice shows the wrong price;The discount is missing from the bill",
        "the extra payment has not come back;my bank confirms the amount;the receipt says otherwise",
    ),
    "return": (
        "I have changed my mind;The colour is not what I wanted;It is smaller than I thought",
        "I would like to send it back;I need a return label;I hope to exchange it",
    ),
    "praise": (
        "It works beautifully;Your staff were very kind;The quality is excellent",
        "I will gladly order again;I have told all my friends;I could not be happier",
    ),
}


def invent(draw):
    name = draw.choice(list(MESSAGES))
    first, second = (draw.choice(each.split(";")) for each in MESSAGES[name])
    if draw.random() < 0.4:  # some say two things, and have the class of either
        second = draw.choice(MESSAGES[other := draw.choice(list(MESSAGES))][1].split(";"))
        name = draw.choice((name, other))
    opening = draw.choice(OPENINGS).format(draw.choice(THINGS))
    return f"{opening} {first}, and {second}. {draw.choice(ENDINGS)}", name


def main():
    draw = random.Random(0)
    messages = dict(invent(draw) for _ in range(2000))
    truth = {squeeze(text): name for text, name in messages.items()}
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        (pile := Path(scratch, "messages.txt")).write_text("\n".join(messages))
        with start(pile, "-o", Path(scratch, "work"), "--steps", 100, "--threads", 1) as (_, client):
            for _ in range(6):
                client.wait_for("model")
                cards = client.next_cards()[:8]
                client.label(cards, [truth[read_card(card)] for card in cards])
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1180, "height": 560}, device_scale_factor=1.5)
            page.goto(client.address)
            for _ in range(3):
                page.keyboard.type(truth[squeeze(page.inner_text(".stage .text"))] + "\n")
            page.wait_for_selector("#saved .done")
            client.wait_for("score")
            page.wait_for_timeout(1500)
            page.screenshot(path=Path(__file__).with_name("labelling.png"))


if __name__ == "__main__":
    main()
