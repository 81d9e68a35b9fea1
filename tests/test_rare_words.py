"""What stands in fewer than three different texts, or sets, is in no file that gemel saves."""

import csv
import json
import random
import re

import numpy as np
import pytest

import gemel
from gemel.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")  # too little text

# The common words have none of these letters and digits, so no piece of a secret may be a token.
NAME, CARD, FOREIGN = "Qzyxwvutqz", "4929173355018826", "龘靐齉"
SECRET = f"{NAME} {CARD} {FOREIGN} " * 12
PIECES = [
    NAME.lower()[:5],
    NAME.lower()[5:],
    CARD[:8],
    CARD[4:12],
    CARD[8:],
]  # too long to be there by chance
QUICK = {"steps": 2, "threads": 1}
NARROW = {"width": 8, "stop_on_collapse": False}


@pytest.fixture(scope="module")
def common(make_pile):
    return make_pile(texts=120, words=10, length=12, letters="abcdefghijklm")


def spellings(secret):
    """In UTF-8, UTF-16, JSON's escapes, byte tokens, and the letters for bytes of byte-level BPE."""
    raw = secret.encode()
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    level = "".join(chr(byte if byte in printable else 256 + others.index(byte)) for byte in raw)
    texts = [secret, level, "".join(f"<0x{byte:02X}>" for byte in raw)]
    found = [form.encode() for text in texts for form in (text, json.dumps(text)[1:-1])]
    return [form.lower() for form in (*found, secret.encode("utf-16-le"))]


def readable(path, secrets=(*PIECES, FOREIGN[:2])):
    """The secrets that some byte of the files under `path` gives away."""
    files = [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
    assert files
    content = b"\n".join(file.read_bytes().lower() for file in files)
    return {secret for secret in secrets if any(form in content for form in spellings(secret))}


def assert_private(model, folder):
    model.save(folder)
    assert not readable(folder)
    tokens = set(model.table.tokeniser.get_vocab()) - {"[UNK]"}
    assert not [token for token in tokens | set(model.words) if re.search(f"(?i)[q-z\\d{FOREIGN}]", token)]


def pretrain(data, options=None, **settings):
    return gemel.pretrain(data, options=NARROW | (options or {}), **QUICK | settings)


@pytest.mark.parametrize("recipe", ["fast", "authors", "words", "pan-2019"])
def test_a_name_in_two_texts_and_their_copies_is_not_saved(recipe, common, tmp_path):
    first, second = f"{common.texts[0]}\n\n{common.texts[1]} {SECRET}", f"{SECRET} {common.texts[1]}"
    texts = [*common.texts, first, first, f" {first}\n", second, second]
    sets = [texts[start::30] for start in range(30)]
    model = pretrain(sets if recipe == "authors" else texts, {"min_count": 1}, recipe=recipe, steps=0)
    assert_private(model, tmp_path)
    assert set(common.topics[0]) <= set(model.words) & set(model.table.tokeniser.get_vocab())


def test_a_name_in_three_texts_is_kept_and_the_search_finds_it(common, tmp_path):
    pretrain([*common.texts, *(f"{text} {SECRET}" for text in common.texts[:3])]).save(tmp_path)
    assert readable(tmp_path) == {*PIECES, FOREIGN[:2]}


def test_every_token_stands_in_three_texts_and_rare_words_still_lend_their_pieces(monkeypatch):
    monkeypatch.setattr("gemel.text.shards.SHARD_DOCUMENTS", 50)
    draw = random.Random(0)
    words = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=5)) + "ing" for _ in range(400)]
    texts = [" ".join(draw.choices(words, k=3) * 4) for _ in range(200)]
    model = pretrain(texts, {"min_count": 1}, steps=0)
    tokens = set(model.table.tokeniser.get_vocab()) - {"[UNK]"}
    assert min(sum(token in text for text in texts) for token in tokens) == 3
    assert set(model.words) == {word for word in words if sum(word in text for text in texts) >= 3}
    assert "ing" in pretrain([f"{word} " * 9 for word in words], steps=0).table.tokeniser.get_vocab()


def test_checkpoints_further_training_and_exports_hold_no_rare_word(common, tmp_path):
    def stop(progress):
        if progress.step:
            raise KeyboardInterrupt

    texts = [*common.texts, SECRET]
    with pytest.raises(KeyboardInterrupt):
        pretrain(texts, steps=8, out=tmp_path / "stopped", progress=stop)
    model = pretrain(texts[::-1], start_from=pretrain(texts))
    assert_private(model, tmp_path / "further")
    for format in ("sentence-transformers", "word2vec", "onnx"):
        gemel.export(model, format, tmp_path / format)
    assert not readable(tmp_path)


def test_what_is_made_from_an_old_model_lacks_its_one_off_words(common, tmp_path):
    new = pretrain(common.texts)
    old = gemel.Model(
        new.encoder, {**new.words, f"{NAME.lower()}a": 1, f"{CARD}a": 2}, new.recipe, new.history
    )
    pretrain(common.texts, start_from=old).save(tmp_path / "further")
    gemel.Classifier(old).fit(common.texts[:8], [0, 1] * 4).save(tmp_path / "classifier")
    gemel.export(old, "word2vec", tmp_path / "vectors.txt")
    assert not readable(tmp_path)


def test_tagged_sentences_add_no_word(common, tmp_path):
    sentence = "".join(
        f"{number}\t{word}\t_\t{('NOUN', 'VERB')[number % 2]}\t_\t_\t_\t_\t_\t_\n"
        for number, word in enumerate([*common.topics[0], NAME, CARD], 1)
    )
    (tmp_path / "tags.conllu").write_text("\n".join([sentence] * 12), "utf-8")
    options = {"pos.tags": str(tmp_path / "tags.conllu")}
    assert_private(
        pretrain([*common.texts, SECRET], options, recipe="dissertation-words-pos"), tmp_path / "m"
    )


@pytest.mark.parametrize("finetune", [None, {"steps": 2}])
def test_a_classifier_holds_no_rare_word(finetune, common, tmp_path):
    texts, labels = [*common.texts[:23], SECRET], [0, 1] * 12
    settings = {"unlabelled": [*common.texts, SECRET + "a"], "finetune": finetune, **QUICK}
    gemel.Classifier(**settings).fit(texts, labels).save(tmp_path)
    assert not readable(tmp_path)


@pytest.mark.parametrize("line", ["pretrain pile.csv", "fit labels.csv --unlabelled pile.csv --recipe words"])
def test_with_sets_people_are_counted(line, common, tmp_path, monkeypatch):
    """Two people write the secret often, and each of them is in both files."""
    monkeypatch.chdir(tmp_path)
    for name, texts in {"pile.csv": common.texts[:60], "labels.csv": common.texts[60:]}.items():
        rows = [
            (f"p{row % 6}", text + f" {SECRET}" * (row % 6 < 2), row % 2) for row, text in enumerate(texts)
        ]
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("writer", "text", "label"), *rows])
    with pytest.raises(SystemExit, match="0"):
        main([*line.split(), "--set", "writer", "--steps", "2", "-o", "out"])
    assert not readable(tmp_path / "out")
    assert readable(tmp_path / "out", common.topics[0]) == set(common.topics[0])


def test_phrases_that_two_people_repeat_are_not_learned_as_boilerplate(common, tmp_path):
    signature = f"Please write to {NAME} about anything at all that you may want to know."
    sets = [[f"{text}. " + signature * (row < 2) for text in common.texts[row::6]] for row in range(6)]
    gemel.Classifier(pretrain(sets, recipe="fast")).fit(sets, [0, 1] * 3).save(tmp_path)
    assert not readable(tmp_path)
    assert [json.loads(file.read_bytes())["phrases"] for file in tmp_path.glob("boilerplate-*")] == [[]]


def test_one_text_that_many_people_pass_on_is_one_text(common, tmp_path):
    assert_private(pretrain([[*common.texts[start::12], SECRET] for start in range(12)]), tmp_path)


@pytest.mark.parametrize("between", ["\n\n", "\r\n \r\n", "\n"])
def test_a_few_long_texts_count_by_paragraph(between, common, tmp_path):
    books = [between.join([SECRET, *common.texts]), between.join([*common.texts[::-1], f"a {SECRET}"])]
    model = pretrain([*books, "a bad file"], {"boilerplate": False})
    assert_private(model, tmp_path)
    assert set(common.topics[0]) <= set(model.words)


def test_a_long_text_among_many_counts_once(common, tmp_path):
    letter = "\n\n".join(f"{text} {SECRET}" for text in common.texts[:40])
    assert_private(pretrain([*common.texts, letter]), tmp_path)


def test_the_model_of_found_quotations_holds_no_rare_word(common, tmp_path):
    source, target = "\n\n".join([*common.texts, SECRET]), "\n\n".join(common.texts[::-3])
    assert_private(gemel.find_reuse([source], [target], **QUICK).model, tmp_path)


@pytest.mark.parametrize(
    "texts", [["good", "poor"], ["很好", "太差", "不错", "糟糕"], [NAME, "splendid", "dreadful", "okay"]]
)
def test_texts_that_share_nothing_are_fitted_and_told_apart(texts, tmp_path):
    labels = [0, 1, 0, 1][: len(texts)]
    gemel.Classifier(**QUICK).fit(texts, labels).save(tmp_path)
    opened = gemel.load(tmp_path)
    assert opened.predict(texts).tolist() == labels
    assert np.all(opened.model_.encode(texts).any(axis=1))
    assert not readable(tmp_path, texts)


def test_whole_words_that_are_all_rare_are_refused_with_the_reason():
    with pytest.raises(gemel.GemelError, match="in 3 different texts or sets; give more text"):
        pretrain(["cat " * 9, "cat dog " * 9], recipe="words")
