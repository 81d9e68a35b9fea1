"""A tiny BERT with random weights teaches. No other target could find its vectors."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose, assert_array_equal

import gemel
from gemel.published import open_published
from gemel.text.sampling import MOST_PASSAGE_BYTES, sample_passages
from gemel.vectors import l2_normalise

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")  # too little text


def agreement(ours, theirs):
    """The correlation of two encoders' cosines, over all pairs of items."""
    centred = [l2_normalise(each - each.mean(axis=0)) for each in (ours, theirs)]
    pairs = np.triu_indices(len(ours), 1)
    return np.corrcoef([(each @ each.T)[pairs] for each in centred])[0, 1]


def test_layers_learn_the_teachers_vectors_and_drop_its_head(train, pile, published):
    texts = [" ".join(text.split()[:4]) for text in pile.texts]
    taught = train("conv", {"teacher": {"model": published}}, data=texts[:500], steps=120)
    wanted = gemel.load(published).encode(texts[500:])
    assert agreement(taught.encode(texts[500:]), wanted) > 0.2 + agreement(
        taught.untrained().encode(texts[500:]), wanted
    )
    assert taught.history.stages[-1].discarded == 17 * 16


@pytest.fixture(scope="module")
def of_images(tmp_path_factory):
    torch.manual_seed(0)
    folder, sizes = tmp_path_factory.mktemp("resnet"), {"hidden_sizes": [8, 12], "depths": [1, 1]}
    transformers.ResNetModel(transformers.ResNetConfig(embedding_size=4, **sizes)).save_pretrained(folder)
    processing = {"image_processor_type": "ViTImageProcessor", "size": {"height": 64, "width": 64}}
    (folder / "preprocessor_config.json").write_text(json.dumps(processing))
    return f"hf:{folder}"


def test_images_have_a_teacher_too(of_images):
    rng = np.random.default_rng(0)
    images = (rng.integers(200, size=(40, 1, 1, 3)) + rng.integers(50, size=(40, 16, 16, 3))).astype(np.uint8)
    options = {"filters": 4, "width": 8, "batch": 16, "colour": False}
    model = gemel.pretrain(images, teacher=of_images, options=options, steps=30, threads=1)
    (stage,) = model.history.stages
    assert stage.targets == ("crops", "teacher") and not model.encoder.is_published
    assert stage.samples[-1].losses["teacher"] < 0.6 * stage.samples[0].losses["teacher"]
    with pytest.raises(gemel.GemelError, match="is for images, but the data holds texts"):
        gemel.pretrain(["a cat", "a cat too", "one cat"], teacher=of_images, steps=1)


@pytest.mark.parametrize(("channels", "dtype"), [(3, np.uint8), (5, np.uint16)])
def test_the_teacher_does_not_see_what_is_cropped_away(channels, dtype, of_images):
    def losses(images):
        options = {"filters": 4, "width": 8, "batch": 8, "crop": "0,0,16,16"}
        model = gemel.pretrain(list(images), teacher=of_images, options=options, steps=2, threads=1)
        return model.history.stages[0].samples[-1].losses

    images = np.random.default_rng(0).integers(250, size=(12, 24, 16, channels)).astype(dtype)
    named = images.copy()
    named[::2, 16:] = 0
    assert losses(named) == losses(images)


@pytest.fixture(scope="module")
def lacking(pile):
    """The pile without the first two words of each topic, which the teacher knows."""
    left_out = {word for topic in pile.topics for word in topic[:2]}
    return [" ".join(word for word in text.split()[:8] if word not in left_out) for text in pile.texts]


def pretrain(texts, **settings):
    options = {"width": 12, "boilerplate": False, **settings.pop("options", {})}
    return gemel.pretrain(texts, options=options, **{"steps": 8, "threads": 1, **settings})


@pytest.fixture(scope="module")
def taught(lacking, published):
    return pretrain(lacking, teacher=published)


def test_a_table_imitates_the_teacher_on_new_texts_and_words(taught, pile, published):
    teacher, unseen = gemel.load(published), [word for topic in pile.topics for word in topic[:2]]
    new = [" ".join(text.split()[-6:]) for text in pile.texts[:100]]
    assert agreement(taught.encode(new)[:, 12:], teacher.encode(new)) > 0.7
    assert agreement(taught.encode(new)[:, :12], teacher.encode(new)) < 0.4
    assert agreement(taught.encode(unseen)[:, 12:], teacher.encode(unseen)) > 0.7
    assert taught.recipe.teacher == published and taught.encoder is taught.table


def test_its_own_columns_are_as_without_a_teacher(taught, lacking, pile, tmp_path):
    taught.save(tmp_path)
    loaded, plain = gemel.load(tmp_path), pretrain(lacking).encode(pile.texts)
    assert_array_equal(loaded.encode(pile.texts), taught.encode(pile.texts))
    assert_array_equal(loaded.encoder.members[0].encode(pile.texts), plain)
    assert_allclose(l2_normalise(loaded.encode(pile.texts)[:, :12]), plain, atol=1e-5)


def test_nothing_tells_which_of_the_teachers_words_stood_in_too_few_texts(lacking, pile, published):
    rare = pile.topics[0][0]
    texts = [text for number, text in enumerate(lacking) if number % 4 != 1]
    table = pretrain([*texts, f"{rare} " * 2, f"{texts[0]} {rare}"], teacher=published).table
    words = [rare, *pile.topics[1]]
    numbers = [table.tokeniser.token_to_id(word) for word in words]
    assert not table.counts[numbers].any()
    # Like those of the words that no text has, its row is an affine map of the teacher's vector.
    alone = np.pad(open_published(published).encode(words), ((0, 0), (0, 1)), constant_values=1)
    rows = table.rows[numbers, 12:]
    assert_allclose(alone[0] @ np.linalg.lstsq(alone[1:], rows[1:])[0], rows[0], atol=1e-3)


@pytest.mark.parametrize("texts", [["a b"], ["a b", "c d", "e f"], ["雨 " * 400, "", "."]])
def test_a_handful_of_texts_gives_a_usable_table(texts, published):
    vectors = pretrain(texts, teacher=published, steps=0).encode(texts[0])
    assert np.linalg.norm(vectors) == pytest.approx(1, abs=1e-4)


def test_it_exports_as_any_table(taught, pile, in_onnxruntime, tmp_path):
    from model2vec import StaticModel

    texts = pile.texts[:20]
    gemel.export(taught, "sentence-transformers", tmp_path / "static")
    assert_allclose(
        StaticModel.from_pretrained(tmp_path / "static").encode(texts), taught.encode(texts), atol=1e-5
    )
    assert_allclose(in_onnxruntime(taught, texts), taught.encode(texts), atol=1e-5)
    gemel.export(taught, "word2vec", tmp_path / "words.txt")
    lines = dict(line.split(" ", 1) for line in (tmp_path / "words.txt").read_text().splitlines())
    for word in pile.topics[0][:4]:
        assert_allclose(np.array(lines[word].split(), float), taught.encode(word), atol=1e-5)


def test_a_stopped_run_ends_as_an_unbroken_one(taught, lacking, published, tmp_path):
    def stop(progress):
        if progress.step == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pretrain(lacking, teacher=published, out=tmp_path, progress=stop)
    with pytest.raises(gemel.GemelError, match="another recipe"):
        pretrain(lacking, out=tmp_path, resume=True)
    pretrain(lacking, teacher=published, out=tmp_path, resume=True)
    assert_array_equal(gemel.load(tmp_path).table.rows, taught.table.rows)


def test_further_training_keeps_the_taught_columns_without_the_teacher(taught, pile, make_pile):
    further = pretrain(make_pile(seed=1, texts=100).texts, start_from=taught)
    before, after = (each.encode(pile.texts[:50]) for each in (taught, further))
    assert further.recipe.teacher is None and len(further.table.rows) > len(taught.table.rows)
    assert_allclose(l2_normalise(after[:, 12:]), l2_normalise(before[:, 12:]), atol=1e-5)
    with pytest.raises(gemel.GemelError, match="would lose what"):
        pretrain(pile.texts, start_from=taught, options={"encoder": "gru"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"teacher": "bert"}, "auto or hf:NAME"),
        ({"teacher": "auto", "options": {"ngrams": True}}, "no ngrams"),
        ({"teacher": "auto", "recipe": "dissertation-words-jaccard"}, "similarity cosine"),
        ({"teacher": "hf:./no/such/folder"}, "Cannot open"),
    ],
)
def test_what_cannot_work_is_refused_before_the_texts_are_read(settings, message):
    def texts():
        yield from ["a few words"] * 100_000
        raise AssertionError

    with pytest.raises(gemel.GemelError, match=message):
        pretrain(texts(), **settings)


def test_a_classifier_with_a_teacher_predicts_without_pytorch(lacking, published, tmp_path):
    fitted = gemel.Classifier(teacher=published, unlabelled=lacking, steps=20, threads=1)
    fitted.fit(lacking[:12], [0, 1, 2, 3] * 3).save(tmp_path / "classifier")
    assert fitted.score(lacking[12:52], [0, 1, 2, 3] * 10) > 0.9
    code = (
        "import sys, gemel; "
        "print(*gemel.load(sys.argv[1]).predict(sys.argv[2:])); assert 'torch' not in sys.modules"
    )
    command = [sys.executable, "-c", code, tmp_path / "classifier", *lacking[12:20]]
    assert subprocess.check_output(command, text=True).split() == [*map(str, fitted.predict(lacking[12:20]))]
    with pytest.raises(gemel.GemelError, match="cannot have a teacher"):
        gemel.Classifier(fitted, teacher=published).fit(lacking[:4], [0, 1, 0, 1])


def test_the_teacher_reads_a_bounded_sample_of_passages():
    texts = [f"{number} " + "word 字 " * 300 for number in range(3000)]
    passages = sample_passages(f"{text}{'字' * 200}{number}" for number, text in enumerate(texts))
    sizes = [len(passage.encode()) for passage in passages]
    assert 0.5 * MOST_PASSAGE_BYTES < sum(sizes) <= MOST_PASSAGE_BYTES and max(sizes) < 700
    assert sample_passages(["a short text, whole", " ", "a short text, whole"]) == ["a short text, whole"]


@pytest.fixture(scope="module")
def layered(lacking, published):
    return pretrain(lacking, recipe="multi-target", teacher=published)


def test_layers_beside_a_whitened_table_train_as_without_a_teacher(layered, lacking, pile, published):
    plain, texts = pretrain(lacking, recipe="multi-target"), lacking[:100]
    ours, untaught = layered.encode(texts), plain.encode(texts)
    assert_allclose(ours[:, :-12], untaught[:, :-12], atol=1e-5)
    unseen = [word for topic in pile.topics for word in topic[:2]]
    teacher = gemel.load(published)
    assert agreement(ours, teacher.encode(texts)) > 0.1 + agreement(untaught, teacher.encode(texts))
    assert agreement(layered.encode(unseen)[:, -12:], teacher.encode(unseen)) > 0.5


def test_taught_layers_are_saved_exported_and_trained_further(layered, pile, in_onnxruntime, tmp_path):
    texts = pile.texts[:20]
    layered.save(tmp_path / "model")
    assert_array_equal(gemel.load(tmp_path / "model").encode(texts), layered.encode(texts))
    assert_allclose(in_onnxruntime(layered, texts), layered.encode(texts), atol=1e-4)
    further = pretrain(pile.texts, start_from=layered)
    assert further.table.is_taught and further.recipe.teacher is None
    assert agreement(further.encode(texts), layered.encode(texts)) > 0.7
    tuned = gemel.Classifier(layered, finetune={"steps": 10}, threads=1).fit(texts, [0, 1, 2, 3] * 5)
    assert tuned.score(pile.texts[20:60], [0, 1, 2, 3] * 10) > 0.5


def test_taught_layers_are_as_wide_untrained(layered):
    assert layered.untrained().width == layered.untrained(keep_table=True).width == layered.width


def test_a_table_that_is_trained_further_is_whitened_anew(lacking, pile):
    further = pretrain(pile.texts, start_from=pretrain(lacking, recipe="multi-target"), steps=20)
    anew = further.untrained(keep_table=True)
    assert_allclose(further.encoder.network.whitening, anew.encoder.network.whitening, atol=1e-4)
