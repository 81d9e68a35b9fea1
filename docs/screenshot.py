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
ENDINGS = ("Order {}.", "Reference {}.", "Customer number {}.")
MESSAGES = {  # how each may begin, and go on
    "late delivery": (
        "My {} still has not arrived;The courier never came with the {};Tracking has shown nothing for my {}",
        "I have waited ten days;it was due on Monday;nobody knows where the parcel is;we need it soon",
    ),
    "damaged": (
        "The {} came with a cracked handle;Somebody crushed the box of my {};One side of the {} is scratched",
        "a piece has broken off;it rattles when I lift it;there is a dent in it too;the seal was torn",
    ),
    "billing": (
        "You charged my card twice for the {};The invoice for my {} is wrong;No discount came off the {}",
        "the extra payment is not back;my bank confirms the amount;the receipt says otherwise",
    ),
    "return": (
        "I have changed my mind about the {};This {} is the wrong colour for us;We were given a second {}",
        "I would like to send it back;please email a return label;I hope to exchange it;it is unused",
    ),
    "praise": (
        "Our new {} works beautifully;Your staff helped me choose a fine {};What an excellent {} this is",
        "I will gladly order again;I have told all my friends;we could not be happier;thank you so much",
    ),
}


def invent(draw):
    name = draw.choice(list(MESSAGES))
    first, second = (draw.choice(each.split(";")) for each in MESSAGES[name])
    ending = draw.choice(ENDINGS).format(draw.randrange(10_000, 99_999))
    return f"{first.format(draw.choice(THINGS))}, and {second}. {ending}", name


def main():
    draw = random.Random(0)
    messages = dict(invent(draw) for _ in range(1200))
    truth = {squeeze(text): name for text, name in messages.items()}
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        (pile := Path(scratch, "messages.txt")).write_text("\n".join(messages))
        with start(pile, "-o", Path(scratch, "work"), "--steps", 100, "--threads", 1) as (_, client):
            for _ in range(3):
                client.wait_for("model")
                cards = client.next_cards()[:8]
                client.label(cards, [truth[read_card(card)] for card in cards])
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1180, "height": 560}, device_scale_factor=1.5)
            page.goto(client.address)
            for number in range(40):  # until the history is full, and no short word is marked
                page.keyboard.type(truth[squeeze(page.inner_text(".stage .text"))] + "\n")
                marked = page.locator("mark").all_inner_texts()
                if number >= 2 and len(marked) > 1 and min(map(len, marked)) > 4:
                    break
            page.wait_for_selector("#saved .done")
            client.wait_for("score")
            page.wait_for_timeout(1500)
            page.screenshot(path=Path(__file__).with_name("labelling.png"))


if __name__ == "__main__":
    main()
