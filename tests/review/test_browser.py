"""Both pages in Chromium."""

import subprocess
import sys
import webbrowser
from dataclasses import replace
from pathlib import Path
from queue import Queue
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect

from gemel.report import write_matches
from gemel.reuse import Reuse
from gemel.review import Review


def ranks(page):
    return [int(rank.replace(",", "")) for rank in page.locator(".rank").all_inner_texts()]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(folder):
    review = Review(folder)
    return [(each.verdict, each.note) for each in map(review.decision, review.reuse.matches)]


def open_tab(window, address):
    page = window.new_page()
    page.goto(address)
    expect(page.locator(".current")).to_be_visible()
    return page


def expect_tally(page, accepted, rejected):
    expect(page.locator("#progress")).to_have_text(f"{accepted} accepted · {rejected} rejected")


def write_note(page, text):
    press(page, "n")
    page.keyboard.insert_text(text)
    press(page, "Enter")


@pytest.fixture
def tabs(window, served, found):
    address = served(found)
    return open_tab(window, address), open_tab(window, address)


def test_the_page_marks_changes_filters_and_charts(page, matches, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := write_matches(Reuse(matches), tmp_path).as_uri())
    first = page.locator(".match").first
    expect(first.locator(".target blockquote")).to_have_text("Well, to tea or not to tea at the café.")
    expect(first.locator(".altered")).to_have_text(["be", "be", "tea", "tea"])
    assert first.locator(".source").bounding_box()["y"] == first.locator(".target").bounding_box()["y"]
    assert requests == [address]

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


def test_search_finds_words_in_any_order_and_numbers_whole(page, matches, match, tmp_path):
    def cited(source, target, text):
        found = match("«So be it»", text, files=("hamlet", "ulysses"))
        passages = replace(found.source, reference=source), replace(found.target, reference=target)
        return replace(found, source=passages[0], target=passages[1])

    first = cited("Hamlet, Act 3, Scene 2", "Ulysses, 1", "«So be it», we remem-\nber. 今日は雨が降る")
    tenth = cited("Hamlet, Act 1, Scene 3", "Ulysses, 10", "«So be it», I said.")
    page.goto(write_matches(Reuse((*matches, first, tenth)), tmp_path).as_uri())
    expected = {
        "troubles SÉA": [2, 3],
        "swam troub": [2],
        '"troubles sea"': [],
        "“troubles it was”": [3],
        "Ulysses, 1": [5],
        "said ulysses 10": [6],
        "act 3": [5],
        "Hamlet 1.3": [6],
        "hamlet I": [6],
        "remember 雨": [5],
    }
    for query, found in expected.items():
        page.get_by_label("Search").fill(query)
        assert ranks(page) == found, query


@pytest.mark.parametrize("is_review", [False, True], ids=["static", "review"])
def test_score_chart_back_printing_and_theme(page, served, matches, tmp_path, is_review):
    many = [replace(matches[1], score=49.5 - rank) for rank in range(100)]
    (found := Reuse((*many, replace(matches[3], score=-60)))).save(tmp_path / "found")
    page.goto(served(tmp_path / "found") if is_review else write_matches(found, tmp_path).as_uri())
    count = page.locator("#count")
    expect(count).to_have_text("101 matches")
    expect(page.locator("#score-help")).to_contain_text("Above 0 it is likelier than not")
    page.get_by_label("Score above").press_sequentially("-10")
    expect(count).to_have_text("60 of 101 matches")
    page.get_by_text("Who quotes what").click()
    expect(page.locator(".cell")).to_have_text(["50"])
    page.locator(".cell button").click()
    expect(count).to_have_text("50 of 101 matches")

    page.evaluate("addEventListener('beforeprint', () => (window.printed = matches.children.length))")
    page.pdf(page_ranges="1")
    assert (page.evaluate("printed"), len(ranks(page))) == (50, 40)

    page.go_back()
    expect(page.locator("#chart")).to_be_visible()
    page.go_back()
    expect(page.locator("#list")).to_be_visible()
    page.go_back()
    expect(count).to_have_text("101 matches")
    page.go_forward()
    expect(page.get_by_label("Score above")).to_have_value("-10")

    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 22)")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.emulate_media(media="print")
    expect(page.locator(".match").first).to_have_css("background-color", "rgb(255, 255, 255)")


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


def test_many_matches_are_drawn_as_they_are_reached(page, matches, tmp_path):
    many = tuple(replace(matches[1], score=-rank) for rank in range(1200))
    page.goto(write_matches(Reuse((*many, matches[0])), tmp_path).as_uri())
    assert ranks(page) == list(range(1, 41))
    page.keyboard.press("End")
    expect(page.locator(".match")).to_have_count(80)
    page.get_by_label("Search").fill("to tea")
    assert ranks(page) == [1201]


def test_a_review_by_keyboard_survives_a_kill(window, served, found):
    command = [sys.executable, "-m", "gemel", "review", str(found), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            page = open_tab(window, address := process.stdout.readline().strip())
            press(page, "a", "r", "j", "a")
            expect_tally(page, 2, 1)
            press(page, "u", "ArrowUp")
            write_note(page, "a rare <b>pun")
            expect(page.locator(".unsaved")).to_have_count(0)
        finally:
            process.kill()
    assert saved(found) == [("accepted", ""), ("rejected", ""), (None, "a rare <b>pun"), (None, "")]
    press(page, "r")
    expect(page.locator("#message")).to_contain_text("Not saved")
    expect_tally(page, 1, 1)

    open_tab(window, served(found.rename(found.with_name("moved")), urlsplit(address).port))
    expect_tally(page, 1, 2)
    expect(page.locator("#message")).to_be_hidden()
    page.reload()
    expect(page.locator(".current .rank")).to_have_text("4")
    page.locator("[name=verdict]").select_option("With a note")
    expect(page.get_by_label("Note", exact=True)).to_have_value("a rare <b>pun")
    with page.expect_download() as download:
        page.get_by_text("Export decisions").click()
    assert "rejected,a rare <b>pun" in Path(download.value.path()).read_text("utf-8")
    assert "token" not in download.value.url


def test_the_token_is_in_no_command_line_and_no_cookie(page, served, found, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", (opened := Queue()).put)
    token = served(found, browser=True).partition("token=")[2]
    argument = opened.get(timeout=60)
    assert token not in argument
    assert (
        sys.platform == "win32"
        or not Path(url2pathname(urlsplit(argument).path)).parent.stat().st_mode & 0o77
    )
    page.goto(argument)
    expect_tally(page, 0, 0)
    assert page.context.cookies() == []


def test_undo_belongs_to_its_tab_and_tabs_catch_up(tabs, found):
    one, two = tabs
    press(one, "a")
    press(two, "j", "r")
    expect_tally(one, 1, 1)
    one.reload()
    expect_tally(one, 1, 1)
    press(one, "u", "u")
    expect(one.locator("#message")).to_contain_text("nothing to undo")
    expect_tally(two, 0, 1)

    press(one, "j", "a")
    expect_tally(one, 1, 0)
    press(two, "u")
    expect(two.locator("#message")).to_contain_text("Not undone")
    assert saved(found)[:2] == [(None, ""), ("accepted", "")]


def test_a_stale_tab_replaces_nothing_that_it_has_not_shown(tabs, found):
    fresh, stale = tabs
    stale.route("**/state?*", lambda route: route.fulfill(status=204))
    write_note(fresh, "theirs")
    press(fresh, "a", "a")
    expect_tally(fresh, 2, 0)
    press(stale, "r", "a", "u")
    expect(stale.locator("#message")).to_contain_text("another tab")
    expect(stale.locator(".match.unsaved")).to_contain_text(["Not saved: rejected. What is saved: accepted."])
    assert saved(found)[:2] == [("accepted", "theirs"), ("accepted", "")]
    stale.get_by_text("Save mine").click()
    expect_tally(stale, 1, 1)
    assert saved(found)[0] == ("rejected", "theirs")


def test_a_note_that_changes_while_one_is_typed_is_not_replaced(tabs, found):
    one, two = tabs
    press(two, "n")
    two.keyboard.insert_text("mine")
    write_note(one, "theirs")
    press(one, "a")
    expect_tally(two, 1, 0)
    press(two, "Enter")
    expect(two.locator(".current .notice")).to_contain_text("What is saved: the note “theirs”")
    expect(two.locator(".current textarea")).to_have_value("mine")
    two.get_by_text("Drop mine").click()
    expect(two.locator(".current textarea")).to_have_value("theirs")
    assert saved(found)[0] == ("accepted", "theirs")


def test_a_note_is_marked_until_it_is_saved(window, served, found):
    page = open_tab(window, served(found))
    page.route("**/decisions/*", lambda route: route.abort())
    page.on("dialog", lambda dialog: dialog.accept())
    write_note(page, "a pun")
    expect(page.locator(".current .notice")).to_contain_text("Not saved")
    page.reload()
    expect(page.locator("textarea.unsaved")).to_have_value("a pun")
    expect(page.locator("#message")).to_contain_text("Not saved: 1 change")
    page.unroute("**/decisions/*")
    expect(page.locator(".unsaved")).to_have_count(0)
    assert saved(found)[0] == (None, "a pun")


def test_nothing_is_decided_unseen(window, served, match, tmp_path):
    Reuse(tuple(match(f"«So be it» {row}", "«So be it»") for row in range(30))).save(
        folder := tmp_path / "many"
    )
    page = open_tab(window, served(folder))
    press(page, *"j" * 10)
    page.locator(".current").get_by_role("button", name="Accept").dblclick(delay=50)
    page.evaluate("scrollBy(0, document.querySelector('.current').getBoundingClientRect().bottom - 30)")
    press(page, "a", "r")  # the first only brings the card out from behind the header
    expect_tally(page, 1, 1)
    assert [verdict for verdict, _ in saved(folder)[10:13]] == ["accepted", "rejected", None]


def test_reranking_orders_what_is_left_until_a_new_search(window, served, teachable, matches):
    page = open_tab(window, served(teachable))
    page.get_by_text("Re-rank the rest").click()
    expect(page.locator("#message.failed")).to_contain_text("reject")
    press(page, "r")
    page.locator(".current").get_by_role("button", name="Reject").click()
    page.get_by_text("Re-rank the rest").click()
    expect(page.locator(".current .head")).to_contain_text("moved up 2")
    page.reload()
    expect(page.locator(".rank")).to_have_text(["5", "3", "4"])

    earlier = Reuse.load(teachable)
    replace(earlier, matches=(matches[0], *earlier.matches)).save(teachable)
    expect(page.locator(".rank")).to_have_text(["1", "4", "5", "6"])
    expect_tally(page, 0, 2)
