import json

import pytest

from gemel import GemelError, GemelWarning
from gemel.data import DataSource, Reading, Schema, load_dataset, read_batches

AUTHORS = {"007": (("one post", "a second"), "bot"), "1e3": (("the third",), "human")}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")
    return folder


def xml(texts):
    documents = "".join(f"\n\t\t<document><![CDATA[{text}]]></document>" for text in texts)
    return f'<author lang="en">\n\t<documents>{documents}\n\t</documents>\n</author>'


FORMS = {
    "table": ({"a.csv": "User,text,label\n007,one post,\n1e3,the third,human\n007,a second,bot\n"}, "user"),
    "lists": (
        {"a.jsonl": "\n".join(json.dumps({"texts": texts, "label": y}) for texts, y in AUTHORS.values())},
        None,
    ),
    "files": ({f"{y}/{name}.txt": "\n".join(texts) for name, (texts, y) in AUTHORS.items()}, "file"),
    "folders": (
        {
            f"{y}/{name}/{at}.txt": text
            for name, (texts, y) in AUTHORS.items()
            for at, text in enumerate(texts)
        },
        "folder",
    ),
    "pan": (
        {f"{name}.xml": xml(texts) for name, (texts, _) in AUTHORS.items()}
        | {"truth.txt": "\ufeff1e3:::human\r\n\r\n007:::bot\r\n"},
        None,
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_sets(form, tmp_path):
    files, column = FORMS[form]
    folder, reading = write(tmp_path, files), Reading(set=column)
    path = folder if len(files) > 1 else folder / next(iter(files))
    data = load_dataset(path, reading=reading)
    (labels,) = data.labels.values()
    assert list(zip(map(tuple, data.rows()), labels, strict=True)) == list(AUTHORS.values())
    assert next(read_batches(path, reading)).rows() == data.rows()
    pile = DataSource.of(path, reading).load()
    sets = {
        text: pile.names[row] if pile.names else row for row in range(len(pile)) for text in pile.members(row)
    }
    assert sets["one post"] == sets["a second"] != sets["the third"]


def test_conflicting_labels_are_refused_by_name(tmp_path):
    write(tmp_path, {"a.csv": "user,text,label\nann,a b,x\nbo,c d,y\nann,e f,y\n"})
    with pytest.raises(GemelError, match=r"set 'ann' has the label 'x' in .*a.csv:2 but 'y' in .*a.csv:4"):
        load_dataset(tmp_path / "a.csv", reading=Reading(set="user"))


def test_pan_with_two_truths_and_an_unlabelled_author(tmp_path):
    files = {f"{name}.XML": xml([f"{name} says\nhi &amp; <b>"]) for name in "abc"}
    write(tmp_path, files | {"truth-train.txt": "a:::human:::female", "truth-dev.txt": "b:::bot:::bot"})
    train, test, unlabelled = load_dataset(tmp_path, split="split").split()
    assert train.labels == {"type": ["human"], "gender": ["female"]}
    assert test.labels == {"type": ["bot"], "gender": ["bot"]}
    assert unlabelled.rows() == [["c says\nhi &amp; <b>"]]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.xml": xml(["a b"])[:-5]}, "a.xml is not well-formed XML"),
        ({"a.xml": '<!DOCTYPE author [<!ENTITY e "&e;">]>' + xml(["a b"])}, "a.xml, line 1 declares"),
        ({"a.xml": xml(["a b"]), "truth.txt": "a human"}, "line 1 has no label"),
        ({"a.xml": xml(["a b"]), "truth.txt": "a:::bot\na:::human"}, "line 2 gives 'a' other labels"),
    ],
)
def test_broken_pan_files_are_named(files, message, tmp_path):
    with pytest.raises(GemelError, match=message):
        load_dataset(write(tmp_path, files))


def test_a_set_given_again_in_another_file_is_not_doubled(tmp_path):
    rows = "user,text,label\nann,a b,{0}\nann,a b,\nann,{1},\n"
    write(tmp_path, {"pile.csv": rows.format("", "c d"), "round.csv": rows.format("x", "e f")})
    data = load_dataset([tmp_path / "pile.csv", tmp_path / "round.csv"], reading=Reading(set="user"))
    assert data.rows() == [["a b", "a b", "c d", "e f"]]


def test_the_files_of_a_folder_may_repeat_a_text(tmp_path):
    write(tmp_path, {"bot/ann/1.txt": "a b", "bot/ann/2.txt": "a b"})
    assert load_dataset(tmp_path, reading=Reading(set="folder")).rows() == [["a b", "a b"]]


def test_a_remembered_set_by_file_makes_no_table_one_set_unannounced(tmp_path):
    write(tmp_path, {"ann.txt": "a b\nc d", "tables/all.csv": "user,text\nann,a b\nbo,c d\n"})
    reading = Reading(remembered=Schema(set="file"))
    assert next(read_batches(tmp_path / "ann.txt", reading)).rows() == [["a b", "c d"]]
    assert not next(read_batches(tmp_path / "tables/all.csv", reading)).is_sets
    with pytest.warns(GemelWarning, match="all.csv was read as one set"):
        assert next(read_batches(tmp_path / "tables", reading)).is_sets


def test_other_files_beside_authors_are_skipped(tmp_path):
    write(tmp_path, {"en/a.xml": xml(["a b"]), "en/README.txt": "Test data", "LICENCE": "Ask first"})
    with pytest.warns(GemelWarning, match="beside the authors' XML.*LICENCE.*README"):
        assert next(read_batches(tmp_path)).rows() == [["a b"]]
