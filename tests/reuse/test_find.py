import subprocess
import sys

import pytest

import gemel
from gemel import GemelError, GemelWarning
from gemel.reuse import matches as kinds

LINE = "Sorrow is a thrifty tenant; joy a spendthrift guest."


def test_a_quotation_crosses_lines_and_elisions_and_is_one_match(books):
    quoted = (
        "the lantern of the drowned bell-ringer swings beneath the harbor, and in the weedy dark "
        "he tolls the herrings home"
    )
    found = [match for match in books.find(f"She said that {quoted}.") if match.source.file == "text 1"]
    assert [match.target.text for match in found if match.score > 0] == [quoted]
    source = found[0].source
    assert (source.line, source.end_line) == (6, 8)
    assert source.reference.endswith("Act 1, Scene 2 (Keeper)")
    assert books.play[source.start : source.end] == source.text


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
def test_each_change_is_found_and_named(books, quoted, changes):
    best = books.find(quoted)[0]
    assert (best.source.text, best.target.text, best.changes) == (LINE[:-1], quoted[:-1], changes)


def test_a_word_with_a_near_vector_is_a_semantic_substitution(books, tmp_path):
    vectors = tmp_path / "words.txt"
    vectors.write_text("3 2\ntenant 1 0\nlodger 1 0.1\nguest 0 1\n")
    uses = [f"{word} {number}." for word in ("Tenant", "Lodger") for number in range(8)]
    best = books.find(LINE.replace("tenant", "lodger"), *uses, model=vectors)[0]
    assert best.changes == (kinds.SEMANTIC,)


def test_a_stock_phrase_ranks_below_a_shorter_quotation(books):
    stock = [f"Then{n} at the very end of the long day so{n}." for n in range(30)]
    found = books.find(*stock, "A pocketful of swallows.", sources=["At the very end of the long day."])
    assert found[0].target.text == "A pocketful of swallows"
    assert all(match.score < 0 for match in found if "long day" in match.target.text)


def test_unrelated_books_give_counts_and_no_matches(books):
    found = gemel.find_reuse([books.play], [books.prose()], model=books.model)
    assert not found.matches
    assert found.counts["target words"] == 1200


def test_a_text_on_both_sides_never_matches_itself(books):
    novel = books.prose(LINE)
    found = gemel.find_reuse([books.play, novel], [novel], model=books.model).matches
    assert {match.source.file for match in found} == {"text 1"}


def test_the_background_marks_only_what_stands_in_it(books, tmp_path):
    bible = tmp_path / "bible.tsv"
    bible.write_text("id\ttext\nMAT.5.5\tBlessed are they, for the meek shall inherit the orchard.\n")
    found = books.find(LINE, "The meek shall inherit the orchard.", background=bible)[:2]
    assert {match.target.text[:6]: match.background for match in found} == {
        "Sorrow": None,
        "The me": "MAT.5.5",
    }


def test_a_query_needs_no_sources(books):
    novel = books.prose("To espresso or to latte, that is the question.")
    found = gemel.find_reuse(
        None, [novel], query="To be or not to be, that is the question", model=books.model
    )
    assert found.matches[0].target.text.endswith("latte, that is the question")


def test_a_query_finds_one_word_but_not_its_small_words_alone(books):
    def asked(query):
        return gemel.find_reuse(
            None, [books.prose("Alas, poor Yorick!")], query=query, model=books.model
        ).matches

    assert [(match.target.text, match.score > 0) for match in asked("Yorick")] == [("Yorick", True)]
    assert not asked("the purple giraffe of Peru")


def test_one_shared_word_is_no_match(books):
    assert not gemel.find_reuse(
        ["Go, fetch the wood."], ["Start the engine."], model=books.model, top=5
    ).matches


def test_a_source_that_repeats_itself_is_still_quoted_word_for_word(books):
    source, quoted = "學而時習之，不亦說乎？有朋自遠方來，不亦樂乎？", "有朋自遠方來，不亦樂乎"
    best = gemel.find_reuse([source], [f"他笑道：{quoted}！"], model=books.model).matches[0]
    assert (best.source.text, best.target.text, best.changes) == (quoted, quoted, ())


def test_each_use_of_a_keyword_is_a_match(books):
    with pytest.warns(GemelWarning, match="Yorick"):
        found = books.find(
            "Poor Grimbold!", LINE, "That was Grimbold's.", keywords=["grimbold", "Yorick"], top=1
        )
    assert sum("Grimbold" in match.target.text for match in found) == 2


def test_latin_verse_shares_two_inflected_words(books):
    filler = [f"Et nec {n}us cum sed atque {n}a." for n in ("alt", "magn", "long", "dur", "fer")] * 5
    source = " ".join([*filler, "Vīdit et horrentēs silvās per saxa ruentem.", *filler])
    target = "Iam quae siluis horrentibus errat."
    best = gemel.find_reuse([source], [target], model=books.model, top=1).matches[0]
    assert (best.source.text, best.target.text) == ("horrentēs silvās", "siluis horrentibus")


def test_the_rest_of_a_latin_sentence_decides_between_two_sources(books):
    filler = [f"Et nec {n}us cum sed atque {n}a." for n in ("alt", "magn", "long", "dur", "fer")] * 5
    sources = [
        "Rex coniugem laetus ad mensas vocat, horrentes silvas, donaque portat. ",
        " Venatores per saxa canesque apros agitant, horrentes silvas, donaque portat. ",
    ]
    target = "Siluis horrentibus iam tum quae nunc procul hinc ubi et in illo tempore aper venatur saxosus."
    best = gemel.find_reuse([" ".join(filler).join(sources)], [target], model=books.model, top=1).matches[0]
    assert best.source.before.endswith("agitant, ")


def test_threads_and_top_leave_the_order_alone(books, monkeypatch):
    monkeypatch.setattr("gemel.reuse.alignment.blocking.BLOCKS_AT_ONCE", 40)
    quoted = LINE, "I have sold my summer for a pocketful of swallows."
    assert books.find(*quoted, threads=2, top=2) == books.find(*quoted)[:2]


def test_it_pretrains_by_itself_and_without_pytorch():
    code = (
        f"import sys, gemel; found = gemel.find_reuse([{LINE!r}], ['So. ' + {LINE!r}], steps=2, threads=1);"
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
def test_wrong_settings_are_refused(books, settings, message):
    with pytest.raises(GemelError, match=message):
        books.find(**settings)
