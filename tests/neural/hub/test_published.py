"""`published=`: a downloaded model beside the pretrained one."""

import csv
import os
import pickle
import shutil
import socket
import stat
import sys

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

import gemel
from gemel import Classifier, GemelError
from gemel.evaluation import Examples, assess
from gemel.neural.quantisation import quantise
from gemel.published import ENGLISH, IMAGES, MULTILINGUAL, choose_published, open_published

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")  # too little text

IN_ENGLISH = [
    "My card was swallowed by the machine",
    "@help pls refund https://t.co/xkqz",
    "Where is it?",
    "42",
]
LABELS = list("abcd") * 4


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMEL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "vectors"


@pytest.fixture
def encoded():
    """How many texts, pieces or images each pass of a published network has read."""
    counts = []

    def count(module, _, outputs):
        if isinstance(module, transformers.BertModel | transformers.ViTModel):
            counts.append(len(outputs.last_hidden_state))

    with torch.nn.modules.module.register_module_forward_hook(count):
        yield counts


@pytest.mark.parametrize(
    "foreign",
    ["Meine Karte funktioniert leider nicht", "no puedo entrar en mi cuenta", "我的卡坏了", "บัตรหาย"],
)
def test_auto_is_multilingual_once_a_fair_share_is_not_english(foreign):
    assert choose_published("auto", "text", [foreign]) == MULTILINGUAL
    assert choose_published("auto", "text", IN_ENGLISH * 800 + [foreign] * 800) == MULTILINGUAL
    assert choose_published("auto", "text", IN_ENGLISH * 10 + [foreign]) == ENGLISH
    page = f"<html><head><style>{'body {color: black} ' * 40}</style></head><p>{foreign}</p></html>"
    assert choose_published("auto", "text", [page]) == MULTILINGUAL
    assert choose_published("auto", "image") == IMAGES


def test_int8_is_close_and_no_row_affects_another():
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(40, 24), torch.nn.Linear(24, 8, bias=False))
    rows = torch.randn(6, 40) * torch.tensor([0, 1e-3, 1, 1, 30, 1e3])[:, None]
    exact, quick = network.requires_grad_(False)(rows), quantise(network)
    assert 0 < ((quick(rows) - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.03
    assert torch.equal(quick(rows[2:3]), quick(rows)[2:3])


def test_vectors_are_the_models_own_whatever_the_batch_and_threads(published, pile, tmp_path, monkeypatch):
    texts = ["", *(text[: 9 * (1 + row % 30)] for row, text in enumerate(pile.texts[:400]))]
    reports, threads = [], torch.get_num_threads()
    together = open_published(published, 2, reports.append).encoder.encode(texts)
    assert_allclose(together, gemel.load(published).encoder.encode(texts), atol=0.01)
    assert len(reports) > 1 and reports[-1].fraction == 1 and torch.get_num_threads() == threads
    monkeypatch.setenv("GEMEL_CACHE", str(tmp_path / "empty"))
    alone = open_published(published, 1).encoder
    assert_allclose([alone.encode([text])[0] for text in texts[:8]], together[:8], atol=1e-4)


def test_a_pickle_does_not_grow_with_use(published, pile):
    model = open_published(published)
    size, vectors = len(pickle.dumps(model)), model.encode(pile.texts[:3])
    pickled = pickle.dumps(model)
    assert b"Int8" not in pickled and len(pickled) < 1.05 * size
    assert_allclose(pickle.loads(pickled).encode(pile.texts[:3]), vectors)


def test_of_a_long_text_only_the_ends_are_read(published, pile):
    start, end = " ".join(pile.texts[:5]), " ".join(pile.texts[5:10])
    texts = [f"{start} {pile.texts[10]} {end}", f"{start} {end}", f"{start} {start}"]
    model = open_published(published)
    vectors, parts = model.encode(texts), model.encode_parts(texts[0])
    assert_allclose(vectors[0], vectors[1], atol=1e-4)
    assert not np.allclose(vectors[0], vectors[2], atol=1e-4)
    assert parts.vectors[[0, 160, -1]].any(axis=1).tolist() == [True, False, True]


def test_a_refit_encodes_nothing_and_the_cache_is_private(published, pile, pile_model, cache, encoded):
    def fit(model=pile_model, **settings):
        encoded.clear()
        return Classifier(model, unlabelled=pile.texts[:60], threads=1, **settings).fit(
            pile.texts[:16], LABELS
        )

    first = fit(published=published)
    assert sum(encoded) >= 60
    again = fit(first, published=published)
    assert sum(encoded) == 2  # the check that the model runs
    assert again.model_.width == first.model_.width == pile_model.width + 16
    assert_allclose(again.predict_proba(pile.texts[60:70]), first.predict_proba(pile.texts[60:70]))
    (file,) = cache.iterdir()
    assert not any(word.encode() in file.read_bytes() for word in pile.topics[0])
    assert os.name == "nt" or [stat.S_IMODE(each.stat().st_mode) for each in (cache, file)] == [0o700, 0o600]


def test_the_verdict_credits_the_published_model_too(published, pile, pile_model):
    classifier = Classifier(pile_model, published=published, threads=1)
    found = assess(classifier, Examples.of(pile.texts[:16], LABELS))
    assert "retraining and the published model together" in found.verdict.sentence


def test_of_a_large_pile_only_a_sample_is_encoded(published, pile, pile_model, encoded, monkeypatch):
    monkeypatch.setattr("gemel.published.MOST_SAMPLE_TOKENS", 2000)
    Classifier(pile_model, unlabelled=pile.texts, published=published).fit(pile.texts[:16], LABELS)
    assert 40 < sum(encoded) < 60


def test_it_can_be_fine_tuned_too_and_then_caches_nothing(published, pile, pile_model, cache):
    tuned = Classifier(pile_model, published=published, finetune={"steps": 4}, threads=1)
    expected = tuned.fit(pile.texts[:16], LABELS).predict_proba(pile.texts[:4])
    assert_allclose(pickle.loads(pickle.dumps(tuned)).predict_proba(pile.texts[:4]), expected, atol=1e-4)
    assert not cache.exists()


def test_its_classifier_has_no_export(published, pile, pile_model, tmp_path):
    fitted = Classifier(pile_model, published=published, threads=1).fit(pile.texts[:16], LABELS)
    for format in ("sentence-transformers", "word2vec", "onnx"):
        with pytest.raises(GemelError, match="--teacher in place of --published"):
            gemel.export(fitted, format, tmp_path / "out")


def test_other_weights_under_the_same_name_get_their_own_vectors(published, pile, tmp_path):
    folder = shutil.copytree(published.removeprefix("hf:"), tmp_path / "bert")
    before = open_published(f"hf:{folder}").encode(pile.texts[:3])
    transformers.BertModel(transformers.BertConfig.from_pretrained(folder)).save_pretrained(folder)
    assert not np.allclose(open_published(f"hf:{folder}").encode(pile.texts[:3]), before, atol=0.01)


def test_a_damaged_or_blocked_cache_only_costs_time(published, pile, cache, encoded):
    model, texts = open_published(published), pile.texts[:5]
    expected = model.encode(texts)
    (cache / "vectors.sqlite").write_bytes(b"damaged" * 999)
    assert_allclose(model.encode(texts), expected)
    encoded.clear()
    assert_allclose(model.encode(texts), expected)
    assert not encoded
    shutil.rmtree(cache)
    cache.write_text("a file in the folder's place")
    assert_allclose(model.encode(texts), expected)


def test_vectors_that_were_long_unused_are_removed(published, pile, encoded, monkeypatch):
    model, (used, unused, new) = open_published(published), pile.texts[:3]
    for day, texts in ((0, [used, unused]), (20, [used]), (40, [new])):
        monkeypatch.setattr("gemel.storage.vector_cache._today", lambda day=day: day)
        model.encode(texts)
    encoded.clear()
    model.encode([used, unused, new])
    assert encoded == [1]


@pytest.mark.parametrize("form", ["classes", "tags", "sets"])
def test_it_is_saved_whole_and_a_loaded_one_only_reads_the_cache(
    form, published, pile, pile_model, tmp_path, cache, encoded
):
    rows = [[text[:90], text[90:]] for text in pile.texts] if form == "sets" else pile.texts
    labels = [{each} for each in LABELS] if form == "tags" else LABELS
    fitted = Classifier(pile_model, published=published, threads=1).fit(rows[:16], labels)
    expected = fitted.predict_proba(new := rows[16:24])
    fitted.save(tmp_path / "saved")
    encoded.clear()
    gemel.load(tmp_path / "saved").predict(rows[:16])
    assert not encoded
    shutil.rmtree(cache)
    for loaded in (gemel.load(tmp_path / "saved"), pickle.loads(pickle.dumps(fitted))):
        assert_allclose(loaded.predict_proba(new), expected, atol=1e-4)
        assert loaded.predict(new).tolist() == labels[:8]
        assert len(loaded.explain(new)) == 8 and len(loaded.suggest(new, 3)) == 3
    assert not cache.exists()


def test_fit_names_the_model_that_the_pile_needs_or_else_hints(published, pile, tmp_path, monkeypatch):
    def fit(name, **settings):
        said, common = [], {"unlabelled": tmp_path / "pile.txt", "steps": 4, "threads": 1}
        gemel.fit(tmp_path / "labels.csv", tmp_path / name, progress=said.append, **common, **settings)
        return "\n".join(each.message for each in said)

    with (tmp_path / "labels.csv").open("w", newline="") as file:
        rows = ([f"{text} {row}", text[0]] for row, text in enumerate(IN_ENGLISH[::2] * 3))
        csv.writer(file).writerows([["text", "label"], *rows])
    (tmp_path / "pile.txt").write_text("\n".join(pile.texts[:40]))
    monkeypatch.setattr("gemel.published.MULTILINGUAL", published)
    monkeypatch.setattr("gemel.published.ENGLISH", f"hf:{tmp_path}")
    said = fit("both", published="auto")
    assert f"Using the published model {published}" in said and "--published" not in said
    assert f"published model {published}" in (tmp_path / "both" / "report.html").read_text("utf-8")
    assert fit("own").count("--published auto") == 1


def test_images_are_cached_and_cropped_as_the_recipe_says(tmp_path, encoded):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.ViTModel(transformers.ViTConfig(image_size=32, **sizes)).save_pretrained(tmp_path / "vit")
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(tmp_path / "vit")
    images, labels = np.random.default_rng(0).integers(0, 99, (8, 24, 24, 3), np.uint8), [0, 1] * 4
    images[1::2, :8] += 150
    options = {"filters": 4, "width": 4, "batch": 8, "crop": "0,0,16,16"}
    own = gemel.pretrain(list(images), options=options, steps=2, threads=1)
    fitted = Classifier(own, published=f"hf:{tmp_path / 'vit'}", threads=1).fit(list(images), labels)
    fitted.save(tmp_path / "saved")
    encoded.clear()
    images[:, 16:] = 0
    assert gemel.load(tmp_path / "saved").predict(list(images)).tolist() == labels
    assert not encoded
    with pytest.raises(GemelError, match="is for images, but the data holds texts"):
        Classifier(published=f"hf:{tmp_path / 'vit'}").fit(["a cat", "a dog"], [0, 1])


def test_with_no_hub_a_downloaded_model_opens_and_another_is_refused(published, pile, tmp_path, monkeypatch):
    folder = tmp_path / "hub" / "models--someone--bert"
    shutil.copytree(published.removeprefix("hf:"), folder / "snapshots" / "1")
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text("1")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(folder.parent))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda *_: address)
        assert gemel.load("hf:someone/bert").width == 16
        with pytest.raises(GemelError, match=r"not downloaded yet.*connect to the internet"):
            Classifier(published="auto").fit(pile.texts[:16], LABELS)


def test_mistakes_are_refused_before_pretraining(pile, tmp_path, monkeypatch):
    def fit(name, rows=pile.texts[:16]):
        Classifier(published=name, unlabelled=rows).fit(rows, LABELS)

    monkeypatch.setattr("gemel.classify.classifier.pretrain_to_the_end", None)
    for name in ("intfloat/e5-small-v2", True):
        with pytest.raises(GemelError, match="give auto or hf:NAME"):
            fit(name)
    with pytest.raises(GemelError, match="only on texts and images"):
        fit("auto", [gemel.Sound(np.sin(np.arange(900) * (1 + row)), 8000) for row in range(16)])
    with pytest.raises(GemelError, match="Cannot open hf:"):
        fit(f"hf:{tmp_path}")
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(GemelError, match=r"gemel\[hub\]"):
        fit("auto")
