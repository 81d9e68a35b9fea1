import random

import pytest

from gemel.text.boilerplate import Boilerplate
from tests.text.dressing import STYLES, dress

EVERY_RULE = Boilerplate(rules=("markup", "replies", "signatures"))


def messages(count):
    generator = random.Random(0)
    words = ["".join(generator.choices("bdfgklmnprstaeiou", k=5)) for _ in range(600)]
    return [" ".join(generator.choices(words, k=8)).capitalize() + "." for _ in range(count)]


@pytest.mark.parametrize("style", STYLES)
def test_unseen_dressed_texts_come_back_clean(style):
    clean = messages(260)
    dressed = dress(clean, style, seed=0)
    boilerplate = Boilerplate.fit(dressed[:200])
    for message, text in zip(clean[200:], dressed[200:], strict=True):
        stripped = boilerplate.strip(text)
        assert stripped == message or stripped.removeprefix(message).split()[:2] == ["Submitted", "by"]
        assert len(stripped.split()) <= 12


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p>a < b, I <3 it, <url> and a <b and c> d</p>", "a < b, I <3 it, <url> and a <b and c> d"),
        ("<style>p{x:1}</style><!-- c -->fish &amp; <b>ch</b>ips<br>twice", "fish & chips\ntwice"),
        ("&lt;p&gt;lost card&lt;/p&gt;", "lost card"),
        ('<div class="gmail_quote"><div>old</div>older</div>new', "new"),
        ("<blockquote>old<blockquote>older</blockquote>old</blockquote>new", "new"),
        ("new<br>&gt; old", "new"),
        ("> From: A\n> Sent: today\nyes\n> second question\nno", "yes\n\nno"),
        ("On 3/4/2024 I paid. On Fri, 5 Apr 2024, Ada wrote: > old", "On 3/4/2024 I paid."),
        ("new\nLe 3 mai 2024 à 10:15, Ada a écrit :\nold", "new"),
        ("new\n3.5.2024 Ada kirjoitti:\n> old", "new"),
        ("new\nAda Ito wrote:\nold", "new"),
        ("Is it new? > It is old", "Is it new?"),
        ("From: ada@example.com\nDate: today\nSubject: fees\n\nHi Mei,\nwhy?", "fees\nwhy?"),
        ("lost card\nThanks,\nAda\nP.S. and my PIN", "lost card\n\nP.S. and my PIN"),
    ],
)
def test_rules(text, expected):
    assert EVERY_RULE.strip(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "On 3 May 2024 I wrote: where is it?",
        "I tried Settings > Cards -- no luck",
        "It came.\nThanks!\nNow the app is down",
        "> nothing but a quotation",
        "Hello,",
        "<br>",
        "",
    ],
)
def test_the_message_itself_stays(text):
    assert EVERY_RULE.strip(text) == text


@pytest.mark.parametrize(
    "texts",
    [
        [],
        ["", " "],
        ["invoice paid"] * 95 + ["server down"] * 5,
        [f"I would like to know {message}" for message in messages(100)],
        [f"{message}\nhttps://example.com/{number}" for number, message in enumerate(messages(100))],
        [*messages(99), "<p>one page</p>\n> and one quotation"],
    ],
)
def test_ordinary_texts_switch_nothing_on(texts):
    assert Boilerplate.fit(texts) == Boilerplate()
    assert not Boilerplate()


@pytest.mark.parametrize("style", STYLES)
def test_a_recurring_message_is_not_boilerplate(style):
    clean = ["invoice paid"] * 95 + ["server down"] * 5
    dressed = dress(clean, style, seed=0)
    boilerplate = Boilerplate.fit(dressed)
    assert all(message in boilerplate.strip(text) for message, text in zip(clean, dressed, strict=True))


def test_a_common_word_beside_a_disclaimer_stays():
    clean = [f"{message} {['card', 'loan'][number % 2]}" for number, message in enumerate(messages(60))]
    dressed = [f"{message} this note is meant only for the person it names" for message in clean]
    assert list(map(Boilerplate.fit(dressed).strip, dressed)) == clean


def test_phrases_are_learned_in_a_script_without_spaces():
    characters = [chr(0x4E00 + offset) for offset in range(300)]
    clean = ["".join(random.Random(seed).choices(characters, k=20)) for seed in range(60)]
    dressed = [f"{message}本邮件含有保密信息，仅限指定收件人使用。" for message in clean]
    assert list(map(Boilerplate.fit(dressed).strip, dressed)) == clean


def test_saved_form_holds_no_text_and_ignores_order():
    dressed = dress(messages(100), "helpdesk", seed=0)
    boilerplate = Boilerplate.fit(dressed)
    saved = boilerplate.model_dump_json()
    assert boilerplate
    assert Boilerplate.model_validate_json(saved) == boilerplate
    assert Boilerplate.fit(dressed[::-1]).model_dump_json() == saved
    assert "confidential" not in saved
