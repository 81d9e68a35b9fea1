import subprocess
import sys

import pandas as pd
import pytest

from gemel.data import DataSource, as_dataset, read_texts
from gemel.errors import GemelError

PROSE = "one\ntwo\n\nthree\n"


@pytest.mark.parametrize(
    ("document", "in_folder", "named"),
    [
        ("auto", ["one\ntwo\n\nthree"], ["one", "two", "three"]),
        ("file", ["one\ntwo\n\nthree"], ["one\ntwo\n\nthree"]),
        ("line", ["one", "two", "three"], ["one", "two", "three"]),
        ("paragraph", ["one\ntwo", "three"], ["one\ntwo", "three"]),
    ],
)
def test_what_one_document_is(write, reading, document, in_folder, named):
    path = write("pile/a.txt", PROSE)
    assert list(read_texts(path.parent, reading(document=document))) == in_folder
    assert list(read_texts(str(path), reading(document=document))) == named


def test_a_doubtful_layout_is_pointed_out(write, reading, notices):
    list(read_texts(write("pile/a.txt", "a short review\n" * 300).parent, reading()))
    list(read_texts(write("book.txt", (("word " * 14 + "\n") * 5 + "\n") * 50), reading()))
    assert "--document line" in notices[0]
    assert "--document paragraph" in notices[1]


def test_a_folder_is_read_in_order_without_what_is_no_text(write, reading, notices, tmp_path):
    write("b/deep/c.jsonl", '{"body": "third"}\n')
    write("b/a.csv", "id,text\n1,second\n")
    write("a.md", "Review, part one\nfirst, of all")
    write("c.txt", "__label__x fourth\n")
    write("sizes.csv", "width,height\n1,2\n")
    write("picture.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1")
    for name in (".DS_Store", "Thumbs.db", ".git/config", "__MACOSX/a.txt", "~$a.xlsx"):
        write(name, "ignored")
    texts = list(read_texts(tmp_path, reading()))
    assert texts == ["Review, part one\nfirst, of all", "second", "third", "fourth"]
    assert "picture.png" in notices[0]
    assert "sizes.csv" in notices[1]


def test_a_folder_gives_few_notices(write, reading, notices, tmp_path):
    for number in range(20):
        write(f"{number}.txt", "un café", "cp1252")
    assert list(read_texts(tmp_path, reading())) == ["un café"] * 20
    assert len(notices) == 6
    assert "(15)" in notices[-1]


def test_records_without_the_text_key_are_counted(write, reading, notices):
    assert list(read_texts(write("a.jsonl", '{"text": "a"}\n{"txt": "b"}\n'), reading())) == ["a"]
    assert "line 2" in notices[0]


def test_python_objects(write, reading):
    texts = ["one", "two"]
    frame = pd.DataFrame({"id": [1, 2], "review": texts})
    for data in (texts, iter(texts), pd.Series(texts, index=[5, 9]), frame, frame.to_dict("records")):
        assert list(read_texts(data)) == texts
    assert list(read_texts(["zero", write("a.txt", "one\ntwo"), " "])) == ["zero", *texts]
    assert list(read_texts(frame, reading(text=("id", "review")))) == ["1\n\none", "2\n\ntwo"]


def test_a_generator_is_streamed():
    assert next(read_texts(iter(lambda: "again and again", None))) == "again and again"


def test_patterns_are_expanded(write, tmp_path):
    write("b.txt", "two"), write("a.txt", "one")
    assert list(read_texts(tmp_path / "*.txt")) == ["one", "two"]


def test_mistakes_fail_at_the_call(write, tmp_path):
    for data in (tmp_path / "missing", ["text"] * 500 + [tmp_path / "missing"], ""):
        with pytest.raises(GemelError, match="no file or folder"):
            read_texts(data)
    with pytest.raises(GemelError, match="Path"):
        read_texts([str(write("a.txt", "one"))])


def test_importing_is_cheap():
    heavy = "{'pandas', 'pyarrow', 'python_calamine', 'charset_normalizer'}"
    subprocess.run(
        [sys.executable, "-c", f"import sys, gemel.data; assert not {heavy} & set(sys.modules)"], check=True
    )


def test_a_source_can_be_read_again_unless_a_generator_feeds_it(write):
    source = DataSource.of([write("a.txt", "one\ntwo"), "three"])
    assert source.is_reiterable
    assert list(source.texts()) == list(source.texts()) == ["one", "two", "three"]
    assert not (DataSource.of(iter(["one"])) + as_dataset(["two"])).is_reiterable


def test_copies_and_sets_are_left_out(write, reading):
    pile = write("a.csv", "user,text\nann,one\nbo,A  Copy\nbo,two\ncy,three\n")
    test = DataSource.of(write("b.csv", "user,text\nann,a copy\n"), reading(set="user")).load()
    counts = []
    source = DataSource.of(pile, reading(set="user")).without(test, counts.append) + as_dataset(["four"])
    assert (list(source.texts()), counts) == (["two", "three", "four"], [2])


def test_the_cache_key_follows_all_that_shapes_the_rows(write, reading):
    path, extra = write("a.txt", "one"), as_dataset(["two"])
    source = DataSource.of(path)
    sources = [source, source + extra, source + as_dataset(["three"]), source.without(extra)]
    keys = [each.cache_key() for each in (*sources, DataSource.of(path, reading(document="file")))]
    assert all(files == [path] for files, _ in keys)
    assert len({digest for _, digest in keys}) == len(keys)
    assert DataSource.of(path, reading()).cache_key() == source.cache_key()
    assert DataSource.of([path, "two"]).cache_key() is DataSource.of(extra).cache_key() is None
