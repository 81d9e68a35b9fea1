import subprocess
import sys

import pytest

import gemel
from gemel import GemelError, GemelWarning
from gemel.reuse import matches as kinds

LINE = "Sorrow is a thrifty tenant; joy a spendthrift guest."


def test_a_quotation_crosses_lines_and_elisions_and_is_one_match(shelf):
    quoted = (
        "the lantern of the drowned bell-ringer swings beneath the harbor, and in the weedy dark "
        "he tolls the herrings home"
    )
    found = [match for match in shelf.find(f"She said that {quoted}.") if match.source.file == "text 1"]
    assert [match.target.text for match in found if match.score > 0] == [quoted]
    source = found[0].source
    assert (source.line, source.end_line) == (6, 8)
    assert source.reference.endswith("Act 1, Scene 2 (Keeper)")
    assert shelf.play[source.start : source.end] == source.text


@pytest.mark.parametrize(
    ("quoted", "changes"),
    [
        (LINE, ()),
        ("Sorrow is a very thrifty tenant; joy a spendthrift guest.", (kinds.INSERTION,)),
        ("Sorrow is a tenant; joy a spendthrift guest.", (kinds.DELETION,)),
        ("Sorrow is a thrifty plumber; joy a spendthrift guest.", (kinds.SUBSTITUTION,)),
        ("Sorrowe is a thriftie tenant; ioy a spendthrift guest.", (kinds.GRAMMATICAL,)),
        ("Sorrow was a thrifty tenant; joy a spendthrift guest.", (kinds.GRAMMATICAL,)),
        ("Joy a spendthrift guest; sorrow is a thrifty tenant.", (kinds.REORDERING,)),
        ("Sorrow is a thrifty, thrifty tenant; joy a spendthrift guest.", (kinds.REPETITION,)),
    ],
)
def test_each_change_is_found_and_named(shelf, quoted, changes):
    best = shelf.find(quoted)[0]
    assert (best.source.text, best.target.text, best.changes) == (LINE[:-1], quoted[:-1], changes)


def test_a_word_with_a_near_vector_is_a_semantic_substitution(shelf, tmp_path):
    vectors = tmp_path / "words.txt"
    vectors.write_text("3 2\ntenant 1 0\nlodger 1 0.1\nguest 0 1\n")
    uses = [f"{word} {number}." for word in ("Tenant", "Lodger") for number in range(8)]
    best = shelf.find(LINE.replace("tenant", "lodger"), *uses, model=vectors)[0]
    assert best.changes == (kinds.SEMANTIC,)


def test_a_stock_phrase_ranks_below_a_shorter_quotation(shelf):
    stock = [f"Then{n} at the very end of the long day so{n}." for n in range(30)]
    found = shelf.find(*stock, "A pocketful of swallows.", sources=["At the very end of the long day."])
    assert found[0].target.text == "A pocketful of swallows"
    assert all(match.score < 0 for match in found if "long day" in match.target.text)


def test_unrelated_books_give_counts_and_no_matches(shelf):
    found = gemel.find_reuse([shelf.play], [shelf.prose()], model=shelf.model)
    assert not found.matches
    assert found.counts["target words"] == 3600


def test_a_text_on_both_sides_never_matches_itself(shelf):
    novel = shelf.prose(LINE)
    found = gemel.find_reuse([shelf.play, novel], [novel], model=shelf.model).matches
    assert {match.source.file for match in found} == {"text 1"}


def test_the_background_marks_only_what_stands_in_it(shelf, tmp_path):
    bible = tmp_path / "bible.tsv"
    bible.write_text("id\ttext\nMAT.5.5\tBlessed are they, for the meek shall inherit the orchard.\n")
    found = shelf.find(LINE, "The meek shall inherit the orchard.", background=bible)[:2]
    assert {match.target.text[:6]: match.background for match in found} == {
        "Sorrow": None,
        "The me": "MAT.5.5",
    }


def test_a_query_needs_no_sources(shelf):
    novel = shelf.prose("To espresso or to latte, that is the question.")
    found = gemel.find_reuse(
        None, [novel], query="To be or not to be, that is the question", model=shelf.model
    )
    assert found.matches[0].target.text.endswith("latte, that is the question")


def test_a_query_finds_one_word_but_not_its_small_words_alone(shelf):
    def asked(query):
        return gemel.find_reuse(
            None, [shelf.prose("Alas, poor Yorick!")], query=query, model=shelf.model
        ).matches

    assert [(match.target.text, match.score > 0) for match in asked("Yorick")] == [("Yorick", True)]
    assert not asked("the purple giraffe of Peru")


def test_one_shared_word_is_no_match(shelf):
    assert not gemel.find_reuse(
        ["Go, fetch the wood."], ["Start the engine."], model=shelf.model, top=5
    ).matches


def test_a_source_that_repeats_itself_is_still_quoted_word_for_word(shelf):
    source, quoted = "學而時習之，不亦說乎？有朋自遠方來，不亦樂乎？", "有朋自遠方來，不亦樂乎"
    best = gemel.find_reuse([source], [f"他笑道：{quoted}！"], model=shelf.model).matches[0]
    assert (best.source.text, best.target.text, best.changes) == (quoted, quoted, ())


def test_each_use_of_a_keyword_is_a_match(shelf):
    with pytest.warns(GemelWarning, match="Yorick"):
        found = shelf.find(
            "Poor Grimbold!", LINE, "That was Grimbold's.", keywords=["grimbold", "Yorick"], top=1
        )
    assert sum("Grimbold" in match.target.text for match in found) == 2


def test_latin_verse_shares_two_inflected_words(shelf):
    filler = [f"Et nec {n}us cum sed atque {n}a." for n in ("alt", "magn", "long", "dur", "fer")] * 5
    source = " ".join([*filler, "Vīdit et horrentēs silvās per saxa ruentem.", *filler])
    target = "Iam quae siluis horrentibus errat."
    best = gemel.find_reuse([source], [target], model=shelf.model, top=1).matches[0]
    assert (best.source.text, best.target.text) == ("horrentēs silvās", "siluis horrentibus")


def test_chinese_needs_no_spaces(shelf):
    found = gemel.find_reuse(
        ["学而时习之，不亦说乎？"], ["他常说学而时习之的道理。"], model=shelf.model, top=1
    )
    assert found.matches[0].target.text == "学而时习之"


def test_threads_and_top_leave_the_order_alone(shelf, monkeypatch):
    monkeypatch.setattr("gemel.reuse.alignment.candidates.BLOCKS_AT_ONCE", 100)
    quoted = LINE, "I have sold my summer for a pocketful of swallows."
    assert shelf.find(*quoted, threads=2, top=2) == shelf.find(*quoted)[:2]


def test_it_pretrains_by_itself_and_without_pytorch():
    code = (
        f"import sys, gemel; found = gemel.find_reuse([{LINE!r}], ['So. ' + {LINE!r}], threads=1);"
        "print(len(found.matches), found.model.recipe.name, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "1",
        "quotations",
        "False",
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pipeline": "best"}, "no pipeline"),
        ({"top": 0}, "top"),
        ({"query": "?!"}, "no word"),
        ({"keywords": "Yorick"}, "list of words"),
        ({"query": "thrifty tenant", "pipeline": "dissertation"}, "5 words"),
    ],
)
def test_wrong_settings_are_refused(shelf, settings, message):
    with pytest.raises(GemelError, match=message):
        shelf.find(**settings)
