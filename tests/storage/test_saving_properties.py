"""What is saved comes back as it was, and damage is never taken for the real thing."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import gemel
from gemel.reuse import Link, Match, Passage, Reuse
from gemel.reuse.matches import CHANGES
from gemel.review import Review
from gemel.storage.bundle import Bundle, load_bundle, save_bundle

pytestmark = pytest.mark.filterwarnings("ignore::gemel.GemelWarning")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=20)

NAMES = st.sampled_from(["a", "history", "two-words", "head0"])
# A lone surrogate stands for a byte in a file's name that is not UTF-8.
TEXTS = st.builds(str.__add__, st.text(max_size=20), st.sampled_from(["", "\udce9"]))
DTYPES = st.sampled_from(["<f2", "<f4", ">f4", "<f8", "i1", "<i4", ">i8", "u1", "<u8", "?"])
LAYOUTS = st.sampled_from([np.asarray, np.transpose, np.flip, lambda a: np.broadcast_to(a, (2, *a.shape))])
ARRAYS = st.builds(
    lambda array, layout: np.asarray(layout(array)),
    arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)),
    LAYOUTS,
)
COUNTS = st.integers(0, 2**40)
PASSAGES = st.builds(Passage, TEXTS, COUNTS, COUNTS, COUNTS, COUNTS, *[TEXTS] * 5)
MATCHES = st.builds(
    Match,
    st.floats(allow_nan=False, allow_infinity=False),
    PASSAGES,
    PASSAGES,
    st.lists(st.sampled_from(CHANGES), max_size=2).map(tuple),
    st.lists(st.builds(Link, *[COUNTS] * 4), max_size=2).map(tuple),
    st.none() | TEXTS,
)


def bundles(kind, depth=2):
    parts = st.dictionaries(NAMES, bundles("part", depth - 1), max_size=2) if depth else st.just({})
    named = st.dictionaries(st.text("ab.0_", min_size=1, max_size=4), ARRAYS, max_size=3)
    return st.builds(Bundle, st.just(kind), st.dictionaries(NAMES, TEXTS, max_size=2), named, parts)


def exact(bundle):
    laid = {name: a.astype(a.dtype.newbyteorder("=")) for name, a in bundle.arrays.items()}
    held = {name: (a.dtype, a.shape, a.tobytes()) for name, a in laid.items()}
    return bundle.kind, dict(bundle.documents), held, {name: exact(p) for name, p in bundle.parts.items()}


@contextmanager
def new_folder():
    with tempfile.TemporaryDirectory(suffix=" é雨") as name:
        yield Path(name)


def files(path):
    return {file.name: file.read_bytes() for file in sorted(path.glob("[!.]*"))}


@seeded
@given(bundles("model", 1), bundles("model"))
def test_a_bundle_comes_back_exactly_whatever_was_there_before(earlier, bundle):
    with new_folder() as used, new_folder() as fresh:
        save_bundle(earlier, used)
        save_bundle(bundle, used)
        save_bundle(bundle, fresh)
        assert exact(load_bundle(used)) == exact(bundle)
        assert files(used) == files(fresh)


@settings(seeded, max_examples=50)
@given(st.data())
def test_a_changed_or_cut_file_is_refused_or_harmless(data):
    part = Bundle("table", {"settings": "{}"}, {"rows": np.eye(2)})
    bundle = Bundle("model", {"words": '"é"'}, parts={"encoder": part})
    with new_folder() as path:
        save_bundle(bundle, path)
        name = data.draw(st.just("manifest.json") | st.sampled_from(list(files(path))))
        whole = (path / name).read_bytes()
        at = data.draw(st.integers(0, len(whole) - 1))
        flips = [whole[:at] + bytes([whole[at] ^ 1 << bit]) + whole[at + 1 :] for bit in range(8)]
        for damaged in (whole[:at], whole[:at].ljust(len(whole), b"\0"), *flips):
            (path / name).write_bytes(damaged)
            try:
                assert exact(load_bundle(path)) == exact(bundle)
            except gemel.GemelError as error:
                assert str(path) in str(error) and "\n" not in str(error)


@seeded
@given(st.lists(MATCHES, min_size=1, max_size=3), st.data())
def test_matches_and_their_decisions_come_back(matches, data):
    verdicts, notes = st.sampled_from(["accepted", "rejected"]), st.text(max_size=9)
    with new_folder() as path:
        Reuse(tuple(matches)).save(path)
        review = Review(path)
        assert review.reuse.matches == tuple(matches)
        for match in data.draw(st.lists(st.sampled_from(matches), max_size=4)):
            decided = review.decide(match, data.draw(verdicts), data.draw(notes))
            assert Review(path).decision(match).note == decided.note
        assert Review(path).decisions() == review.decisions()


@settings(seeded, max_examples=15)
@given(data=st.data())
def test_an_index_answers_the_same_after_loading(pile, pile_model, data):
    texts = st.lists(st.sampled_from(pile.topics[0]) | TEXTS, max_size=4).map(" ".join)
    index = gemel.Index(pile_model, data.draw(st.lists(texts, max_size=5)))
    with new_folder() as path:
        index.save(path)
        loaded = gemel.load(path)
    later, query = data.draw(texts), data.draw(texts)
    for each in (index, loaded):
        each.add([later])
    for by in ("vectors", "words", "both"):
        assert loaded.search(query, by=by) == index.search(query, by=by)


@settings(seeded, max_examples=10)
@given(
    st.sampled_from(["cosine", "dot", "euclidean", "jaccard"]),
    st.booleans(),
    st.lists(st.text(max_size=30), min_size=1, max_size=4),
)
def test_a_model_encodes_the_same_after_loading(pile, similarity, ngrams, texts):
    options = {"similarity": similarity, "ngrams": ngrams, "width": 8}
    model = gemel.pretrain([*pile.texts[:20], *texts], recipe="words", options=options, steps=1, threads=1)
    with new_folder() as path:
        model.save(path)
        loaded = gemel.load(path)
    assert np.array_equal(loaded.encode([*texts, pile.texts[0]]), model.encode([*texts, pile.texts[0]]))
    assert (loaded.words, loaded.recipe, loaded.history) == (model.words, model.recipe, model.history)


LABELS = st.text("aZé雨=,", min_size=1, max_size=3).map("c{}c".format), st.integers(-(2**40), 2**40)


@settings(seeded, max_examples=8)
@given(st.one_of(st.lists(each, min_size=2, max_size=3, unique=True) for each in (*LABELS, st.booleans())))
def test_a_classifier_predicts_the_same_after_loading(pile, pile_model, classes):
    labels = [classes[row % 4 % len(classes)] for row in range(12)]
    classifier = gemel.Classifier(pile_model, threads=1).fit(pile.texts[:12], labels)
    with new_folder() as path:
        classifier.save(path)
        loaded = gemel.load(path)
    assert (loaded.classes_.dtype, list(loaded.classes_)) == (classifier.classes_.dtype, sorted(classes))
    assert np.array_equal(
        loaded.predict_proba(pile.texts[12:20]), classifier.predict_proba(pile.texts[12:20])
    )
