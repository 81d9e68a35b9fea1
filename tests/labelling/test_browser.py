"""The page's main paths, in Chromium."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import gemel
from gemel.labelling import NONE, serve

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")

HOSTILE = "<img src=x onerror=alert(1)> שלום"


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def test_from_topics_to_a_saved_classifier(page, serving, work, pile, truth):
    page.goto(serving(serve, work))
    page.locator(".topic").first.click()
    page.locator(".tile").nth(1).click()
    page.keyboard.type("ant\n")
    saved(page)
    assert list(work.labels.values()) == ["ant"] * 11
    page.get_by_role("button", name="Undo").click()
    saved(page)
    assert work.classes == []

    page.get_by_role("link", name="Explore").click()
    for topic, name in ((0, "ant"), (1, "bee")):
        page.get_by_role("searchbox").fill(pile.topics[topic][0])
        page.keyboard.press("Enter")
        expect(page.locator(".tile mark").first).to_have_text(pile.topics[topic][0])
        page.keyboard.type(f"{name}\n")
    expect(page.locator("#model")).to_contain_text("has learned from")
    page.get_by_role("link", name="Label", exact=True).click()
    for _ in range(3):
        is_random = page.locator(".why .tag").inner_text() == "Drawn at random"
        assert (page.locator(".stage mark, .panel .chance, .panel .best").count() == 0) == is_random
        page.keyboard.press(
            {"ant": "1", "bee": "2"}.get(truth[page.locator(".stage .text").inner_text()], "0")
        )
    saved(page)
    assert all(label in (truth[work.pile.data.items[row]], NONE) for row, label in work.labels.items())
    assert work.score().random == 1

    page.get_by_role("link", name="Save").click()
    page.get_by_role("button", name="Save the classifier").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="predictions.csv").click()
    assert download.value.path().read_bytes() == (work.folder / "predictions.csv").read_bytes()
    with page.expect_popup() as report:
        page.get_by_role("link", name="Open the report").click()
    report.value.get_by_role("link", name="worst mistakes").click()
    expect(report.value.locator("h1")).to_be_visible()


def test_text_stays_text_and_no_change_is_lost_or_overwritten(page, serving, opened, write):
    work = opened(write(["text"], [[f"{HOSTILE} {number}"] for number in range(4)]))
    page.goto(serving(serve, work) + "#label")
    first = page.locator(".stage .text").inner_text()
    page.route("**/decisions/*", lambda route: route.abort())
    page.get_by_role("textbox").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("Not saved: 1 change")
    work.label(row := work.pile.data.items.index(first), "theirs")
    page.unroute("**/decisions/*")
    expect(page.locator("#message")).to_contain_text("is “theirs” there")
    page.get_by_role("button", name="Use mine").click()
    saved(page)
    assert (work.labels, page.locator("img").count()) == ({row: HOSTILE}, 0)

    page.get_by_role("link", name="Classes").click()
    page.get_by_role("button", name="Rename theirs").click()
    page.keyboard.type("ours\n")
    page.get_by_role("button", name=f"Merge {HOSTILE}").click()
    page.get_by_role("button", name="Merge", exact=True).click()
    saved(page)
    assert work.labels == {row: "ours"}
    page.keyboard.press("Control+z")
    saved(page)
    assert work.labels == {row: HOSTILE}
    page.get_by_role("button", name="Delete").first.dblclick()
    saved(page)
    assert len(work.classes) == 1


def test_check_marks_a_lapsed_doubt_and_a_guess_of_none_is_offered_once(page, serving, work, truth):
    for each in work.suggest(48):
        work.label(each, "ant" if truth[each.item] == "ant" else NONE)
    slip = next(each for each in work.suggest(24) if each.prediction == NONE)
    work.label(slip, "ant")
    page.goto(serving(serve, work) + "#check")
    doubt = page.locator(".doubts article", has_text=slip.item)
    expect(doubt).to_be_visible()
    expect(doubt).not_to_contain_text("No longer doubted")
    work.label(slip, NONE)
    expect(doubt).to_contain_text("No longer doubted")

    work.label([row for row, text in enumerate(work.pile.data.items) if truth[text] == "ant"], "ant")
    page.get_by_role("link", name="Label", exact=True).click()
    expect(page.locator(".panel .best")).to_have_attribute("title", NONE)
    expect(page.get_by_role("button", name="none of these")).to_have_count(1)


def test_an_image_is_shown_in_the_models_crop_and_range(page, serving, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for level in range(1, 5):
        Image.fromarray(np.pad(np.full((16, 32), 1000 * level, np.uint16), (0, 32))).save(
            folder / f"{level}.png"
        )
    model = gemel.pretrain(
        folder, steps=1, threads=1, options={"crop": "0,0,32,16", "filters": 4, "width": 4}
    )
    page.goto(serving(serve, gemel.Labelling(folder, tmp_path / "work", model=model, threads=1)) + "#label")
    shown = page.locator(".stage img")
    box, level = shown.bounding_box(), int(shown.get_attribute("alt")[-5])
    pixels = np.asarray(Image.open(io.BytesIO(page.request.get(shown.evaluate("each => each.src")).body())))
    assert box["width"] / box["height"] == pytest.approx(2, 0.02)
    assert np.ptp(pixels) == 0 and pixels.max() == pytest.approx(255 * (level - 1) / 3, abs=20)
