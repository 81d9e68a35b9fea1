import bz2
import gzip
import io
import lzma
import tarfile

import pytest

from gemel.data import Reading, read_texts
from gemel.data.archives import BLOCK_BYTES
from gemel.errors import GemelError, GemelWarning

UNTIDY = "text,label\r\nun café très bon,pos\r\n\r\n,\r\nIt’s 5 € too dear,neg\r\n"


@pytest.mark.parametrize(
    ("encoding", "guessed"),
    [
        ("utf-8", None),
        ("utf-8-sig", None),
        ("utf-16", None),
        ("utf-32", None),
        ("cp1252", "cp1252"),
        ("utf-16-le", "utf-16-le"),
        ("utf-16-be", "utf-16-be"),
    ],
)
def test_encodings_marks_and_blank_rows_give_the_clean_result(write, load, notices, encoding, guessed):
    assert load(write("a.csv", UNTIDY, encoding)) == [
        ("un café très bon", "pos"),
        ("It’s 5 € too dear", "neg"),
    ]
    assert [guessed in notice for notice in notices] == ([True] if guessed else [])


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "¿Qué pasó? La niña no está aquí, señor. Não há informação."),
        ("cp1252", "Die Größe der Straße überrascht – „schön“, sagte er."),
        ("mac_roman", "Un café très bon à Noël, mais l’hôtel était fermé."),
        ("mac_roman", "¿Qué pasó? La niña no está aquí, señor."),
        ("mac_roman", "I don’t know why it’s “pending”."),
        ("cp850", "Schöne Grüße aus München."),
        ("cp1251", "Очень хороший фильм, всем советую посмотреть его вечером с друзьями."),
        ("cp1250", "Książka była świetna, chociaż zakończenie mogło być dłuższe i mniej smutne."),
        ("cp1250", "Příliš mnoho lidí čeká před divadlem, protože představení ještě nezačalo."),
        ("cp1254", "Bu film gerçekten çok güzeldi, arkadaşlarımla birlikte yeniden izleyeceğim."),
        ("cp932", "今日は雨が降るので、家で映画を見ることにしました。とても面白かったです。"),
        ("gb18030", "这家酒店的服务非常好，房间也很干净，我们下次还会再来这里住。"),
        ("cp949", "이 영화는 정말 재미있었고 배우들의 연기도 아주 좋았습니다."),
    ],
)
def test_legacy_encodings_are_guessed_and_reported(write, encoding, text):
    with pytest.warns(GemelWarning, match="--encoding"):
        assert list(read_texts(write("a.txt", text + "\n", encoding))) == [text]


def test_pound_signs_that_were_once_garbled_stay_western(write, reading):
    lines = [text.format(n) for n in range(20) for text in ("Win å£{}00", "Will ÌÏ be in by {}", "It‰Û÷s {}")]
    assert list(read_texts(write("a.txt", "\n".join(lines), "cp1252"), reading())) == lines


def test_a_folders_short_files_get_one_guess(write, reading, tmp_path):
    words = ["这家酒店", "服务很好", "房间干净", "下次再来", "位置一般", "早餐不错", "隔音差", "失望", "满意"]
    for number, word in enumerate(words):
        write(f"{number:02}/a.txt", word, "gb18030")
    write("x.txt", "déjà vu")
    write("y.txt", "déjà lu", "utf-16")
    assert list(read_texts(tmp_path, reading())) == [*words, "déjà vu", "déjà lu"]


@pytest.mark.parametrize(
    "text", ["é", "BM café", "+AGE- ~{ab~} é", "<meta charset=koi8-r>é", "\x1b[1mé", "a\ufffd"]
)
def test_valid_utf8_is_never_taken_for_anything_else(write, reading, notices, text):
    assert (list(read_texts(write("a.txt", text), reading())), notices) == ([text], [])


def test_a_named_encoding_overrides_the_guess(write, reading, notices):
    assert list(read_texts(write("a.txt", "café", "cp850"), reading(encoding="cp850"))) == ["café"]
    assert notices == []
    with pytest.raises(GemelError, match="'klingon' is unknown"):
        Reading(encoding="klingon")


def test_a_first_accent_far_into_the_file(write, reading):
    path = write("a.txt", ("plain " * 200 + "\n") * 1000 + "un café très bon", "cp1252")
    assert list(read_texts(path, reading()))[-1] == "un café très bon"


@pytest.mark.parametrize("sound_lines", [2, 600])
def test_undecodable_bytes_name_file_and_line(write, sound_lines):
    path = write("a.txt", ("café " * 200 + "\n").encode() * sound_lines + b"bad \xff\n")
    with pytest.raises(GemelError, match=rf"a\.txt, line {sound_lines + 1}: .*--encoding"):
        list(read_texts(path))


def test_a_block_may_end_inside_a_character_or_a_line_end(write):
    first, second = "a" * (BLOCK_BYTES - 1) + "é", "b" * (BLOCK_BYTES - 4)
    path = write("a.txt", f"{first}\r\n{second}\r\nc\u2028d")
    assert list(read_texts(path, Reading(document="file"))) == [f"{first}\n{second}\nc\u2028d"]


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_whole_and_cut(write, ending, module):
    packed = module.compress(b"text,label\ngood,pos\n")
    assert list(read_texts(write(f"A.CSV.{ending}", packed))) == ["good"]
    with pytest.raises(GemelError, match="complete"):
        list(read_texts(write(f"cut.csv.{ending}", packed[:-9])))


def test_a_tar_archive_must_be_unpacked(write, tmp_path):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(write("a.txt", "hello"), "a.txt")
    with pytest.raises(GemelError, match="unpack it first"):
        list(read_texts(tmp_path / "a.tar.gz"))


@pytest.mark.parametrize(
    "content",
    [
        b"one\ntwo\n",
        b"id,text\n1,one\n2,two\n",
        b'{"text": "one"}\n{"text": "two"}\n',
        b'[\n {\n  "text": "one"\n },\n {"text": "two"}]',
        gzip.compress(
            b"__label__a one\n__label__b two\n", mtime=0
        ),  # parallel workers must name the case alike
    ],
)
def test_standard_input_is_known_by_its_content(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert list(read_texts("-")) == ["one", "two"]
