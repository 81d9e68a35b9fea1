"""Labels and classes, and what they survive."""

import os
import shutil

import numpy as np
import pytest

import gemel
from gemel import GemelError
from gemel.labelling import NONE

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")


def by_item(work):
    return {work.pile.data.items[row]: label for row, label in work.labels.items()}


def test_labels_survive_a_moved_folder_and_a_pile_that_changed(work, opened, write, texts, tmp_path):
    work.label([0, 1], "ant")
    work.label(2, NONE)
    (tmp_path / "work").rename(tmp_path / "moved")
    changed = ["a new one", *reversed(texts[1:]), texts[1].upper(), " "]
    assert by_item(opened(write(["text"], zip(changed), "other.csv"), "moved")) == {
        texts[1]: "ant",
        texts[2]: NONE,
    }
    assert opened(tmp_path / "pile.csv", "moved").labels == {0: "ant", 1: "ant", 2: NONE}


def test_classes_are_renamed_merged_and_deleted(work):
    for row, name in enumerate(("ant", "bee", "Cat", "cat.")):
        work.label(row, name)
    work.rename("ant", "emmet")
    work.rename("bee", "CAT")
    work.label(4, "ant")
    assert work.labels == {0: "emmet", 1: "CAT", 2: "CAT", 3: "CAT", 4: "ant"}
    work.delete("cat")
    assert (work.classes, work.labels) == (["emmet", "ant"], {0: "emmet", 4: "ant"})
    for change, message in (
        (lambda: work.rename("ant", " "), "cannot be called"),
        (lambda: work.rename("fly", "gnat"), "no class 'fly'"),
        (lambda: work.label(120, "ant"), "no row 120"),
    ):
        with pytest.raises(GemelError, match=message):
            change()
    work.label(5, {"ant", "emmet"})
    assert work.labels == {0: {"emmet"}, 4: {"ant"}, 5: {"ant", "emmet"}}


def test_undoing_a_new_class_keeps_it_if_another_tab_has_used_it(work):
    first = {"class:1": "ant", work.pile.keys[0]: {"classes": ["1"]}}
    work.store.change(first)
    work.label(1, "ant")
    work.store.change(dict.fromkeys(first), seen=first)
    assert work.labels == {1: "ant"}


def test_labels_in_the_file_are_followed_until_they_are_changed_here(opened, write, texts):
    def reopen(*labels):
        return opened(write(["text", "category"], zip(texts, [*labels, "", ""], strict=False)))

    work = reopen("ant", "ant", "bee", "cat")
    work.label(1, "dog")
    work.rename("bee", "wasp")
    work.delete("cat")
    assert reopen("fly", "fly", "bee", "cat", "bee").labels == {0: "fly", 1: "dog", 2: "wasp", 4: "wasp"}
    path = work.folder.with_name("pile.csv")
    with pytest.raises(GemelError, match="labels for the column 'category'"):
        opened(path, label="mood")
    assert opened(path, "anew", label="mood").labels == opened(path, "anew").labels == {}


def test_an_emptied_cell_removes_the_label_that_came_from_it(opened, write, texts):
    def reopen(*labels):
        return opened(write(["text", "label"], zip(texts, labels, strict=False)))

    reopen("ant", "ant", "bee").label(1, "dog")
    assert opened(write(["text"], zip(texts))).labels == {0: "ant", 1: "dog", 2: "bee"}
    with pytest.warns(gemel.GemelWarning, match=r"is empty now \(1\)"):
        assert reopen("", "", "bee").labels == {1: "dog", 2: "bee"}
    with pytest.warns(gemel.GemelWarning, match=r"is empty now \(1\)"):
        assert reopen("", "", "").labels == {1: "dog"}
    assert reopen("ant", "ant", "bee").labels == {0: "ant", 1: "dog", 2: "bee"}


def test_only_some_files_need_have_labels_and_a_set_may_lie_in_several(opened, write, texts):
    labelled = write(
        ["user", "text", "label"], [("ann", texts[0], "a;b"), ("bo", texts[1], "[]")], "some.csv"
    )
    paths = [labelled, write(["user", "text"], [("ann", texts[2]), ("cy", texts[3])])]
    assert opened(paths, set="user", tags="label").labels == {0: {"a", "b"}, 1: set()}


def test_a_set_keeps_its_label_as_it_grows_but_not_by_its_name(opened, write, texts):
    def reopen(posts):
        return opened(write(["user", "text"], posts), set="user")

    reopen([(f"u{at // 4}", text) for at, text in enumerate(texts[:12])]).label([0, 1], "ant")
    grown = [
        *(("renamed", text) for text in texts[:4] + texts[20:26]),
        *(("u1", text) for text in texts[30:34]),
    ]
    assert reopen(grown).labels == {0: "ant"}


def test_images_are_known_by_their_content(tmp_path):
    from PIL import Image

    for number, name in enumerate(("cats/a.png", "dogs/b.png", "c.png")):
        (path := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full((8, 8), number, np.uint8)).save(path)
    gemel.Labelling(tmp_path / "photos", tmp_path / "work", reading=gemel.Reading(label="folder"))
    shutil.move(tmp_path / "photos" / "dogs" / "b.png", tmp_path / "photos" / "z.png")
    work = gemel.Labelling(shutil.move(tmp_path / "photos", tmp_path / "moved"), tmp_path / "work")
    assert {item.source.name: label for item, label in by_item(work).items()} == {
        "a.png": "cats",
        "z.png": "dogs",
    }


def test_the_folder_is_private_holds_no_row_and_takes_no_strangers_place(work, opened, texts, tmp_path):
    work.label(range(10), "ant")
    assert os.name == "nt" or work.folder.stat().st_mode & 0o077 == 0
    assert not any(texts[0][:8].encode() in file.read_bytes() for file in work.folder.iterdir())
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").touch()
    with pytest.raises(GemelError, match="did not write"):
        opened(tmp_path / "pile.csv", "mine")
    with pytest.raises(GemelError, match="holds labels"):
        gemel.load(work.folder)


def test_the_model_is_pretrained_once_and_again_for_a_pile_that_is_mostly_new(write, pile, tmp_path):
    def documents(start, end):
        path = write(["text"], zip(pile.texts[start:end]))
        return gemel.Labelling(path, tmp_path / "work", steps=1, threads=1).model().history.documents

    assert [documents(0, 40), documents(0, 60), documents(30, 80)] == [40, 40, 50]
