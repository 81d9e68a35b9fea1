import pytest

FOLGER = """The Gate
by A Playwright
Folger Shakespeare Library
Created on some day

Characters in the Play
======================
ANNE, a porter
FIRST LORD

ACT 1
=====

Scene 2
=======
[Enter Anne
and a Lord.]

ANNE  Who knocks
so late? [She rises.] Speak.

FIRST LORD, [aside]
A friend.

PROLOGUE
We beg your patience.

ANNE and FIRST LORD  Amen.\t[They exit.]

EPILOGUE
========

ANNE
Good night.
"""
SPEECHES = [("Anne", "Who knocks so late?"), ("Tom", "A friend to you."), ("Anne", "Come in, then.")]
SPEECHES.append(("Tom", "I thank you for it."))


def test_only_what_is_spoken_is_matched(opened):
    book = opened("gate.txt", FOLGER)
    scene = "The Gate, Act 1, Scene 2"
    assert book.cited == [
        (f"{scene} (Anne)", "Who knocks so late?"),
        (f"{scene} (Anne)", "Speak."),
        (f"{scene} (First Lord)", "A friend."),
        (f"{scene} (Prologue)", "We beg your patience."),
        (f"{scene} (Anne and First Lord)", "Amen."),
        ("The Gate, Epilogue (Anne)", "Good night."),
    ]
    assert book.runs_on == [False, True, True, True, True, False]


@pytest.mark.parametrize(
    "layout",
    ["{loud}\n{speech}", "{loud}.\n{speech}", "{name}.\n{speech}", "{loud}: {speech}", "_{name}._ {speech}"],
)
@pytest.mark.parametrize("heading", ["ACT 2. SCENE 1.", "Actus Secundus.\n\nScaena Prima."])
def test_editions_name_their_speakers_in_many_ways(opened, layout, heading):
    speeches = (layout.format(name=name, loud=name.upper(), speech=speech) for name, speech in SPEECHES)
    book = opened("play.txt", "\n\n".join([heading, "Enter Anne with a light.", *speeches, "Exeunt."]))
    assert book.cited == [(f"play, Act 2, Scene 1 ({name})", speech) for name, speech in SPEECHES]


def test_a_novel_keeps_its_brackets_and_its_little_dialogue(opened):
    text = "It was [so she said] late.\n\nNobody came to it.\n\nANNE: Who knocks?\n\nThen it was all over."
    assert opened("novel.txt", text).texts == text.split("\n\n")
