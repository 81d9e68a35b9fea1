"""Both pages in Chromium."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from gemel.report.reuse import write_matches
from gemel.reuse.matches import Reuse
from gemel.review import Review


def ranks(page):
    return [int(rank.replace(",", "")) for rank in page.locator(".rank").all_inner_texts()]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_the_page_marks_changes_filters_and_charts(page, matches, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := write_matches(Reuse(matches), tmp_path).as_uri())
    first = page.locator(".match").first
    expect(first.locator(".target blockquote")).to_have_text("Well, to tea or not to tea at the café.")
    expect(first.locator(".altered")).to_have_text(["be", "be", "tea", "tea"])
    assert first.locator(".source").bounding_box()["y"] == first.locator(".target").bounding_box()["y"]
    assert requests == [address]

    page.get_by_label("Search").fill("SÉA of")
    assert ranks(page) == [2, 3]
    page.get_by_text("Clear the filters").click()
    page.get_by_label("Wording").select_option("Word for word")
    page.get_by_label("background").select_option("Hide these")
    page.reload()
    assert ranks(page) == [2, 3]
    page.get_by_text("Clear the filters").click()
    page.get_by_text("Who quotes what").click()
    expect(page.locator(".cell")).to_have_text(["3", "", "", "1"])
    page.get_by_title("Ode in Tale: 1 match").click()
    assert ranks(page) == [4]
    expect(page.locator(".tag.background")).to_have_text("also in Exodus")


def test_markup_stays_text_and_an_empty_result_says_so(page, match, tmp_path):
    text = "</script><script>document.title = 1</script> <!-- 😀 «so <b>be» {{ it }}"
    odd = match(text, text, files=("<img src=x>", "<i>"), background="<u>")
    page.goto(write_matches(Reuse((odd,)), tmp_path).as_uri())
    expect(page.locator(".source blockquote")).to_have_text(text.replace("«", "").replace("»", ""))
    page.get_by_text("Who quotes what").click()
    assert (page.locator("img, u").count(), page.title()) == (0, "Quotations and allusions")
    page.goto(write_matches(Reuse((), {"source words": 1234}), tmp_path / "none").as_uri())
    expect(page.get_by_text("No quotation was found")).to_be_visible()
    expect(page.get_by_text("1,234")).to_be_visible()


def test_thousands_of_matches_are_drawn_as_they_are_reached(page, matches, tmp_path):
    many = tuple(replace(matches[1], score=-rank) for rank in range(5000))
    page.goto(write_matches(Reuse((*many, matches[0])), tmp_path).as_uri())
    assert ranks(page) == list(range(1, 41))
    page.keyboard.press("End")
    expect(page.locator(".match")).to_have_count(80)
    page.get_by_label("Search").fill("to tea")
    assert ranks(page) == [5001]


def test_a_review_by_keyboard_survives_a_kill(page, served, found, matches):
    process, address = served(found)
    page.goto(address)
    progress, message = page.locator("#progress"), page.locator("#message")
    expect(progress).to_have_text("0 accepted · 0 rejected")
    press(page, "a", "r", "j", "a")
    expect(progress).to_have_text("2 accepted · 1 rejected")
    press(page, "u")
    expect(progress).to_have_text("1 accepted · 1 rejected")
    press(page, "ArrowUp", "n")
    page.keyboard.type("a rare <b>pun")
    with page.expect_response("**/decisions/*"):
        press(page, "Enter")

    process.kill()
    process.wait()
    held = [(each.verdict, each.note) for each in map(Review(found).decision, matches)]
    assert held == [("accepted", ""), ("rejected", ""), (None, "a rare <b>pun"), (None, "")]
    press(page, "r")
    expect(message).to_contain_text("Not saved")
    expect(progress).to_have_text("1 accepted · 1 rejected")

    served(found.rename(found.with_name("moved")), "--port", str(urlsplit(address).port))
    press(page, "r")
    expect(progress).to_have_text("1 accepted · 2 rejected")
    expect(message).to_be_hidden()
    page.reload()
    expect(page.locator(".current .rank")).to_have_text("4")
    page.locator("[name=verdict]").select_option("With a note")
    expect(page.get_by_label("Note", exact=True)).to_have_value("a rare <b>pun")
    with page.expect_download() as download:
        page.get_by_text("Export decisions").click()
    assert "rejected,a rare <b>pun" in Path(download.value.path()).read_text("utf-8")


def test_one_button_reranks_what_is_left(page, served, teachable):
    page.goto(served(teachable)[1])
    expect(page.locator(".current")).to_be_visible()
    page.get_by_text("Re-rank the rest").click()
    expect(page.locator("#message.failed")).to_contain_text("reject")
    press(page, "r")
    page.locator(".current").get_by_role("button", name="Reject").click()
    page.get_by_text("Re-rank the rest").click()
    expect(page.locator(".current .head")).to_contain_text("moved up 2")
    page.reload()
    expect(page.locator(".rank")).to_have_text(["5", "3", "4"])
